"""Who is asking, and whether they may."""

from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from knox import auth
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from api.models import Token

if TYPE_CHECKING:  # Defining APIView loads this module.
    from rest_framework.views import APIView

NOT_STAFF = "This account is not a researcher's. Give it staff status in the admin."


class TokenAuthentication(auth.TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> tuple[User, Token]:
        if not token.isalnum():  # Knox would fail on bytes that are not text.
            raise AuthenticationFailed("Invalid token.")
        return super().authenticate_credentials(token)


class Researcher(IsAuthenticated):
    """The same people as in the admin."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not super().has_permission(request, view):
            return False
        if not request.user.is_staff:
            raise PermissionDenied(NOT_STAFF)
        if getattr(request.auth, "read_only", False) and request.method not in SAFE_METHODS:
            raise PermissionDenied("This token is read-only. Create another one to make changes.")
        return True
