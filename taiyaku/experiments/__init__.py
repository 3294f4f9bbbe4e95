"""Grids of intermediate task, setting and seed, and their reports."""
