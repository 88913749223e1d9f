"""What counts as a word, for screening, replacing and ranking."""

import re

# Scripts written without spaces, in which a word may touch the next.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
# Possessive, which halves the time.
_WORD = re.compile(r"\w++(?:'\w++)*+")


def folded(text: str) -> str:
    return text.lower().replace("’", "'")


def words(text: str) -> list[str]:
    """In lower case. "Don't" is one word, and "self-harm" two."""
    return _WORD.findall(folded(text))


def phrase_pattern(phrase: str) -> str:
    """A pattern for the phrase as whole words, with any white space and either apostrophe."""
    body = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in phrase.split())
    before = f"(?<!{_LETTER})" if re.match(_LETTER, phrase) else ""
    after = f"(?!{_LETTER}|['’]t\\b)" if re.match(_LETTER, phrase[-1:]) else ""
    return before + body + after
