"""Who is asking, and whether they may."""

from typing import Any

from knox import auth
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request


class TokenAuthentication(auth.TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> Any:
        if not token.isalnum():  # Knox would fail on bytes that are not text.
            raise AuthenticationFailed("Invalid token.")
        return super().authenticate_credentials(token)


class Researcher(IsAuthenticated):
    message = "This token is read-only. Create another one to make changes."

    def has_permission(self, request: Request, view: Any) -> bool:
        read_only = getattr(request.auth, "read_only", False)
        return super().has_permission(request, view) and (request.method in SAFE_METHODS or not read_only)
