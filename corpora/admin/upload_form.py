"""The upload's form, whose lists come from the file that was uploaded."""

from collections.abc import Sequence

from django import forms
from django.http import QueryDict

from corpora.asking import Question
from corpora.cleaning import one_line
from corpora.options import BUILTIN, CHATS, LISTS, NONE, OPTIONS, ImportOptions
from corpora.readers.decoding import ONLY_BY_NAME, OTHERS
from corpora.readers.files import MAX_FILE_BYTES
from corpora.readers.reading import Findings
from corpora.speakers import SIDE_OPTIONS
from corpora.uploads import Upload

Choices = Sequence[tuple[str, str]]

KINDS = [
    ("narrative", "Narratives: split into sentences"),
    ("dialogue", "Dialogues: agent and customer"),
    ("conversation", "Conversations: named speakers"),
    ("event", "Events: one part each"),
]
SIDES = [
    ("agent", "Agent"),
    ("customer", "Customer"),
    ("ignore", "Leave out"),
    ("not-speaker", "Not a name"),
]
BASICS = ["files", "corpus", "kind", "language"]
COLUMNS = ["text_column", "id_column", "speaker_column", "order_column", "reply_column"]
# These move up beside the columns once they are asked about or answered.
UNUSUAL = ["text_per", "opener", "sheet", "header_rows", "records", "dates", "quotes", "encoding"]
SECTIONS = {
    "Choose texts": [
        *("min_parts", "max_parts", "only", "drop", "drop_messages"),
        *("builtin", "blocklist", "blocklist_column", "replacements", "keep_tags", "keep_markup"),
    ],
    "Rank and review": ["lexicon", "lexicon_column", "top", "review", "target"],
}
_FORMATS = "CSV, TSV, xlsx, JSON, JSON Lines, .txt or zip."
_WITHOUT = {
    "id_column": "None",
    "speaker_column": "None",
    "order_column": "File order",
    "reply_column": "None",
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class Lines(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.Textarea({"rows": 2})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def clean(self, value: str | None) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _number(label: str, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False, min_value=1)


def _word(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=500)


def _switch(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


def _select(choices: Choices, unset: str = "Automatic") -> forms.Select:
    # These choices belong to one file, so no draft may bring them back for another.
    return forms.Select({"autocomplete": "off"}, [("", unset), *choices])


def _list(label: str, choices: Choices = (), unset: str = "Automatic") -> forms.CharField:
    """The import itself checks the value, since the choices depend on the file."""
    widget = _select(choices, unset)
    return forms.CharField(label=label, required=False, max_length=500, widget=widget)


def _file(label: str, hint: str, widget: type[forms.FileInput] = forms.FileInput) -> forms.Field:
    # The view stores what arrives, so that an error or a second preview needs no second upload.
    limited = widget({"data-most": MAX_FILE_BYTES})
    return forms.Field(label=label, help_text=hint, required=False, widget=limited)


class UploadForm(forms.Form):
    files = _file("Files", _FORMATS, ManyFiles)  # type: ignore[assignment]
    corpus = forms.CharField(max_length=100, help_text="A new name, or a corpus to add to.")
    kind = forms.ChoiceField(choices=KINDS)
    language = _word("Language", "A code such as de. English if blank.")

    text_column = _list("Text")
    id_column = _list("Id")
    speaker_column = _list("Speaker")
    order_column = _list("Order")
    reply_column = _list("Replies to")
    others = _list("Everyone else", SIDES, unset="Ask me")

    text_per = _list(
        "One text for each",
        [("file", "File"), ("paragraph", "Paragraph"), ("line", "Line"), ("id", "Id, of its rows")],
    )
    opener = _list("Who opens", [("customer", "The customer"), ("agent", "The agent")])
    sheet = _list("Sheet")
    header_rows = forms.IntegerField(
        label="Header rows",
        required=False,
        widget=_select([("0", "None"), *((str(rows), str(rows)) for rows in range(1, 6))]),
    )
    records = _word("Path of the records", "In nested JSON, such as result.items.")
    dates = _list("03/04/2024 is", [("day-first", "3 April"), ("month-first", "March 4")])
    quotes = _list("Quotation marks", [("enclose", "Enclose cells"), ("plain", "Are plain text")])
    encoding = _list(
        "Encoding",
        [
            ("cp1252", "Western, from Windows (cp1252)"),
            *((name, f"{meaning} ({name})") for name, meaning in (OTHERS | ONLY_BY_NAME).items()),
        ],
    )

    min_parts = _number("Fewest parts", "The method keeps 4 to 10.")
    max_parts = _number("Most parts")
    only = Lines("Keep only", "One COLUMN=VALUE on each line.")
    drop = Lines("Drop", "For example, sentiment=neutral.")
    drop_messages = Lines("Leave out messages", "For example, channel=sms. The chat stays.")
    builtin = _switch("Screen with the built-in English list of upsetting themes")
    blocklist = _file("Your own screening list", "One word or phrase on each line.")
    blocklist_column = _word("Its column of words", "In a table: a title, a number, or all.")
    replacements = _file("Replacement rules", "One on each line, in order: Acme => Brightline")
    keep_tags = _switch("Keep a leading header and a trailing tag such as [BL]")
    keep_markup = _switch("Keep HTML as it is written")

    lexicon = _file("Emotion lexicon", "Your copy of the NRC Emotion Lexicon.")
    lexicon_column = _word("The lexicon’s column of words", "If it has several languages.")
    top = _number("Keep the top", "How many of the best ranked texts to keep.")
    review = _switch("Plan only texts accepted in review")
    target = _number("Review target", "How many accepted texts you aim for.")

    def __init__(self, data: QueryDict | None, initial: QueryDict | None = None) -> None:
        super().__init__(data, initial=initial and initial.dict(), label_suffix="")
        self.sides = sides_of(data or QueryDict())
        self.is_chat = self["kind"].value() in CHATS
        if self.is_chat:
            self.fields["text_column"].label = "Message"
            self.fields["id_column"].label = "Chat’s id"
        if self["kind"].value() == "conversation":
            self.fields["opener"] = _word("Who take turns", "If no speakers are named: Ann,Bob")

    def options(self, upload: Upload) -> ImportOptions:
        """All that the page shows, and so nothing more from an earlier import."""
        names = [option.name for option in OPTIONS if option.name not in LISTS]
        chosen = {name: self.cleaned_data[name] for name in names if name in self.cleaned_data}
        for side, option in SIDE_OPTIONS.items():
            chosen[option] = [name for name, given in self.sides.items() if given == side]
        if self.cleaned_data["builtin"]:
            if upload.paths("blocklist"):
                message = "Screen with either the built-in list or your own, not both."
                raise Question("blocklist", message)
            chosen["blocklist"] = BUILTIN
        return upload.with_lists({**chosen, "fresh": True})

    def offer(self, findings: Findings, sheets: Sequence[str]) -> None:
        """Fills the lists with the file's columns and sheets."""
        for name in COLUMNS:
            choices = list(findings.titles.items())
            if name in _WITHOUT:
                choices.append((NONE, _WITHOUT[name]))
            found = findings.titles.get(findings.columns.get(name, ""))
            is_open = name in findings.columns and not self[name].value()
            automatic = f"{found or _WITHOUT.get(name)} (auto)" if is_open else "Automatic"
            self._set_choices(name, [("", automatic), *choices])
        self._set_choices("sheet", [("", "Automatic"), *((sheet, sheet) for sheet in sheets)])

    def _set_choices(self, name: str, choices: list[tuple[str, str]]) -> None:
        value = self[name].value()
        if value and value not in dict(choices):
            choices.append((value, value))
        self.fields[name].widget.choices = choices

    def labels(self) -> dict[str, str]:
        """How a message names each option here, where the command has its flag."""
        labels = {name: f"“{field.label}”" for name, field in self.fields.items() if field.label}
        sides = dict(SIDES)
        return labels | {option: f"“{sides[side]}”" for side, option in SIDE_OPTIONS.items()}


def sides_of(data: QueryDict) -> dict[str, str]:
    """Each speaker who has been given a side, by name."""
    pairs = zip(data.getlist("speaker"), data.getlist("side"), strict=False)
    return {one_line(name): side for name, side in pairs if side in SIDE_OPTIONS}


def set_sides(data: QueryDict, sides: dict[str, str]) -> None:
    data.setlist("speaker", list(sides))
    data.setlist("side", list(sides.values()))


def fill_in(data: QueryDict, options: ImportOptions) -> None:
    """Writes the options into the fields of a form that are still empty."""
    sides: dict[str, str] = {}
    for side, option in SIDE_OPTIONS.items():
        sides |= dict.fromkeys(getattr(options, option), side)
    set_sides(data, sides | sides_of(data))
    if options.blocklist == BUILTIN:
        data["builtin"] = "on"
    for name, value in options.chosen().items():
        if name in UploadForm.base_fields and name not in LISTS and not data.get(name):
            data[name] = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
