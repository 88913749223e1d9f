"""Splitting a narrative into sentences.

English has rules of its own, made for informal reports: sentencex takes "me." for an abbreviation and "Ms." for none,
and one unclosed quotation mark turns its quotations inside out. Other languages go through sentencex.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

# A quotation or aside stays in one part, as long as a reader can take it in at once.
LONGEST_QUOTATION = 400


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


NEVER_LAST = _words("mr mrs ms mx messrs mme mlle e.g i.e vs cf viz")
OFTEN_LAST = _words("etc a.m p.m o.k ph.d")
ABBREVIATIONS = _words(
    """dr prof st mt ft jr sr rev fr hon gen col capt lt sgt cpl pvt gov sen pres supt ave blvd rd apt dept univ bldg
    inc ltd co corp bros approx appt asst est esp govt misc lb lbs oz min mins hr hrs sec yr yrs mo wk sq vol ch pp
    tel ext al jan feb apr aug sep sept oct nov dec mon tue tues thu thur thurs fri psych phys ed chem eng lit lab
    calif"""
)
BEFORE_NUMBERS = _words("no nos fig mar jun jul rm ca")
_SHORTENED = NEVER_LAST | OFTEN_LAST | ABBREVIATIONS
# After an abbreviation a capital may be a name's. These words are no names.
STARTERS = _words(
    """a after afterwards all also although an and another anyway as at because before both but each eventually
    everybody everyone everything finally for he her here his how however i if in instead it its just later maybe
    meanwhile my next no nobody nothing now on once one our she so some somebody somehow someone something soon still
    suddenly that the their then there these they this those we well what when where which while who why with yes yet
    you your"""
)
# An ellipsis after one of these is a pause.
UNFINISHED = _words("a an and am are because but for from had is like my of or said the to was were with")

_EMOJI = r"[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_JOINER = r"[\u200d\ufe0f\u20e3\u2194\u2195\U000e0020-\U000e007f]"
_FACE = rf"(?:{_EMOJI}{_JOINER}*|(?:[:;]'?-?(?:\)+|\(+|[DP/])|<3)(?!\w))"
_FACES = re.compile(rf"(?: *{_FACE})+")
# A pattern that begins with a set of characters is searched for several times as fast as one with alternatives.
_CLUE = re.compile(r"""[.!?…।؟۔"”)\n:;<\u2300-\u2bff。！？\U0001f000-\U0001faff](?P<plain>(?<=\.)(?= [A-Z]))?""")
_CANDIDATE = re.compile(
    rf"""
        (?P<mark>[.!?…。！？।؟۔]+(?:\ \.(?!\w))*)(?P<closers>["”’')\]*」』]*)
      | (?P<face>{_FACE}) | (?P<bare>["”)](?=\ [A-Z])) | (?P<gap>\n\s*\n)
    """,
    re.VERBOSE,
)
_NEXT = re.compile(r"""(?P<space>\s*)(?P<openers>["“‘'(\[*¿¡]{0,4})(?P<word>[^\W_]*)(?P<dot>\.?)""")
_LAST_WORD = re.compile(r"[\w.'’]*$")
_DOTTED = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]|[a-z]")
_SPEECH_TAG = re.compile(
    r"\s+(?:I|[A-Z][\w.]+(?: [A-Z]\w+)?) (?:sa(?:y|ys|id)|th(?:ink|inks|ought)|(?:repl|cr)(?:y|ies|ied)|"
    r"""(?:ask|answer|call|exclaim|scream|shout|whisper|wonder|yell)(?:s|ed)?)\b(?!\s+(?:that|if)\b|[^.!?"“]{0,40}["“])"""
)
_OPENING_TIME = re.compile(
    r"\s*(?:(?:at|around|about|by|before|after|then|from|until),? )+[\d:. ]+[ap]\.m", re.IGNORECASE
)
_TIME_FOLLOWS = re.compile(r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z]{3,4}")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|['‘](?<!\S.)[A-Z](?:[^'‘’]|['’]\w){1,400}+['’]")
_QUOTE = re.compile(r"[\"“”]")


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The sentences of a text, in order. Only the white space between them is left out."""
    code = language.lower().partition("-")[0]
    ends = _english_ends(text) if code == "en" else _other_ends(text, code)
    cuts = [0]
    for start, end in pairwise([0, *ends, len(text)]):
        # Stray punctuation is no sentence, and stays with the one before it.
        if _has_word(text, start, end) and _has_word(text, cuts[-1], start):
            cuts.append(start)
    return [sentence for start, end in pairwise([*cuts, len(text)]) if (sentence := text[start:end].strip())]


_has_word = re.compile(r"[^\W_]").search


def _other_ends(text: str, language: str) -> Iterator[int]:
    import sentencex

    end = 0
    for boundary in sentencex.get_sentence_boundaries(language, text):
        faces = _FACES.match(text, boundary["end_index"])
        end = max(end, faces.end() if faces else boundary["end_index"])
        yield end


def _english_ends(text: str) -> Iterator[int]:
    enclosed = _enclosed(text)
    start = position = 0
    while clue := _CLUE.search(text, position):
        position = clue.end()
        # Nine candidates in ten are a plain word, a full stop, a space and a capital.
        if clue["plain"] is not None:
            last = text[max(start, position - 21) : position - 1].rpartition(" ")[2]
            if len(last) > 1 and last.isalpha() and last.lower() not in _SHORTENED and not enclosed[position]:
                yield (start := position)
                continue
        if not (match := _CANDIDATE.match(text, clue.start())):
            continue
        faces = None if match["gap"] else _FACES.match(text, match.end())
        position = faces.end() if faces else match.end()
        if (match["gap"] or not enclosed[position]) and _ends_sentence(text, start, match, _next(text, position)):
            yield (start := position)


def _next(text: str, position: int) -> re.Match[str]:
    match = _NEXT.match(text, position)
    assert match
    return match


def _enclosed(text: str) -> bytearray:
    """Marks the positions inside a quotation or brackets. A mark without its partner encloses nothing."""
    spans = [match.span() for match in _BRACKETED.finditer(text)]
    opened = None
    for match in _QUOTE.finditer(text):
        at = match.start()
        before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
        if match[0] != '"':
            opens = match[0] == "“"
        elif before.isspace() or before in "([":
            opens = not after.isspace() or opened is None
        else:
            opens = after.isalnum() and opened is None
        if not opens and opened is not None:
            spans.append((opened, at + 1))
        opened = at if opens else None
    inside = bytearray(len(text) + 1)
    for start, end in spans:
        if end - start <= LONGEST_QUOTATION and end - start < len(text.strip()):
            inside[start + 1 : end] = b"\1" * (end - start - 1)
    return inside


def _ends_sentence(text: str, start: int, match: re.Match[str], after: re.Match[str]) -> bool:
    mark, word = match["mark"], after["word"]
    lower = word[:1].islower()
    starter = word.lower() in STARTERS and word.istitle() and not (len(word) == 1 and after["dot"])
    if match["gap"]:
        return not lower
    if not mark:  # A face, a quotation mark or a bracket, where the full stop is missing.
        return bool(after["space"]) and starter and (bool(match["face"]) or len(word) > 1)
    if mark[-1] not in ".!?…":
        return True
    last = _last_word(text, start, match.start())
    if not after["space"]:  # "went home.Then", but not an address or a decimal.
        return starter and len(last) > 1 and last.isalpha() and not after["dot"] and last.lower() not in NEVER_LAST
    if not word and not after["openers"] and text[after.end("space") : after.end("space") + 1] in ",;:":
        return False
    # In a text typed without capitals, a small letter says nothing.
    if lower and (match["closers"] or after["openers"] or (mark != "." and _is_capitalised(text, start))):
        return False
    if mark == ".":
        return bool(match["closers"]) or _is_full_stop(text, start, match.start(), last.lower(), word, starter)
    if mark[-1] in ".…":
        return not lower and (bool(match["closers"]) or last.lower() not in UNFINISHED)
    if match["closers"].endswith((")", "]")):  # "my sister (Anna?) Tom and I"
        return _next(text, start)["openers"].startswith(("(", "[")) or (starter and word != "I")
    return not (match["closers"] and _next(text, start)["openers"] and _SPEECH_TAG.match(text, match.end()))


def _last_word(text: str, start: int, end: int) -> str:
    word = text[max(start, end - 20) : end].rpartition(" ")[2]
    if not word.isalpha() and (match := _LAST_WORD.search(word)):
        return match[0].lstrip(".'’")
    return word


def _is_capitalised(text: str, start: int) -> bool:
    word = _next(text, start)["word"]
    return word[:1].isupper()


def _is_full_stop(text: str, start: int, at: int, last: str, word: str, starter: bool) -> bool:
    if last in NEVER_LAST or (last in BEFORE_NUMBERS and word[:1].isdigit()):
        return False
    if last in OFTEN_LAST:
        is_time = last[1:] == ".m" and (_OPENING_TIME.fullmatch(text, start, at) or _TIME_FOLLOWS.fullmatch(word))
        return word[:1].isupper() and not is_time
    if last == "i":
        return len(word) > 1 or starter
    if last in ABBREVIATIONS or _DOTTED.fullmatch(last):
        return starter
    # The number of an item in a list.
    return not (last.isdigit() and len(last) < 3 and at - start < 6 and text[start:at].strip() == last)
