"""What dictionaries and glossaries are built with: cached stages, aligners and DuckDB."""
