"""The one runner of work in blocks."""
