"""What the schema says of every endpoint."""

from typing import Any

from drf_spectacular import openapi
from drf_spectacular.contrib.knox_auth_token import KnoxTokenScheme

ERRORS = {
    "400": "Bad input, or a step that is not allowed. The reason is in `detail`, or by field.",
    "401": "The token is missing, revoked or expired.",
    "403": "The token is read-only, or the account lacks a permission.",
    "404": "There is no such thing, or you are not a member of its study or corpus.",
}


class TokenScheme(KnoxTokenScheme):
    target_class = "api.access.TokenAuthentication"
    name = "token"


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            for code, meaning in ERRORS.items():
                operation["responses"].setdefault(code, {"description": meaning})
        return operation
