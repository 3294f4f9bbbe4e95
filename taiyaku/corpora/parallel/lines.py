"""The `a ||| b` lines that word aligners exchange."""

import re

BARS = re.compile(r"\|\|\|(?<![^ \t]\|\|\|)(?![^ \t])")
"""The separator, where it stands as a word."""


def barred_line(ja: list[str], en: list[str]) -> str:
    """A word that is the separator itself is escaped as Moses does, so that indices hold."""
    return " ||| ".join(BARS.sub("&#124;" * 3, " ".join(words)) for words in (ja, en))
