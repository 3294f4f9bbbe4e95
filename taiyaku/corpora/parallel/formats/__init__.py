"""Each format of parallel text, read as rows of cells."""
