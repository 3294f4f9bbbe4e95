"""The table of `zero-pronouns`."""

import json
import logging
from pathlib import Path

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.pronouns.search import COLUMNS, PronounSearch
from taiyaku.corpora.delimited import as_text
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import json_line
from taiyaku.jobs.runner import finished_parts
from taiyaku.language.characters import without_controls
from taiyaku.storage.atomic import check_output, text_output

log = logging.getLogger(__name__)


def _cell(value: str | float | None) -> str:
    """A word that starts with an apostrophe, as 's does, is text to a spreadsheet as it stands."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = without_controls(value)
    return text if text.startswith("'") else as_text(text)


def write_zero_pronouns(
    corpus: ParallelCorpus,
    links: AlignerSettings | Path,
    output: Path | None,
    format: str,
    least: float,
    devices: int,
) -> None:
    """The rows whose confidence is at `least` this."""
    link_files = [links] if isinstance(links, Path) and links.exists() else []
    check_output(output, [*corpus.files, *link_files])
    skipped = corpus.new_skipped()
    kept = 0
    doubtful = 0
    search = PronounSearch(corpus, links)
    with finished_parts(search, output, devices) as parts, text_output(output) as file:
        if format == "tsv":
            print(*COLUMNS, sep="\t", file=file)
        for part in parts.read(skipped.add):
            for row in map(json.loads, part.splitlines()):
                if row["confidence"] < least:
                    doubtful += 1
                    continue
                kept += 1
                if format == "tsv":
                    print(*map(_cell, row.values()), sep="\t", file=file)
                else:
                    file.write(json_line(row))
    log.info(
        f"Found {kept:,} likely zero pronouns in {corpus.size:,} pairs, "
        f"and left out {doubtful:,} doubtful ones; {skipped}."
    )
