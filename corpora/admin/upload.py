"""The page on which files are uploaded, previewed and sent off to be imported."""

from typing import Any

import orjson
from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from corpora.admin.showing import shown_parts
from corpora.models import Corpus
from corpora.options import LISTS, ImportOptions
from corpora.readers.files import MAX_FILE_BYTES
from corpora.screening import BUILTIN
from corpora.uploads import Upload
from partwise.errors import Refused

KINDS = [
    ("narrative", "Narratives, split into sentences"),
    ("dialogue", "Dialogues, split into bi-turns"),
    ("event", "Events, of one part each"),
]
BASICS = ["files", "corpus", "kind"]
SECTIONS = {
    "Choose texts": ["min_parts", "max_parts", "only", "drop", "builtin", "blocklist", "replacements"],
    "Rank and review": ["lexicon", "top", "review", "target"],
    "Read unusual files": [
        *("id_column", "text_column", "speaker_column", "agent", "customer", "ignore_speaker"),
        *("language", "encoding", "sheet", "keep_tags"),
    ],
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class Lines(forms.CharField):
    def __init__(self, label: str, help_text: str = "One name on each line.") -> None:
        super().__init__(label=label, help_text=help_text, required=False, widget=forms.Textarea({"rows": 2}))

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _number(label: str, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False, min_value=1)


def _word(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=100)


def _file(label: str, help_text: str, widget: type[forms.FileInput] = forms.FileInput) -> Any:
    # The view stores what arrives, so that an error or a second preview needs no second upload.
    return forms.Field(label=label, help_text=help_text, required=False, widget=widget({"data-most": MAX_FILE_BYTES}))


class UploadForm(forms.Form):
    files = _file("Files", "CSV, TSV, xlsx, JSON, JSON Lines, or a zip of .txt files.", ManyFiles)
    corpus = forms.CharField(max_length=100, help_text="A new name, or that of a corpus to add to.")
    kind = forms.ChoiceField(choices=KINDS)

    min_parts = _number("Fewest parts", "The method keeps 4 to 10.")
    max_parts = _number("Most parts")
    only = Lines("Keep only", "One COLUMN=VALUE on each line.")
    drop = Lines("Drop", "For example, sentiment=neutral.")
    builtin = forms.BooleanField(label="Screen with the built-in list of upsetting themes", required=False)
    blocklist = _file("Your own screening list", "One word or phrase on each line.")
    replacements = _file("Replacement rules", "One on each line, applied in order: Acme => Brightline")

    lexicon = _file("Emotion lexicon", "Your copy of the NRC Emotion Lexicon's word-level file.")
    top = _number("Keep the top", "How many of the best ranked texts to keep.")
    review = forms.BooleanField(label="Plan only texts accepted in review", required=False)
    target = _number("Review target", "How many accepted texts you aim for.")

    id_column = _word("Id column")
    text_column = _word("Text column")
    speaker_column = _word("Speaker column")
    agent = Lines("Speakers on the agent's side")
    customer = Lines("Speakers on the customer's side")
    ignore_speaker = Lines("Speakers to leave out")
    language = _word("Language", "A code such as de. English if blank.")
    encoding = _word("Encoding", "If not UTF-8, UTF-16 or Windows-1252.")
    sheet = _word("Sheet")
    keep_tags = forms.BooleanField(label="Keep a leading date and a trailing tag such as [BL]", required=False)

    def options(self, upload: Upload) -> ImportOptions:
        chosen = {name: value for name, value in self.cleaned_data.items() if name not in (*BASICS, *LISTS)}
        if chosen.pop("builtin"):
            if upload.paths("blocklist"):
                raise Refused("Screen with either the built-in list or your own, not both.")
            chosen["blocklist"] = BUILTIN
        return upload.options(**chosen)


def upload_page(request: HttpRequest) -> HttpResponse:
    upload = Upload(request.user, request.POST.get("upload", ""))
    form = UploadForm(request.POST or None, initial=request.GET.dict(), label_suffix="")
    drafts = []
    if request.method == "POST":
        # The same form again is a double click. With new files, it is the Back button and a second import.
        if job := upload.job():
            if "files" not in request.FILES:
                return redirect(job)
            upload = Upload(request.user)
        try:
            for role in ("files", *LISTS):
                if role in request.FILES or role in request.POST.getlist("remove"):
                    upload.store(role, request.FILES.getlist(role))
            if form.is_valid():
                arguments = form.cleaned_data["corpus"], form.cleaned_data["kind"], form.options(upload)
                drafts = upload.preview(*arguments)
                if "import" in request.POST:
                    return redirect(upload.queue(*arguments))
        except Refused as error:
            form.add_error(None, str(error))

    def rows(names: list[str]) -> list[dict[str, Any]]:
        return [{"field": form[name], "stored": [path.name for path in upload.paths(name)]} for name in names]

    sections = {title: rows(names) for title, names in SECTIONS.items()}
    context = {
        **admin.site.each_context(request),
        "title": "Import texts",
        "opts": Corpus._meta,
        "form": form,
        "token": upload.token,
        "basics": rows(BASICS),
        "sections": [
            (title, listed, any(row["stored"] or row["field"].value() for row in listed))
            for title, listed in sections.items()
        ],
        "preview": [(each, shown_parts(orjson.loads(each.parts), orjson.loads(each.experiencers))) for each in drafts],
    }
    return render(request, "corpora/upload.html", context)
