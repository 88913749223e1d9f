class Refused(Exception):
    """Bad input or a step that is not allowed. The message is for the user, and names the cause and the remedy."""
