"""What little is needed of a text's language."""

from collections.abc import Set

import regex

NAMES = {
    "ar": "arabic",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "he": "hebrew",
    "hi": "hindi",
    "it": "italian",
    "ja": "japanese",
    "ko": "korean",
    "nl": "dutch",
    "pl": "polish",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
    "tr": "turkish",
    "uk": "ukrainian",
    "zh": "chinese",
}
_ENGLISH = "the and with that it you my were have had this they she we of for not but are at"
# The commonest words of other languages in Latin letters, as far as English lacks them.
_FOREIGN = """und ich nicht der das ein eine ist mit auf sie wir mich dann es zu den meine mein
    le les je et un une des dans pas est avec vous mon el los las que una por con para yo mi pero
    estaba het een ik niet mijn naar il che di non sono era eu uma não com em och jag att det og
    jeg ikke nie się że jest na w z je se jsem ve bir bu ja oli olin és az egy saya yang"""
_ENGLISH_WORDS, _FOREIGN_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


def code_of(language: str) -> str:
    """pt-BR is pt."""
    return language.lower().partition("-")[0]


def seems_foreign(present: Set[str]) -> bool:
    """Whether a text with these words is more likely in another language than in English."""
    english = len(_ENGLISH_WORDS & present)
    if english < len(_FOREIGN_WORDS & present):
        return True
    if english:
        return False
    return 2 * sum(1 for word in present if _OTHER_SCRIPT.match(word)) > len(present)
