"""Carrying tags and labelled spans from a sentence to its translation."""
