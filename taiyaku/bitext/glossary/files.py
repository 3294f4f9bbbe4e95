"""Making a corpus's glossary, so that a stopped run can go on."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from taiyaku.bitext.glossary.entries import (
    Translation,
    japanese_rivals,
    listed,
    rivals,
    translations_by_term,
)
from taiyaku.bitext.glossary.formats import write_rivals, write_tbx, write_tsv
from taiyaku.bitext.glossary.pipeline import scored_terms
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import parquet_path
from taiyaku.phrases.stages.aligners import LinkSource, link_files
from taiyaku.phrases.stages.linking import checked_corpus
from taiyaku.phrases.stages.workspace import Workspace
from taiyaku.storage.atomic import check_apart, check_output, holding, text_output
from taiyaku.storage.work_folder import WorkFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """Which terms are listed.

    Attributes:
        min_count: The fewest uses of a term, with any translation.
        top: The most translations of a term.
        threshold: The lowest score of a term's best translation; None is as `listed` says.
    """

    min_count: int = 2
    top: int = 5
    threshold: float | None = None

    def entries(self, stage: Path) -> Iterator[list[Translation]]:
        for translations in translations_by_term(stage):
            if entry := listed(translations, self.top, self.threshold):
                yield entry


@dataclass(frozen=True)
class Outputs:
    """`glossary` is None for stdout.

    Without a folder for the `stages`, they are kept only until all is written.
    """

    glossary: Path | None
    format: str = "tsv"
    inconsistent: Path | None = None
    stages: Path | None = None

    def check(self, inputs: list[Path]) -> None:
        check_output(self.glossary, inputs)
        check_output(self.inconsistent, inputs)
        check_apart(self.glossary, self.inconsistent, "--inconsistent")
        if stages := self.stages:
            files = [path.resolve() for path in (self.glossary, self.inconsistent) if path]
            if stages.is_file() or any(path.is_relative_to(stages.resolve()) for path in files):
                raise TaiyakuError(
                    f"--stages {stages} must be a folder of its own, without the outputs."
                )
            Workspace(stages).check()


@contextmanager
def _stages_folder(outputs: Outputs) -> Iterator[Path]:
    if outputs.stages:
        folder = parquet_path(outputs.stages)
        with holding(folder):
            yield folder
        return
    with WorkFolder(outputs.glossary) as work:
        yield parquet_path(work.path)


def write_glossary(
    corpus: ParallelCorpus,
    aligners: Mapping[str, LinkSource],
    selection: Selection,
    outputs: Outputs,
    memory: int,
    threads: int,
) -> None:
    outputs.check([*corpus.files, *link_files(aligners)])
    corpus = checked_corpus(corpus, aligners, "protected")
    with _stages_folder(outputs) as folder:
        stage = scored_terms(folder, corpus, aligners, selection.min_count, memory, threads)
        counter = count()
        entries = (entry for entry, _ in zip(selection.entries(stage), counter, strict=False))
        with text_output(outputs.glossary) as file:
            if outputs.format == "tbx":
                lines = {entry[0].line for entry in selection.entries(stage)}
                write_tbx(entries, {pair.line: pair for pair in corpus if pair.line in lines}, file)
            else:
                write_tsv(entries, file)
        if outputs.inconsistent:
            english = map(rivals, translations_by_term(stage))
            with text_output(outputs.inconsistent) as file:
                write_rivals(file, en=english, ja=japanese_rivals(translations_by_term(stage)))
    terms = next(counter)
    log.info("Wrote %s terms to %s.", f"{terms:,}", outputs.glossary or "stdout")
    if not terms:
        log.warning(
            "The corpus may be too small. "
            "A term needs --min-count uses, and a score of --threshold."
        )
