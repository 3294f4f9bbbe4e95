"""Measuring moving tags, scoring pairs, glossaries and zero pronouns."""
