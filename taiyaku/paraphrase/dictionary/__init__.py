"""A finished dictionary: its stored form, lookups, reranking and exports."""
