from typing import Any

from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "annotation.datasets"

    def ready(self) -> None:
        from annotation.erasure import erased

        erased.connect(on_erasure)


def on_erasure(annotator: Any, answers: bool, **more: object) -> None:
    from annotation.datasets.erasing import erase_from_datasets

    erase_from_datasets(annotator, answers)
