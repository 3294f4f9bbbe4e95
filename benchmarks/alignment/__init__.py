"""Measuring word alignment."""
