"""Uploaded files on their way into a corpus: kept on disk, previewed, then imported by a job."""

import re
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import UploadedFile

from corpora.cleaning import one_line
from corpora.importing import Progress, import_texts, preparer_for
from corpora.models import Import
from corpora.options import LISTS, ImportOptions
from corpora.preparing import Draft
from corpora.readers.files import check_size
from corpora.readers.texts import read_texts
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job
from partwise.jobs.queue import enqueue

PREVIEW_TEXTS = 8
KEEP_SECONDS = 7 * 24 * 3600


class Upload:
    """One user's files, by role: "files" for the texts, and the names in LISTS."""

    def __init__(self, user: Any, token: str = "") -> None:
        self.user = user
        self.token = token if re.fullmatch(r"[0-9a-f]{32}", token) else secrets.token_hex(16)
        self.folder = _root() / f"{user.pk}-{self.token}"

    def store(self, role: str, files: Sequence[UploadedFile]) -> None:
        """Replaces the files of that role."""
        for file in files:
            check_size(file.name or "The file", file.size or 0)
        if not self.folder.exists():
            _remove_abandoned()
        shutil.rmtree(self.folder / role, ignore_errors=True)
        for number, file in enumerate(files):
            path = self.folder / role / f"{number:04}" / _short(file.name or "file")
            path.parent.mkdir(parents=True)
            with path.open("wb") as target:
                target.writelines(file.chunks())

    def paths(self, role: str = "files") -> list[Path]:
        return sorted((self.folder / role).glob("*/*"))

    def options(self, **chosen: Any) -> ImportOptions:
        """The chosen options, with the lists that were uploaded."""
        chosen |= {role: paths[0] for role in LISTS if (paths := self.paths(role))}
        return ImportOptions(**chosen)

    def job(self) -> Job | None:
        """The job that is importing these files, or has done so."""
        return Job.objects.filter(key=self.folder.name, state__in=[*UNFINISHED, Job.State.DONE]).first()

    def preview(self, corpus: str, kind: str, options: ImportOptions) -> list[Draft]:
        """The first texts as the import would prepare them. Nothing is stored."""
        if not self.paths():
            raise Refused("Choose at least one file to import.")
        preparer = preparer_for(one_line(corpus), kind, options, self.user)
        return [preparer.prepare(raw) for raw in islice(read_texts(self.paths(), kind, options, []), PREVIEW_TEXTS)]

    def queue(self, corpus: str, kind: str, options: ImportOptions) -> Job:
        chosen = {name: str(value) if name in LISTS else value for name, value in vars(options).items() if value}
        arguments = {"user_id": self.user.pk, "token": self.token, "corpus": corpus, "kind": kind, "options": chosen}
        return enqueue(run_import, arguments, title=f"Import into {corpus}", user=self.user, key=self.folder.name)


def run_import(
    progress: Progress, user_id: int, token: str, corpus: str, kind: str, options: dict[str, Any]
) -> dict[str, Any]:
    upload = Upload(get_user_model().objects.get(pk=user_id), token)
    result = Import.objects.filter(upload=token, user=upload.user).first() or import_texts(
        upload.paths(), corpus, kind, ImportOptions(**options), user=upload.user, progress=progress, upload=token
    )
    shutil.rmtree(upload.folder, ignore_errors=True)
    return {"url": result.get_absolute_url(), "corpus": result.corpus.name, **result.summary()}


def _root() -> Path:
    return Path(settings.MEDIA_ROOT) / "texts"


def _short(name: str) -> str:
    """File systems limit a name's bytes, and the ending must survive."""
    return name.replace("\0", "").encode()[-200:].decode(errors="ignore")


def _remove_abandoned() -> None:
    waiting = set(Job.objects.filter(state__in=UNFINISHED).values_list("key", flat=True))
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):  # A job has just removed it.
            if folder.name not in waiting and folder.stat().st_mtime < time.time() - KEEP_SECONDS:
                shutil.rmtree(folder)
