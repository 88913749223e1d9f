from typing import Any

from axes.backends import AxesStandaloneBackend
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Model
from django.http import HttpRequest

RESEARCH_APPS = ("corpora", "annotation", "datasets", "analysis", "training")
PAY = "annotation.pay"


class ResearcherBackend(AxesStandaloneBackend, ModelBackend):
    """Throttles logins, and makes every active staff user a researcher.

    Membership limits what they see.
    """

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **more: Any,
    ) -> User | None:
        if request is not None:
            # This logs nobody in. It only raises, for someone who is locked out.
            AxesStandaloneBackend.authenticate(self, request, username, password, **more)
        return ModelBackend.authenticate(self, request, username, password, **more)

    def has_perm(self, user_obj: User | AnonymousUser, perm: str, obj: Model | None = None) -> bool:
        app, _, _ = perm.partition(".")
        if app in RESEARCH_APPS and perm != PAY:
            return user_obj.is_active and user_obj.is_staff
        return super().has_perm(user_obj, perm, obj)

    def has_module_perms(self, user_obj: User | AnonymousUser, app_label: str) -> bool:
        if self.has_perm(user_obj, f"{app_label}.view"):
            return True
        return super().has_module_perms(user_obj, app_label)
