"""Judging the work: what counts, how a round is going, flags, and the researcher's decisions."""
