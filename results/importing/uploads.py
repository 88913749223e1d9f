"""An uploaded file of answers, kept on disk until a job has imported it."""

import shutil
from typing import TypedDict, Unpack

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from corpora.uploads import Upload
from partwise.errors import Refused
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress
from results.importing.annotations import import_annotations


class Options(TypedDict, total=False):
    table: str
    adjudicated: bool
    encoding: str | None
    sheet: str | None


class Imported(TypedDict):
    """The result of a job."""

    url: str
    study: str
    added: int
    known: int
    message: str
    notices: list[str]


def queue_import(file: UploadedFile, user: User, study: str, **options: Unpack[Options]) -> Job:
    upload = Upload(user)
    upload.store("files", [file])
    arguments = {"user_id": user.pk, "token": upload.token, "study": study, "options": options}
    title = f"Import answers into {study}"
    return enqueue(run_import, arguments, title=title, user=user, key=upload.folder.name)


def run_import(
    progress: Progress, user_id: int, token: str, study: str, options: Options
) -> Imported:
    """Safe to run again, since a second import adds nothing."""
    user = User.objects.get(pk=user_id)
    upload = Upload(user, token)
    paths = upload.paths()
    if not paths:
        raise Refused("The uploaded file is no longer on the server. Upload it again.")
    try:
        outcome = import_annotations(paths[0], study, user=user, progress=progress, **options)
    except Refused:
        # After any other failure the file stays, for the next attempt.
        shutil.rmtree(upload.folder, ignore_errors=True)
        raise
    shutil.rmtree(upload.folder, ignore_errors=True)
    return {
        "url": f"{reverse('import_annotations')}?done={token}",
        "study": study,
        "added": outcome.added,
        "known": outcome.known,
        "message": outcome.message,
        "notices": outcome.notices,
    }
