from django.apps import AppConfig


class ProlificConfig(AppConfig):
    name = "annotation.prolific"

    def ready(self) -> None:
        from annotation.prolific import receivers  # noqa: F401
