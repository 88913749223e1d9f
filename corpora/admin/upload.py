"""The page on which files are uploaded, their columns and sides chosen, and the import started."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import orjson
from django.core.files.uploadedfile import SimpleUploadedFile
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from corpora.admin import upload_form
from corpora.admin.showing import shown_parts, shown_rows
from corpora.admin.upload_form import COLUMNS, UNUSUAL, UploadForm, fill_in, set_sides, sides_of
from corpora.asking import Question, reworded
from corpora.cleaning import one_line
from corpora.importing import existing_corpus, preparer_for
from corpora.models import Corpus
from corpora.options import LISTS, ImportOptions
from corpora.parts import AGENT, CUSTOMER
from corpora.previewing import LISTED_SPEAKERS, Preview, most_talkative, preview
from corpora.readers.files import Source
from corpora.readers.heads import load_head
from corpora.readers.records import SHEETS
from corpora.readers.sheets import sheet_names
from corpora.remembering import continuing
from corpora.speakers import NOT_SPEAKER, Found, guess_sides, plain
from corpora.uploads import Failure, Upload
from partwise.errors import Refused
from partwise.jobs.models import Job
from partwise.membership import researcher
from partwise.pages import admin_page


def upload_page(request: HttpRequest) -> HttpResponse:
    token = request.POST.get("upload") or request.GET.get("upload", "")
    upload = Upload(researcher(request), token)
    # The same form again is a double click. With new files, it is Back and a second import.
    if job := upload.job():
        if "files" not in request.FILES:
            return redirect(job)
        upload = Upload(upload.user)
    page = _Page(request, upload)
    try:
        if request.method != "POST":
            page.open()
        elif job := page.receive():
            return redirect(job)
    except Refused as refusal:
        page.preview.refusal = refusal
    return page.render()


class _Row(NamedTuple):
    field: BoundField
    # The files that were uploaded for it, and why its value is only a guess.
    stored: list[str]
    doubt: str


class _Speaker(NamedTuple):
    found: Found
    side: str
    # What "Automatic" comes to.
    automatic: str
    is_guess: bool


class _Page:
    def __init__(self, request: HttpRequest, upload: Upload) -> None:
        self.request, self.upload = request, upload
        self.data = request.POST.copy()
        self.preview = Preview()
        self.failure: Failure | None = None
        self.notices: list[str] = []

    def open(self) -> None:
        """An empty form, one for adding to a corpus, or that of an import which failed."""
        if kept := self.upload.kept_form():
            for name, values in kept.items():
                self.data.setlist(name, values)
            self.failure = self.upload.failure()
            self._read()
            self._guess_late_speakers(self.failure.speakers if self.failure else [])
        elif "corpus" in self.request.GET:
            self.data.update({name: self.request.GET.get(name, "") for name in ("corpus", "kind")})
            self._recall()

    def receive(self) -> Job | None:
        request, data = self.request, self.data
        for role in ("files", *LISTS):
            if role in request.FILES or role in data.getlist("remove"):
                self.upload.store(role, request.FILES.getlist(role))
        for name in self._outdated():
            data.pop(name, None)
        is_as_shown = not self._recall() and "files" not in request.FILES
        options = self._read()
        if options is None or "import" not in data or not (self.preview.is_settled and is_as_shown):
            return None
        unkept = ("csrfmiddlewaretoken", "import", "remove")
        self.upload.keep_form({name: values for name, values in data.lists() if name not in unkept})
        way_back = f"{reverse('admin:corpora_corpus_add')}?upload={self.upload.token}"
        corpus, kind = one_line(data.get("corpus", "")), data.get("kind", "")
        return self.upload.queue(corpus, kind, options, way_back)

    def _outdated(self) -> list[str]:
        """The choices that were made for another kind, file or column of speakers."""
        data, sides = self.data, ["speaker", "side", "others"]
        if not data.get("shown_kind"):
            return []
        if data["shown_kind"] != data.get("kind"):
            return [*sides, "opener", *COLUMNS]
        if "files" in self.request.FILES:
            return [*COLUMNS, *UNUSUAL]
        return sides if data.get("shown_speakers") != data.get("speaker_column", "") else []

    def _corpus(self) -> Corpus | None:
        name = one_line(self.data.get("corpus", ""))
        return existing_corpus(name, self.data.get("kind", ""), self.upload.user) if name else None

    def _recall(self) -> bool:
        """Fills in the corpus's last settings: once when it is named, and once with a file.

        Returns whether that brought settings which the researcher has not seen yet.
        """
        corpus, paths = self._corpus(), self.upload.paths()
        stage = f"{corpus.pk} {bool(paths)}" if corpus else ""
        recalled, self.data["recalled"] = self.data.get("recalled", ""), stage
        if corpus is None or stage == recalled:
            return False
        notices: list[str] = []
        earlier = continuing(corpus, ImportOptions(), paths, notices)
        if recalled.startswith(f"{corpus.pk} "):  # The rest may have been changed since.
            fill_in(self.data, ImportOptions(**{name: getattr(earlier, name) for name in COLUMNS}))
            return False
        if self.upload.paths("blocklist") or self.data.get("builtin"):
            earlier = replace(earlier, blocklist=None)
        for role in LISTS:
            file = getattr(earlier, role)
            if isinstance(file, Source) and not self.upload.paths(role):
                self.upload.store(role, [SimpleUploadedFile(file.name, file.data)])
        earlier = replace(earlier, review=corpus.needs_review, target=corpus.review_target)
        fill_in(self.data, replace(earlier, language=corpus.language))
        self.notices = [f"The settings of the last import into {corpus} are filled in."]
        self.notices += [notice for notice in notices if "--fresh" not in notice]
        return bool(notices)

    def _read(self) -> ImportOptions | None:
        """Previews the files as the form stands, and writes our guesses into it."""
        form = UploadForm(self.data)
        if not form.is_valid():
            return None
        if not self.upload.paths():
            raise Question("files", "Choose at least one file to import.")
        options, kind = form.options(self.upload), form.cleaned_data["kind"]
        self.preview = preview(self.upload.paths(), preparer_for(self._corpus(), kind, options))
        for question in self.preview.guessed:
            for name, value in question.guess.items():
                self.data[name] = value
        set_sides(self.data, sides_of(self.data) | self.preview.guessed_sides)
        return options

    def _guess_late_speakers(self, names: Sequence[str]) -> None:
        """Those whom the import met further on in the file than a preview reads."""
        late = [Found(name, "", "") for name in names[:LISTED_SPEAKERS]]
        sides = guess_sides([*self.preview.findings.speakers, *late])
        self.preview.guessed_sides |= sides
        set_sides(self.data, sides_of(self.data) | sides)
        if len(names) > LISTED_SPEAKERS and not self.data.get("others"):
            self.data["others"] = sides[late[-1].name]

    def render(self) -> HttpResponse:
        is_bound = self.request.method == "POST" or bool(self.upload.paths())
        form = UploadForm(self.data) if is_bound else UploadForm(None, self.data)
        shown, findings = self.preview, self.preview.findings
        form.offer(findings, self._sheets())
        labels = form.labels()
        problem, field = self._problem(form)
        columns = COLUMNS if form.is_chat else ["text_column", "id_column", "order_column"]
        if not findings.titles:
            columns = [name for name in columns if form[name].value()]
        asked = [name for name in UNUSUAL if form[name].value() or name == field]
        if findings.has_plain_text and "text_per" not in asked:
            asked.append("text_per")
        texts = []
        for draft in shown.drafts:
            parts = shown_parts(orjson.loads(draft.parts), orjson.loads(draft.experiencers))
            texts.append((draft, parts))
        context = {
            "opts": Corpus._meta,
            "form": form,
            "token": self.upload.token,
            "recalled": self.data.get("recalled", ""),
            "has_files": bool(self.upload.paths()),
            "has_failed": bool(self.failure),
            "problem": problem,
            "problem_field": form[field] if field else None,
            "notices": [reworded(notice, labels) for notice in self.notices],
            "basics": self._rows(form, upload_form.BASICS),
            "table": shown_rows(findings),
            "columns": self._rows(form, columns + asked),
            "has_guesses": any(question.option in COLUMNS for question in shown.guessed),
            "unusual": self._rows(form, [name for name in UNUSUAL if name not in asked]),
            "speakers": self._speakers(),
            "sides": self._sides(),
            "sections": self._sections(form),
            "preview": texts,
            "preview_notices": [reworded(notice, labels) for notice in shown.notices],
        }
        return admin_page(self.request, "corpora/upload.html", "Import texts", **context)

    def _problem(self, form: UploadForm) -> tuple[str, str]:
        """What stands in the way, and the field that it is shown beside."""
        refusal = self.preview.refusal
        if self.failure:
            message, option = self.failure.message, self.failure.option
        elif refusal:
            message = str(refusal)
            option = refusal.option if isinstance(refusal, Question) else ""
        else:
            return "", ""
        message = reworded(message, form.labels())
        if option not in form.fields or not form.is_bound:
            return message, ""
        form.add_error(option, message)
        return message, option

    def _sections(self, form: UploadForm) -> list[tuple[str, list[_Row], bool]]:
        """Each with its title, and whether it is in use and so unfolded."""
        sections = []
        for title, names in upload_form.SECTIONS.items():
            rows = self._rows(form, names)
            is_used = any(row.stored or row.field.value() or row.field.errors for row in rows)
            sections.append((title, rows, is_used))
        return sections

    def _rows(self, form: UploadForm, names: list[str]) -> list[_Row]:
        doubts = {}
        for question in self.preview.guessed:
            if question.option in UNUSUAL:
                doubts[question.option] = reworded(str(question), form.labels())
        rows = []
        for name in names:
            stored = [path.name for path in self.upload.paths(name)]
            rows.append(_Row(form[name], stored, doubts.get(name, "")))
        return rows

    def _sheets(self) -> list[str]:
        paths = self.upload.paths()
        with suppress(Refused):  # The preview has said so.
            if paths and paths[0].suffix.lower() in SHEETS:
                return sheet_names(load_head(paths[0]))
        return []

    def _sides(self) -> list[tuple[str, str]]:
        sides = dict(upload_form.SIDES)
        if self.data.get("kind") == "conversation":
            del sides[AGENT], sides[CUSTOMER]
        is_used = NOT_SPEAKER in sides_of(self.data).values()
        if not self.preview.findings.has_transcripts and not is_used:
            del sides[NOT_SPEAKER]
        return list(sides.items())

    def _speakers(self) -> list[_Speaker]:
        """Those in the first rows, and then all others who have been given a side."""
        chosen = {plain(name): (name, side) for name, side in sides_of(self.data).items()}
        people = most_talkative(self.preview.findings.speakers)
        seen = {plain(found.name) for found in people}
        people += [Found(name, "", "") for key, (name, _) in chosen.items() if key not in seen]
        rows = []
        for found in people:
            _, side = chosen.get(plain(found.name), ("", ""))
            automatic = "" if side else dict(upload_form.SIDES).get(found.side or "", "")
            is_guess = found.name in self.preview.guessed_sides
            rows.append(_Speaker(found, side, automatic, is_guess))
        return rows
