class Refused(Exception):
    """Bad input, or a step that is not allowed. It tells the user the cause and the remedy."""
