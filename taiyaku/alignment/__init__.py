"""Word alignment and its scores."""
