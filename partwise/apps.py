from django.apps import AppConfig


class PartwiseConfig(AppConfig):
    name = "partwise"

    def ready(self) -> None:
        # Each registers itself: the case-blind lookups, and the receiver that ends logins.
        from partwise import searching  # noqa: F401
        from partwise.accounts import logins  # noqa: F401
