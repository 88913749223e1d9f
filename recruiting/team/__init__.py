"""People who are invited by name, each with a personal link."""
