"""Uploaded files on their way into a corpus: kept on disk, then imported by a job."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.db import transaction

from corpora.asking import Question
from corpora.importing import import_texts
from corpora.models import Import
from corpora.options import LISTS, ImportOptions, is_set
from corpora.readers.fields import Fields
from corpora.readers.files import check_size
from corpora.speakers import UnknownSpeakers
from partwise.jobs.models import UNFINISHED, Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress

KEEP_SECONDS = 7 * 24 * 3600
_FORM, _QUESTION = "form.json", "question.json"


class Failure(NamedTuple):
    """Why an upload's last job stored nothing."""

    message: str
    # The option that would answer it, and the speakers that have no side.
    option: str = ""
    speakers: Sequence[str] = ()


class Upload:
    """One user's files, by role: "files" for the texts, and the names in LISTS."""

    def __init__(self, user: User, token: str = "") -> None:
        self.user = user
        self.token = token if re.fullmatch(r"[0-9a-f]{32}", token) else secrets.token_hex(16)
        self.folder = _root() / f"{user.pk}-{self.token}"

    def store(self, role: str, files: Sequence[UploadedFile]) -> None:
        """Replaces the files of that role."""
        for file in files:
            check_size(file.name or "The file", file.size or 0)
        if not self.folder.exists():
            remove_abandoned()
        shutil.rmtree(self.folder / role, ignore_errors=True)
        for number, file in enumerate(files):
            path = self.folder / role / f"{number:04}" / _short(file.name or "file")
            path.parent.mkdir(parents=True)
            if isinstance(file, TemporaryUploadedFile):
                file_move_safe(file.temporary_file_path(), str(path))
            else:
                path.write_bytes(b"".join(file.chunks()))

    def paths(self, role: str = "files") -> list[Path]:
        return sorted((self.folder / role).glob("*/*"))

    def with_lists(self, chosen: Mapping[str, Any]) -> ImportOptions:
        """The chosen options, with the lists that were uploaded."""
        lists = {role: self.paths(role)[0] for role in LISTS if self.paths(role)}
        return ImportOptions(**{**chosen, **lists})

    def job(self) -> Job | None:
        """The job that is importing these files, or has done so."""
        jobs = Job.objects.filter(key=self.folder.name)
        return jobs.filter(state__in=[*UNFINISHED, Job.State.DONE]).first()

    def queue(self, corpus: str, kind: str, options: ImportOptions, way_back: str = "") -> Job:
        """A job that ends without importing leads to the address `way_back`."""
        chosen = {name: value for name, value in vars(options).items() if is_set(value)}
        chosen |= {role: str(chosen[role]) for role in LISTS if role in chosen}
        arguments = {"user_id": self.user.pk, "token": self.token, "corpus": corpus, "kind": kind}
        (self.folder / _QUESTION).unlink(missing_ok=True)
        with transaction.atomic():  # The job is sent on commit, so it cannot have ended yet.
            job = enqueue(
                run_import,
                {**arguments, "options": chosen},
                title=f"Import into {corpus}",
                user=self.user,
                key=self.folder.name,
            )
            if way_back:
                waiting = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
                waiting.update(result={"url": way_back})
        return job

    def keep_form(self, fields: Mapping[str, list[str]]) -> None:
        (self.folder / _FORM).write_text(json.dumps(fields))

    def kept_form(self) -> dict[str, list[str]]:
        path = self.folder / _FORM
        return json.loads(path.read_text()) if path.exists() else {}

    def failure(self) -> Failure | None:
        job = Job.objects.filter(key=self.folder.name).order_by("pk").last()
        if job is None or job.state not in (Job.State.FAILED, Job.State.CANCELLED):
            return None
        path = self.folder / _QUESTION
        asked = json.loads(path.read_text()) if path.exists() else {}
        return Failure(job.error or "It was cancelled.", **asked)


def run_import(
    progress: Progress,
    user_id: int,
    token: str,
    corpus: str,
    kind: str,
    options: dict[str, Any],
) -> Fields:
    upload = Upload(User.objects.get(pk=user_id), token)
    result = Import.objects.filter(upload=token, user=upload.user).first()
    try:
        result = result or import_texts(
            upload.paths(),
            corpus,
            kind,
            ImportOptions(**options),
            user=upload.user,
            progress=progress,
            upload=token,
        )
    except Question as question:
        speakers = question.names if isinstance(question, UnknownSpeakers) else []
        asked = {"option": question.option, "speakers": speakers}
        (upload.folder / _QUESTION).write_text(json.dumps(asked))
        raise
    shutil.rmtree(upload.folder, ignore_errors=True)
    return {"url": result.get_absolute_url(), "corpus": result.corpus.name, **result.summary()}


def _root() -> Path:
    return Path(settings.MEDIA_ROOT) / "texts"


def _short(name: str) -> str:
    """File systems limit a name's bytes, and the ending must survive."""
    return name.replace("\0", "").encode()[-200:].decode(errors="ignore")


def remove_abandoned() -> None:
    waiting = set(Job.objects.filter(state__in=UNFINISHED).values_list("key", flat=True))
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):  # A job has just removed it.
            if folder.name not in waiting and folder.stat().st_mtime < time.time() - KEEP_SECONDS:
                shutil.rmtree(folder)
