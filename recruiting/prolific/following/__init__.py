"""Keeping a round and its study in step: the job, and all that wakes it."""
