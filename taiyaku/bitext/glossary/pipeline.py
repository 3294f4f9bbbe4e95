"""From a parallel corpus to the scored translations of its terms, stage by stage."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from taiyaku.bitext.glossary.ranking import write_scored, write_translations
from taiyaku.bitext.glossary.sightings import write_sightings
from taiyaku.bitext.glossary.written import write_written
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.phrases.english_lemmas import write_english_lemmas
from taiyaku.phrases.stages.aligners import LinkSource
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.phrases.stages.linking import link_sentences
from taiyaku.phrases.stages.workspace import Stage, Workspace
from taiyaku.shipped.linear import LinearModel
from taiyaku.workers import OneMachine

_MAX_WORDS = 100


def word_stages(
    workspace: Workspace,
    corpus: ParallelCorpus,
    aligners: Mapping[str, LinkSource],
    memory: int,
    threads: int,
) -> tuple[Stage, Stage, Stage, list[Stage]]:
    """The sentences, their words as written, the English lemmas and the links.

    A dictionary has all but the second.
    """
    machine = OneMachine(threads)
    sentences, links = link_sentences(workspace, corpus, aligners, _MAX_WORDS, memory, machine)
    written = workspace.stage("written", write_written, corpus, sentences)
    lemmas = workspace.stage("lemmas", write_english_lemmas, sentences)
    return sentences, written, lemmas, list(links.values())


def scored_terms(
    folder: Path,
    corpus: ParallelCorpus,
    aligners: Mapping[str, LinkSource],
    least_uses: int,
    memory: int,
    threads: int,
) -> Path:
    """Run the stages that `folder` lacks, and give the last."""
    workspace = Workspace(folder)
    words = word_stages(workspace, corpus, aligners, memory, threads)
    stage = partial(workspace.stage, engine=DuckDBEngine(folder / ".spill", memory, threads))
    sightings = stage(
        "sightings", write_sightings, *words, LinearModel.shipped("bitext/term_spans")
    )
    translations = stage("translations", write_translations, sightings, least_uses)
    ranking = LinearModel.shipped("bitext/term_ranking")
    return stage("terms", write_scored, translations, ranking, corpus.size).folder
