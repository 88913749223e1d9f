"""One field of a record as a string, a number, an id or a list."""

import ast
import math
import re
from collections.abc import Mapping

import orjson

from corpora.cleaning import one_line
from partwise.errors import Refused
from partwise.jsontext import to_json

Json = str | int | float | bool | list["Json"] | dict[str, "Json"] | None
Fields = dict[str, Json]

# Stands for a formula whose result the workbook does not hold.
UNCALCULATED = "#UNCALCULATED!"
_SHEET_ERROR = re.compile(
    r"""\# (?: NAME\? | N/A | NV | DIV/0! | Err:\d{3}
             | (?:VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|UNCALCULATED|WERT|BEZUG|ZAHL|VALEUR)! )
        | Err:\d{3}""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[-+]?\d{1,19}(?:[.,．]\d{1,20})?(?:[eE][-+]\d\d)?")
_PYTHON_LIST = re.compile(r"""\[\s*[\[({]?\s*['"]""")
# NumPy prints a list without commas, and Python would join its strings into one.
_UNSEPARATED = re.compile(r"""['"]\s+['"]""")
_PYTHON_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
_NOT_SAID = ("thinking", "reasoning", "tool_use", "tool_result", "tool_call")
_DEEPEST = 4
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_TRUTHS |= {"wahr": True, "falsch": False}


def as_list(value: Json, expected: bool) -> list[Json] | None:
    """A list, or in a table a cell that holds one as JSON or as pandas writes it."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError as error:
            listed = _python_list(value)
            if listed is None and expected:
                message = f'{value[:40]!r} is not a JSON list, such as ["One.", "Two."]'
                raise Refused(f"{message}: {error.msg}.") from error
            return listed
    return value if isinstance(value, list) else None


def _python_list(cell: str) -> list[Json] | None:
    if not _PYTHON_LIST.match(cell) or "\\x00" in cell:
        return None
    if not _PYTHON_STRING.sub("", cell[1:-1]).strip():
        cell = f"[{', '.join(_PYTHON_STRING.findall(cell))}]"
    elif _UNSEPARATED.search(_PYTHON_STRING.sub("''", cell)):
        return None
    try:
        return orjson.loads(orjson.dumps(ast.literal_eval(cell)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def scalar(value: Json, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        found = "a list" if isinstance(value, list) else "an object"
        raise Refused(f"{what} must be a string, not {found}.")
    return "" if is_blank(value) else to_json(value)


def is_blank(value: Json) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def identifier(value: Json) -> str:
    if isinstance(value, float) and not math.isnan(value):
        if abs(value) > 2**53:
            raise Refused(f"the id {value} is too long for a number. Put it in quotation marks.")
        value = int(value) if value.is_integer() else value
    return one_line(scalar(value, "an id"))


def number_of(value: Json) -> float | None:
    """2, "2", "2.0" and "2,0" are the same number."""
    if isinstance(value, str):
        is_written = _NUMBER.fullmatch(value)
        return float(value.replace(",", ".").replace("．", ".")) if is_written else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(str(value)) if is_number and not is_blank(value) else None


def truth_of(value: Json) -> bool | None:
    number = number_of(value)
    return _TRUTHS.get(str(value).lower() if number is None else f"{number:g}")


def words_of(value: Json, what: str) -> str:
    """A string, or the words of a list of pieces, such as {"type": "text", "text": "Hello"}."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else scalar(value, what)
    pieces = []
    for piece in value:
        if not isinstance(piece, dict):
            pieces.append(scalar(piece, f"a piece of {what}"))
        elif piece.get("type") not in _NOT_SAID and not piece.get("thought"):
            pieces.append(_words_of_piece(piece, what))
    # Strings between typed pieces are one run of text, in which the pieces are links or bold.
    is_one_run = len({type(piece) for piece in value}) > 1
    return "".join(pieces) if is_one_run else "\n".join(filter(None, pieces))


def _words_of_piece(piece: Fields, what: str) -> str:
    words = piece.get("text")
    if words is None and "text" in str(piece.get("type", "text")):
        words = piece.get("content", piece.get("value"))
    if isinstance(words, dict):
        words = words.get("value")
    return scalar(words, f"a piece of {what}")


def sheet_fault(cell: str) -> str:
    """Why a cell that a spreadsheet failed to work out is no text, or "" for any other cell."""
    if not cell.startswith(("#", "Err:")) or not _SHEET_ERROR.fullmatch(cell):
        return ""
    if cell == UNCALCULATED:
        return "a formula with no saved result: open the workbook, save it, and import it again"
    return f"the spreadsheet's error {cell}"


def flattened(fields: Mapping[str, Json], prefix: str = "") -> Fields:
    """With the fields of nested objects under their paths, such as data.text."""
    flat: Fields = {}
    for name, value in fields.items():
        if isinstance(value, dict) and value and prefix.count(".") < _DEEPEST:
            flat |= flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat
