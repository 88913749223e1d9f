"""What is drawn at random for a new row."""

import secrets

OUTCOMES = ("done", "no_consent", "no_seat", "failed_practice")


def new_token() -> str:
    return secrets.token_urlsafe(18)


def new_pseudonym() -> str:
    return f"a-{secrets.token_hex(6)}"


def new_codes() -> dict[str, str]:
    """A completion code for each outcome."""
    return {outcome: new_code() for outcome in OUTCOMES}


def new_code() -> str:
    unmistakable = "ACDEFHJKMNPRTWXY3479"
    return "C" + "".join(secrets.choice(unmistakable) for _ in range(7))
