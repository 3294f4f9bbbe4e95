"""A corpus's Japanese terms, each with its English translations."""
