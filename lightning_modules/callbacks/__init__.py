"""Callbacks and plugins: the run folder, checkpoints, reporting and writing predictions."""
