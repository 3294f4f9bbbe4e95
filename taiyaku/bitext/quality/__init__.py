"""Telling good sentence pairs from bad ones."""
