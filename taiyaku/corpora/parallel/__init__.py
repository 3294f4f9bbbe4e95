"""Parallel corpora and their links: from formats to rows, and from rows to pairs."""
