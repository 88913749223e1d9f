from typing import Any

from axes.backends import AxesStandaloneBackend
from django.contrib.auth.backends import ModelBackend

RESEARCH_APPS = ("corpora", "annotation", "datasets", "analysis", "training")
PAY = "annotation.pay"


class ResearcherBackend(AxesStandaloneBackend, ModelBackend):
    """Throttles logins, and makes every active staff user a researcher. Membership limits what they see."""

    def authenticate(self, request: Any, username: Any = None, password: Any = None, **more: Any) -> Any:
        if request is not None:
            AxesStandaloneBackend.authenticate(self, request, username, password, **more)
        return ModelBackend.authenticate(self, request, username, password, **more)

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        if perm != PAY and perm.partition(".")[0] in RESEARCH_APPS:
            return user_obj.is_active and user_obj.is_staff
        return super().has_perm(user_obj, perm, obj)

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return self.has_perm(user_obj, f"{app_label}.view") or super().has_module_perms(user_obj, app_label)
