"""Word alignment with a multilingual encoder."""
