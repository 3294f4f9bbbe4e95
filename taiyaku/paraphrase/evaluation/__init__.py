"""Judging a dictionary: recall against references, and precision from rating sheets."""
