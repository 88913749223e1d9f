"""Statistics as pure functions over the data frame of analysis.frame. Nothing here needs Django."""
