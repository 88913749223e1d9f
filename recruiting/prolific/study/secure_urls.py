"""Links that Prolific has signed. They vouch for an arrival while its API cannot be asked."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.utils import timezone

from annotation.work.seats import Visitor
from recruiting.prolific.calls.client import KEYS, Client, Unreachable
from recruiting.prolific.models import Listing

ISSUER = "https://www.prolific.com"
KEEP_KEYS = timedelta(hours=1)
CLOCK_SKEW_SECONDS = 10


def refresh_keys(client: Client, listing: Listing) -> None:
    """They are stored ahead of time: their host will be down when they are needed."""
    now = timezone.now()
    are_fresh = listing.keys_read_at is not None and listing.keys_read_at > now - KEEP_KEYS
    if not listing.secure or are_fresh:
        return
    keys = client.get(KEYS).get("keys")
    if not keys or not isinstance(keys, list):
        raise Unreachable("Prolific sent no keys for its secure links.")
    listing.change(keys=keys, keys_read_at=now)


def can_check(listing: Listing) -> bool:
    return listing.secure and bool(listing.keys)


def vouches(token: str, listing: Listing, visitor: Visitor) -> bool:
    """Whether Prolific has just signed a link to this round, for this participant and session."""
    claims = signed_claims(token, listing)
    if claims is None:
        return False
    audience = claims["aud"][0] if isinstance(claims["aud"], list) else claims["aud"]
    signed, ours = urlsplit(audience), urlsplit(listing.round.entry_url)
    parameters = claims.get("prolific") or {}
    is_this_round = signed.path == ours.path or parameters.get("STUDY_ID") == listing.remote_id
    return (
        signed.hostname == ours.hostname
        and is_this_round
        and claims["sub"] == visitor.session_id
        and parameters.get("PROLIFIC_PID") == visitor.outside_id
        and parameters.get("workspace_id") == listing.workspace
    )


def signed_claims(token: str, listing: Listing) -> dict[str, Any] | None:
    """None unless the token is Prolific's, and still alive."""
    import jwt  # Only some workspaces have the feature.

    try:
        key_name = jwt.get_unverified_header(token).get("kid", "")
        return jwt.decode(
            token,
            jwt.PyJWKSet(listing.keys)[key_name].key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_SECONDS,
            # The audience includes the link's query, so `vouches` compares it.
            options={"require": ["exp", "aud", "sub"], "verify_aud": False},
        )
    except (jwt.PyJWTError, KeyError, TypeError):
        return None
