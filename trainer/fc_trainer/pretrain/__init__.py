"""The synthetic series, and the run that turns them into the GRU prior."""
