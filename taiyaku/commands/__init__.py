"""Argument parsing for each command."""
