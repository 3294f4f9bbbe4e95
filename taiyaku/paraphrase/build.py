"""From a parallel corpus to a dictionary, stage by stage."""

import logging
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import check_link_count
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase import link_stages
from taiyaku.paraphrase.dictionary import ENTRIES_FILE, KIND, publish
from taiyaku.paraphrase.engine import Engine, LocalEngine
from taiyaku.paraphrase.extraction import MosesExtraction
from taiyaku.paraphrase.phrase_table import write_pairs, write_table
from taiyaku.paraphrase.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.paraphrase.recipe import Recipe
from taiyaku.paraphrase.sentences import write_sentences
from taiyaku.paraphrase.spark import check_spark, spark_engine
from taiyaku.paraphrase.stages import Stage, Workspace
from taiyaku.paraphrase.stems import write_stems
from taiyaku.paraphrase.tight_extraction import TightExtraction
from taiyaku.paraphrase.word2phrase import write_phrases
from taiyaku.storage.atomic import claim, remove_drafts
from taiyaku.storage.manifest import check_folder_output

log = logging.getLogger(__name__)

_STAGES_FOLDER = "stages"


@dataclass(frozen=True)
class Resources:
    """What a build may use. None of it changes the dictionary."""

    memory: int
    threads: int
    engine: str = "duckdb"
    spark_master: str | None = None


def _neural_settings(recipe: Recipe) -> Any:
    from taiyaku.alignment.settings import AlignerSettings

    return AlignerSettings(**recipe.aligner("neural"))


def _check(corpus: ParallelCorpus, recipe: Recipe) -> dict[str, object]:
    """Find every fault that can be found before any work. Gives what identifies each source's links."""
    corpus.require_japanese()
    for source, path in recipe.links.items():
        if source not in recipe.sources:
            raise TaiyakuError(f"This recipe does not use --{source}-links. Choose another --recipe.")
        check_link_count(path, corpus)
    identities: dict[str, object] = {source: recipe.aligner(source) for source in recipe.sources}
    if "neural" in identities and "neural" not in recipe.links:
        identities["neural"] = _neural_settings(recipe).identity
    return identities


@dataclass(frozen=True)
class _Build:
    corpus: ParallelCorpus
    recipe: Recipe
    workspace: Workspace
    local: LocalEngine

    def sentences(self) -> Stage:
        limit = self.recipe.max_words
        build = partial(write_sentences, corpus=self.corpus, max_words=limit, threads=self.local.threads)
        return self.workspace.stage("sentences", [self.corpus.fingerprint, limit], build)

    def links(self, source: str, identity: object, sentences: Stage) -> Stage:
        # Only the statistical aligner sees the cleaned corpus, so the hours of the neural one outlast --max-words.
        recipe, inputs = self.recipe, [self.corpus.fingerprint, identity]
        if source in recipe.links:
            build = partial(link_stages.import_links, path=recipe.links[source])
        elif source == "neural":
            build = partial(link_stages.neural_links, corpus=self.corpus, settings=_neural_settings(recipe))
        else:
            build = partial(link_stages.statistical_links, threads=self.local.threads, **recipe.aligner(source))
            inputs[0] = sentences
        return self.workspace.stage(f"links-{source}", inputs, partial(build, sentences=sentences))

    def _table(self, name: str, inputs: list[Any], extraction: Callable, smoothing: int, engine: Engine) -> Stage:
        """`inputs` begin with the sentences."""
        extract = partial(write_pairs, sentences=inputs[0].folder, extraction=extraction, engine=engine)
        pairs = self.workspace.stage(f"pairs-{name}", inputs, extract)
        count = partial(write_table, pairs=pairs.folder, smoothing=smoothing, endings=name == "best", engine=engine)
        return self.workspace.stage(f"table-{name}", [pairs, smoothing], count)

    def paper_tables(self, sentences: Stage, links: dict[str, Stage], engine: Engine) -> list[Stage]:
        """One table for each source."""
        recipe, phrases, tables = self.recipe, None, []
        if recipe.word2phrase:
            find = partial(write_phrases, sentences=sentences.folder, thresholds=recipe.word2phrase, engine=self.local)
            phrases = self.workspace.stage("phrases", [sentences, recipe.word2phrase], find)
        for source in recipe.sources:
            folders = sentences.folder, links[source].folder, phrases.folder if phrases else None
            inputs = [sentences, links[source], phrases, recipe.longest]
            tables.append(self._table(source, inputs, partial(MosesExtraction, *folders, recipe.longest), 0, engine))
        return tables

    def pooled_tables(self, sentences: Stage, links: dict[str, Stage], engine: Engine) -> list[Stage]:
        """One table, with the counts of every source."""
        refinements, english, sources = (
            self.recipe.refinements,
            sentences,
            [links[name] for name in self.recipe.sources],
        )
        if refinements.stems:
            english = self.workspace.stage("stems", [sentences], partial(write_stems, sentences=sentences.folder))
        settings = self.recipe.longest, refinements.drop_fragments
        folders = sentences.folder, english.folder, [stage.folder for stage in sources]
        inputs, smoothing = [sentences, english, *sources, settings], refinements.smoothing
        return [self._table("best", inputs, partial(TightExtraction, *folders, *settings), smoothing, engine)]

    def paraphrases(self, sentences: Stage, links: dict[str, Stage], engine: Engine, count_pairs: bool) -> Stage:
        recipe, best = self.recipe, self.recipe.name == "best"
        tables = (self.pooled_tables if best else self.paper_tables)(sentences, links, engine)
        grammar: dict[str, Any] = {
            "other_ending": recipe.refinements.other_ending if best else 1.0,
            "drop_relatives": best and recipe.refinements.drop_relatives,
        }
        shared = {"tables": [table.folder for table in tables], "engine": engine, **grammar}
        if count_pairs:
            self.workspace.stage("all-pairs", [*tables, grammar], partial(count_all_pairs, **shared))
        pivot = partial(write_paraphrases, top=recipe.top, **shared)
        return self.workspace.stage("paraphrases", [*tables, grammar, recipe.top], pivot)


def build_dictionary(
    corpus: ParallelCorpus, output: Path, recipe: Recipe, resources: Resources, count_pairs: bool = False
) -> None:
    """An earlier dictionary in `output` stays usable until the new one replaces it."""
    check_folder_output(output, KIND, _STAGES_FOLDER)
    if resources.engine == "spark":
        check_spark()
    identities = _check(corpus, recipe)
    source = {"name": corpus.path.name, "lines": corpus.size, "fingerprint": corpus.fingerprint}
    workspace = Workspace(output / _STAGES_FOLDER)
    build = _Build(
        corpus, recipe, workspace, LocalEngine(workspace.folder / ".spill", resources.memory, resources.threads)
    )
    with ExitStack() as stack:
        stack.callback(claim(workspace.folder).release)
        remove_drafts(output)
        sentences = build.sentences()
        # Files first: a link that is out of range then stops the build before any aligner runs.
        order = sorted(identities, key=lambda name: name not in recipe.links)
        links = {name: build.links(name, identities[name], sentences) for name in order}
        engine: Engine = build.local
        if resources.engine == "spark":
            engine = stack.enter_context(spark_engine(resources.spark_master, resources.memory, resources.threads))
        paraphrases = build.paraphrases(sentences, links, engine, count_pairs)
        records = {"corpus": source | asdict(corpus.options), "stages": workspace.records}
        publish(output, partial(shutil.copyfile, paraphrases.folder / ENTRIES_FILE), recipe.record(), **records)
    log.info("The dictionary is in %s, with %s phrases.", output, f"{paraphrases.counts['phrases']:,}")
