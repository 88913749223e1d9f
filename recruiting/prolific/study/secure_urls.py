"""Links that Prolific has signed. They vouch for an arrival while its API cannot be asked."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.utils import timezone

from annotation.work.seats import Visitor
from recruiting.prolific.calls.client import KEYS, Client, Unreachable
from recruiting.prolific.models import Listing

ISSUER = "https://www.prolific.com"
KEEP_KEYS = timedelta(hours=1)
CLOCK_SKEW_SECONDS = 10


def refresh_keys(client: Client, listing: Listing) -> None:
    """They are stored ahead of time, because they come from the host that will be down when they are needed."""
    now = timezone.now()
    if not listing.secure or (listing.keys_read_at and listing.keys_read_at > now - KEEP_KEYS):
        return
    keys = client.get(KEYS).get("keys")
    if not keys or not isinstance(keys, list):
        raise Unreachable("Prolific sent no keys for its secure links.")
    listing.change(keys=keys, keys_read_at=now)


def can_check(listing: Listing) -> bool:
    return listing.secure and bool(listing.keys)


def vouches(token: str, listing: Listing, visitor: Visitor) -> bool:
    """Whether Prolific has just signed a link to this round, for this participant and session."""
    import jwt  # Only some workspaces have the feature.

    try:
        key = jwt.PyJWKSet(listing.keys)[jwt.get_unverified_header(token).get("kid", "")]
        claims = jwt.decode(
            token,
            key.key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_SECONDS,
            # The audience includes the link's query, so it is compared below.
            options={"require": ["exp", "aud", "sub"], "verify_aud": False},
        )
    except (jwt.PyJWTError, KeyError, TypeError):
        return False
    audience = claims["aud"][0] if isinstance(claims["aud"], list) else claims["aud"]
    signed, ours, about = urlsplit(audience), urlsplit(listing.round.entry_url), claims.get("prolific") or {}
    return (
        signed.hostname == ours.hostname
        and (signed.path == ours.path or about.get("STUDY_ID") == listing.remote_id)
        and claims["sub"] == visitor.session_id
        and about.get("PROLIFIC_PID") == visitor.outside_id
        and about.get("workspace_id") == listing.workspace
    )
