"""The table of `zero-pronouns`."""

import logging
from pathlib import Path

from taiyaku.bitext.pronouns.finding import search
from taiyaku.corpora.delimited import as_text
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import json_line
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import without_controls
from taiyaku.storage.atomic import check_output, text_output

log = logging.getLogger(__name__)

_COLUMNS = "line pronoun role verb predicate pronoun_index predicate_index ja en document confidence".split()  # noqa: SIM905


def _cell(value: str | float | None) -> str:
    """A word that starts with an apostrophe, as 's does, is text to a spreadsheet as it stands."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = without_controls(value)
    return text if text.startswith("'") else as_text(text)


def write_zero_pronouns(
    corpus: ParallelCorpus,
    links: Path | None,
    encoder: str | None,
    device: str | None,
    output: Path | None,
    format: str,
    least: float,
) -> None:
    """The rows whose confidence is at `least` this."""
    if not 0 <= least <= 1:
        raise TaiyakuError(f"--min-confidence is from 0 to 1, not {least}.")
    check_output(output, [*corpus.files, *([links] if links and links.exists() else [])])
    skipped, kept, doubtful = Skipped(corpus.name, corpus.options.strict), 0, 0
    found = search(corpus, skipped, links, encoder, device)
    with text_output(output) as file:
        if format == "tsv":
            print(*_COLUMNS, sep="\t", file=file)
        for zero in found:
            if zero.confidence < least:
                doubtful += 1
                continue
            row = {name: getattr(zero, name) for name in _COLUMNS}
            file.write("\t".join(map(_cell, row.values())) + "\n" if format == "tsv" else json_line(row))
            kept += 1
    counts = (f"{count:,}" for count in (kept, corpus.size, doubtful))
    log.info("Found %s likely zero pronouns in %s pairs, and left out %s doubtful ones; %s.", *counts, skipped)
