"""Storing what Prolific says, whether through its API or in an export."""
