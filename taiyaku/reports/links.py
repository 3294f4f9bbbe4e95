"""Word links as grids, beside gold links if there are any."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from markupsafe import Markup

from taiyaku.alignment.scores import LinkScores, score_files
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import check_link_range, read_linked, read_predicted
from taiyaku.corpora.parallel.links import Link, SentenceLinks, read_links
from taiyaku.reports.page import section


@dataclass
class Grid:
    line: int | None
    source: list[str]
    target: list[str]
    links: dict[Link, float]
    gold: SentenceLinks | None
    skipped: str | None

    def verdict(self, i: int, j: int) -> str:
        if (i, j) not in self.links:
            return "missed" if self.gold and (i, j) in self.gold.sure else ""
        if self.gold is None:
            return "link"
        return "right" if (i, j) in self.gold.possible else "wrong"


def grids_section(
    grids: list[Grid], name: str | None = None, scores: LinkScores | None = None
) -> Markup:
    return section("links", grids=grids, name=name, scores=scores)


def _grids(path: Path, corpus: ParallelCorpus | None) -> Iterator[Grid]:
    if corpus is None:
        for record in read_predicted(path):
            yield Grid(
                record.line, record.source, record.target, record.labels, None, record.problem
            )
        return
    for pair, links in read_linked(corpus, path):
        probabilities = {link: links.probabilities.get(link, 1.0) for link in links.possible}
        yield Grid(pair.line, pair.ja, pair.en, probabilities, None, pair.problem)


def links_section(
    path: Path, corpus: ParallelCorpus | None, gold: Path | None, one_based: bool, limit: int
) -> Markup:
    """The scores are of the whole file, and the grids of its first pairs."""
    grids = list(islice(_grids(path, corpus), limit))
    if gold is None:
        return grids_section(grids, path.name)
    scores = score_files(gold, path, one_based)
    for line, (grid, links) in enumerate(zip(grids, read_links(gold, one_based), strict=False), 1):
        grid.gold = links
        if not grid.skipped:
            lengths = len(grid.source), len(grid.target)
            check_link_range(links, lengths, gold, line, " Or add --one-based.")
    return grids_section(grids, path.name, scores)
