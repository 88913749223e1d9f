"""Splitting a narrative into sentences.

English and German have rules of their own, made for informal reports: sentencex takes "me." and
"mich." for abbreviations, and one unclosed quotation mark turns its quotations inside out. Other
languages go through sentencex.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from corpora.languages import code_of
from corpora.vocabularies import UNITS, VOCABULARIES, Vocabulary

# A quotation or aside stays in one part, as long as a reader can take it in at once.
LONGEST_QUOTATION = 400

_EMOJI = r"[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_JOINER = r"[\u200d\ufe0f\u20e3\u2194\u2195\U000e0020-\U000e007f]"
_FACE = rf"(?:{_EMOJI}{_JOINER}*|(?:[:;]'?-?(?:\)+|\(+|[DP/])|<3)(?!\w))"
_FACES = re.compile(rf"(?: *{_FACE})+")
# A pattern that begins with a set of characters is found several times as fast as alternatives.
_CLUE = re.compile(
    r"""[.!?…।؟۔"”)\n:;<\u2300-\u2bff。！？\U0001f000-\U0001faff]
        (?P<plain>(?<=\.)(?=\ [A-Z]))?""",
    re.VERBOSE,
)
_CANDIDATE = re.compile(
    rf"""
        (?P<mark>[.!?…。！？।؟۔]+(?:\ \.(?!\w))*)
        (?P<closers>(?:["”’')\]*」』]|[“‘«»](?!\w))*)
      | (?P<face>{_FACE}) | (?P<bare>["”)](?=\ [A-ZÄÖÜ])) | (?P<gap>\n\s*\n)
    """,
    re.VERBOSE,
)
_NEXT = re.compile(
    r"""(?P<space>\s*) (?P<openers>["“„‘‚»«'(\[*¿¡]{0,4})
        (?P<word>[^\W_]*) (?P<dot>\.?)""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.'’]*$")
_DOTTED = re.compile(r"(?:[a-zä]{1,2}\.)+[a-zä]|[a-zä]")
_SPACED_ABBREVIATION = re.compile(r"(?<!\w)([a-z]\.) ([a-zä])$", re.IGNORECASE)
_QUANTITY = re.compile(r"\d ?(?:[a-z]+/)?[a-z]+$")
_SPEECH_TAG = re.compile(
    r"""\s+ (?:I|[A-Z][\w.]+(?:\ [A-Z]\w+)?) \x20
        (?: sa(?:y|ys|id) | th(?:ink|inks|ought) | (?:repl|cr)(?:y|ies|ied)
          | (?:ask|answer|call|exclaim|scream|shout|whisper|wonder|yell)(?:s|ed)? )\b
        (?! \s+(?:that|if)\b | [^.!?"“]{0,40}["“] )""",
    re.VERBOSE,
)
_OPENING_TIME = re.compile(
    r"\s*(?:(?:at|around|about|by|before|after|then|from|until),? )+[\d:. ]+[ap]\.m",
    re.IGNORECASE,
)
_TIME_FOLLOWS = re.compile(r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z]{3,4}")
_DASH_AND_SMALL_LETTER = re.compile(r" [-–] [a-zäöü]")
# By the marks that open them, since looking for a mark is far faster than for a pattern.
_BRACKETED = {
    "(": re.compile(r"\([^()]*\)"),
    "[": re.compile(r"\[[^\[\]]*\]"),
    "»": re.compile(r"»(?=\S)[^»«]*«"),
    "«": re.compile(r"«(?<![\w.!?]«)[^»«]*»"),
    "'": re.compile(r"'(?<!\S.)[A-ZÄÖÜ](?:[^'‘’]|['’]\w){1,400}+['’]"),
    "‘": re.compile(r"‘(?<!\S.)[A-Z](?:[^'‘’]|['’]\w){1,400}+['’]"),
    "‚": re.compile(r"‚[A-ZÄÖÜ][^‚‘]{1,400}‘"),
}
_QUOTE = re.compile(r"[\"“”„]")
# The number or letter of an item in a list: (2), 2), 2.), [2], b).
_ITEM = r"[(\[]?(?:\d\d?\.?|[a-h])[)\]]"
_ONLY_AN_ITEM = re.compile(rf"\s*{_ITEM}\s*")
_OPENING_ITEM = re.compile(rf"(?<!\S){_ITEM}(?= [^\W\d])")
_CAPITAL_AFTER_STOP = re.compile(r"\. [A-ZÄÖÜ]")
_SMALL_AFTER_STOP = re.compile(r"\. [a-zäöü]")

_has_word = re.compile(r"[^\W_]").search
# Words that a full stop may shorten. Any other word before a capital plainly ends its sentence.
_SHORTENED = {}
for _code, _words in VOCABULARIES.items():
    _SHORTENED[_code] = _words.never_last | _words.often_last | _words.abbreviations


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The sentences of a text, in order. Only the white space between them is left out."""
    code = code_of(language)
    ends = _ends_by_rule(text, code) if code in VOCABULARIES else _ends_by_sentencex(text, code)
    cuts = [0]
    for start, end in pairwise([0, *ends, len(text)]):
        # Stray punctuation is no sentence, and stays with the one before it.
        if not _has_word(text, start, end):
            continue
        if len(cuts) == 1 and not _has_word(text, 0, start):
            continue
        # Nor is an item's number, which stays with the one after it.
        if start - cuts[-1] > 8 or not _ONLY_AN_ITEM.fullmatch(text, cuts[-1], start):
            cuts.append(start)
    sentences = [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
    return list(filter(None, sentences))


def _ends_by_sentencex(text: str, language: str) -> Iterator[int]:
    import sentencex

    # sentencex keeps each item of a list in one piece, so it gets a word in place of their numbers.
    unlisted = _OPENING_ITEM.sub(lambda item: "X".ljust(len(item[0]), "x"), text)
    end = 0
    for boundary in sentencex.get_sentence_boundaries(language, unlisted):
        faces = _FACES.match(text, boundary["end_index"])
        end = max(end, faces.end() if faces else boundary["end_index"])
        yield end


def _ends_by_rule(text: str, language: str) -> Iterator[int]:
    vocabulary, shortened = VOCABULARIES[language], _SHORTENED[language]
    enclosed = _enclosed(text)
    start = position = 0
    while clue := _CLUE.search(text, position):
        position = clue.end()
        # Nine candidates in ten are a plain word, a full stop, a space and a capital.
        if clue["plain"] is not None and not enclosed[position]:
            last = text[max(start, position - 21) : position - 1].rpartition(" ")[2]
            if len(last) > 1 and last.isalpha() and last.lower() not in shortened:
                start = position
                yield position
                continue
        match = _CANDIDATE.match(text, clue.start())
        if not match:
            continue
        faces = None if match["gap"] else _FACES.match(text, match.end())
        position = faces.end() if faces else match.end()
        if enclosed[position] and not match["gap"]:
            continue
        if _Candidate(text, start, match, position, vocabulary).ends_sentence():
            start = position
            yield position


def _enclosed(text: str) -> bytearray:
    """Marks what is inside a quotation or brackets. A mark without its partner encloses nothing."""
    spans = []
    for opener, pattern in _BRACKETED.items():
        if opener in text:
            spans += [match.span() for match in pattern.finditer(text)]
    opened = None
    has_quotes = '"' in text or not text.isascii()
    for match in _QUOTE.finditer(text) if has_quotes else ():
        at = match.start()
        opens = _opens_quotation(text, at, opened)
        if not opens and opened is not None:
            spans.append((opened, at + 1))
        opened = at if opens else None
    inside = bytearray(len(text) + 1)
    for start, end in spans:
        if end - start <= LONGEST_QUOTATION and end - start < len(text.strip()):
            inside[start + 1 : end] = b"\1" * (end - start - 1)
    return inside


def _opens_quotation(text: str, at: int, opened: int | None) -> bool:
    mark = text[at]
    if mark == "“":  # The English opening mark is the German closing one.
        return opened is None or text[opened] != "„"
    if mark != '"':
        return mark == "„"
    before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
    if before.isspace() or before in "([":
        return not after.isspace() or opened is None
    return after.isalnum() and opened is None


def _next(text: str, position: int) -> re.Match[str]:
    match = _NEXT.match(text, position)
    assert match
    return match


class _Candidate:
    """A place where the sentence that began at `start` may end. What follows begins at `end`."""

    def __init__(
        self,
        text: str,
        start: int,
        match: re.Match[str],
        end: int,
        vocabulary: Vocabulary,
    ) -> None:
        self.text, self.start, self.match, self.vocabulary = text, start, match, vocabulary
        self.after = _next(text, end)
        self.word = word = self.after["word"]
        self.is_small = word[:1].islower()
        is_initial = len(word) == 1 and bool(self.after["dot"])
        self.is_starter = word.lower() in vocabulary.starters and word.istitle() and not is_initial

    def ends_sentence(self) -> bool:
        mark, closers = self.match["mark"], self.match["closers"]
        if self.match["gap"]:
            return not self.is_small
        if not mark:  # A face, a quotation mark or a bracket, where the full stop is missing.
            is_clear = bool(self.match["face"]) or len(self.word) > 1
            return bool(self.after["space"]) and self.is_starter and is_clear
        if mark[-1] not in ".!?…":
            return True
        if not self.after["space"]:
            return self._lacks_only_a_space()
        if self._sentence_goes_on():
            return False
        if mark == ".":
            return bool(closers) or self._is_full_stop()
        if mark[-1] in ".…":
            is_pause = not closers and self._last_word().lower() in self.vocabulary.unfinished
            return not self.is_small and not is_pause
        openers = self._opening()["openers"]
        if closers.endswith((")", "]")):  # "my sister (Anna?) Tom and I"
            return openers.startswith(("(", "[")) or (self.is_starter and self.word != "I")
        return not (closers and openers and _SPEECH_TAG.match(self.text, self.match.end()))

    def _opening(self) -> re.Match[str]:
        return _next(self.text, self.start)

    def _is_capitalised(self) -> bool:
        """In a text typed without capitals, a small letter says nothing."""
        return self._opening()["word"][:1].isupper()

    def _before(self) -> str:
        return self.text[max(self.start, self.match.start() - 20) : self.match.start()]

    def _last_word(self) -> str:
        before = self._before()
        if spaced := _SPACED_ABBREVIATION.search(before):  # "z. B." is "z.B."
            return spaced[1] + spaced[2]
        word = before.rpartition(" ")[2]
        if not word.isalpha() and (match := _LAST_WORD.search(word)):
            return match[0].lstrip(".'’")
        return word

    def _lacks_only_a_space(self) -> bool:
        """As in "went home.Then", but not in an address or a decimal."""
        last = self._last_word()
        is_word = len(last) > 1 and last.isalpha()
        is_title = last.lower() in self.vocabulary.never_last
        return self.is_starter and is_word and not is_title and not self.after["dot"]

    def _sentence_goes_on(self) -> bool:
        closers, openers = self.match["closers"], self.after["openers"]
        if not self.word and not openers:
            at = self.after.end("space")
            resumes = closers and _DASH_AND_SMALL_LETTER.match(self.text, self.match.end())
            return bool(resumes) or self.text[at : at + 1] in ",;:&"
        if not self.is_small:
            return False
        if closers or openers:
            return True
        return self.match["mark"] != "." and self._is_capitalised()

    def _is_full_stop(self) -> bool:
        vocabulary, word = self.vocabulary, self.word
        last = self._last_word().lower()
        if last in vocabulary.never_last:
            return False
        if last in vocabulary.before_numbers and word[:1].isdigit():
            return False
        if last in vocabulary.often_last:
            return word[:1].isupper() and not self._is_time_inside(last)
        if last == "i":
            return len(word) > 1 or self.is_starter
        if last in UNITS and word[:1].isupper() and _QUANTITY.search(self._before()):
            return True
        if last in vocabulary.abbreviations or _DOTTED.fullmatch(last):
            return self.is_starter
        if last.replace(".", "").isdigit():
            return self._ends_after_number(last)
        return not (self.is_small and self._is_unknown_abbreviation())

    def _is_time_inside(self, last: str) -> bool:
        if last not in ("a.m", "p.m"):
            return False
        opens = _OPENING_TIME.fullmatch(self.text, self.start, self.match.start())
        return bool(opens or _TIME_FOLLOWS.fullmatch(self.word))

    def _ends_after_number(self, number: str) -> bool:
        at = self.match.start()
        is_short = len(number) < 3
        if is_short and at - self.start < 6 and self.text[self.start : at].strip() == number:
            return False  # The number of an item in a list.
        if not self.vocabulary.has_ordinal_stops:
            return True
        if self.is_small:  # "am 3.5. kam er"
            return False
        return self.is_starter or not is_short or bool(self.after["openers"])

    def _is_unknown_abbreviation(self) -> bool:
        """For a full stop before a small letter, which may also be a capital that was forgotten."""
        if self.word in self.vocabulary.subjects or not self._is_capitalised():
            return False
        if self._last_word().istitle():
            return True
        # The surroundings show whether this writer opens sentences with capitals.
        near = self.text[max(self.match.start() - 300, 0) : self.match.start() + 300]
        return len(_SMALL_AFTER_STOP.findall(near)) <= len(_CAPITAL_AFTER_STOP.findall(near)) + 1
