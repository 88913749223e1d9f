from typing import Any

from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "results.datasets"

    def ready(self) -> None:
        from annotation.people.erasure import erased

        erased.connect(on_erasure)


def on_erasure(annotator: Any, answers: bool, **more: object) -> None:
    from results.datasets.erasing import erase_from_datasets

    erase_from_datasets(annotator, answers)
