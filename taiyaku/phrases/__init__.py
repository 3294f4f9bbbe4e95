"""From sentence pairs and their word links to a table of phrases and their translations."""
