"""Zero anaphora, word alignment and paraphrases from Japanese-English parallel text."""

__version__ = "0.1.0"
