"""A round's study on Prolific, from its terms and draft to its places and pauses."""
