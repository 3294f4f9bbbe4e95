"""Measuring the intermediate tasks."""
