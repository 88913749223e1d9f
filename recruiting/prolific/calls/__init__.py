"""Calling Prolific's API, and knowing what came of each call."""
