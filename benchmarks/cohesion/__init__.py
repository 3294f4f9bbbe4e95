"""Measuring cohesion analysis."""
