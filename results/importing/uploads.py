"""An uploaded file of answers, kept on disk until a job has imported it."""

import shutil
from typing import Any

from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from corpora.uploads import Upload
from partwise.errors import Refused
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress
from results.importing.annotations import import_annotations


def queue_import(file: UploadedFile, user: Any, study: str, **options: Any) -> Job:
    """`options` are those of `import_annotations`."""
    upload = Upload(user)
    upload.store("files", [file])
    arguments = {"user_id": user.pk, "token": upload.token, "study": study, "options": options}
    return enqueue(run_import, arguments, title=f"Import answers into {study}", user=user, key=upload.folder.name)


def run_import(progress: Progress, user_id: int, token: str, study: str, options: dict[str, Any]) -> dict[str, Any]:
    """Safe to run again, since a second import adds nothing."""
    upload = Upload(get_user_model().objects.get(pk=user_id), token)
    if not upload.paths():
        raise Refused("The uploaded file is no longer on the server. Upload it again.")
    try:
        outcome = import_annotations(upload.paths()[0], study, user=upload.user, progress=progress, **options)
    except Refused:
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
