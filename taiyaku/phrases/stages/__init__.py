"""What the dictionary and the glossary are both built with: stages that are made once, aligners and
DuckDB.
"""
