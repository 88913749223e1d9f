"""Statistics as pure functions over the data frame of analysis.frame. None needs Django."""
