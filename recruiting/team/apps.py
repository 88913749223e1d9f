from django.apps import AppConfig


class TeamConfig(AppConfig):
    name = "recruiting.team"

    def ready(self) -> None:
        from annotation.people.erasure import erased
        from recruiting.team.members import forget

        erased.connect(forget)
