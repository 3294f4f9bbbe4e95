"""Measuring paraphrase dictionaries."""
