from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from annotation.people.erasure import Erasure


class DatasetsConfig(AppConfig):
    name = "results.datasets"

    def ready(self) -> None:
        from annotation.people.erasure import erasing

        erasing.connect(on_erasure)


def on_erasure(erasure: "Erasure", **more: object) -> None:
    # Imported here, so that no command's start waits for the exports' modules.
    from results.datasets.erasing import erase_from_datasets

    erase_from_datasets(erasure)
