from django.apps import AppConfig


class ProlificConfig(AppConfig):
    name = "recruiting.prolific"

    def ready(self) -> None:
        from recruiting.prolific.following import receivers  # noqa: F401
