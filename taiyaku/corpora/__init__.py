"""Readers and writers of corpora, and word tokenisers."""
