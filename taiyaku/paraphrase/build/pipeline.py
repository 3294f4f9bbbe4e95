"""From a parallel corpus to a dictionary, stage by stage."""

import logging
import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import match_tokenizer
from taiyaku.paraphrase.build.aligners import LinkFile
from taiyaku.paraphrase.build.duckdb_engine import DuckDBEngine
from taiyaku.paraphrase.build.evidence import write_evidence
from taiyaku.paraphrase.build.memory import memory_notice
from taiyaku.paraphrase.build.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.paraphrase.build.ranking import write_ranked
from taiyaku.paraphrase.build.recipe import PaperMethod, Recipe
from taiyaku.paraphrase.build.spark_engine import check_spark, spark_engine
from taiyaku.paraphrase.build.workspace import Stage, Workspace
from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE
from taiyaku.paraphrase.dictionary.folder import STAGES_FOLDER, check_dictionary_output, dictionary_path, publish
from taiyaku.paraphrase.dictionary.reranker import Reranker
from taiyaku.phrases.engine import Engine
from taiyaku.phrases.english_lemmas import write_english_lemmas
from taiyaku.phrases.extraction import write_moses_pairs
from taiyaku.phrases.headwords import write_headwords
from taiyaku.phrases.sentences import write_sentences
from taiyaku.phrases.table import write_headword_table, write_table
from taiyaku.phrases.tight_extraction import write_tight_pairs
from taiyaku.phrases.word2phrase import write_phrases
from taiyaku.storage.atomic import claim, remove_drafts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resources:
    """What a build may use. None of it changes the dictionary."""

    memory: int
    threads: int
    engine: str = "duckdb"
    spark_master: str | None = None


def run_stages(
    corpus: ParallelCorpus, recipe: Recipe, workspace: Workspace, resources: Resources, count_pairs: bool
) -> Stage:
    """Every stage in order, each with what it is made from. The last one holds the dictionary's entries."""
    stage, method, longest = workspace.stage, recipe.method, recipe.max_length
    local = DuckDBEngine(workspace.folder / ".spill", resources.memory, resources.threads)

    sentences = stage("sentences", write_sentences, corpus, recipe.max_words, threads=resources.threads)
    # Files first: a link that is out of range then stops the build before any aligner runs.
    names = sorted(recipe.aligners, key=lambda name: not isinstance(recipe.aligners[name], LinkFile))
    links = {name: _link_stage(name, recipe, corpus, sentences, workspace, resources.threads) for name in names}

    with _engine(resources, local) as engine:
        if isinstance(method, PaperMethod):
            phrases, tables = None, []
            if method.word2phrase:
                phrases = stage("phrases", write_phrases, sentences, method.word2phrase, database=local.database)
            for name in recipe.aligners:
                pairs = stage(
                    f"pairs-{name}", write_moses_pairs, sentences, links[name], phrases, longest, engine=engine
                )
                tables.append(stage(f"table-{name}", write_table, pairs, engine=engine))
            if count_pairs:
                stage("all-pairs", count_all_pairs, tables, engine=engine)
            return stage("paraphrases", write_paraphrases, tables, recipe.top, engine=engine)

        lemmas = stage("lemmas", write_english_lemmas, sentences)
        all_links = [links[name] for name in recipe.aligners]
        pairs = stage("pairs-best", write_tight_pairs, sentences, lemmas, all_links, longest, engine=engine)
        headwords = stage("headwords", write_headwords, pairs, engine=engine)
        table = stage("table-best", write_headword_table, pairs, headwords, method.smoothing, engine=engine)
        if count_pairs:
            stage("all-pairs", count_all_pairs, [table], engine=engine)
        evidence = stage("evidence", write_evidence, pairs, headwords, table, engine=engine)
        ranking = method, Reranker.shipped(), recipe.top
        return stage("paraphrases", write_ranked, corpus, pairs, headwords, table, evidence, *ranking, engine=engine)


def _link_stage(
    name: str, recipe: Recipe, corpus: ParallelCorpus, sentences: Stage, workspace: Workspace, threads: int
) -> Stage:
    aligner = recipe.aligners[name]
    inputs = aligner.inputs(corpus, sentences)
    return workspace.keyed_stage(f"links-{name}", inputs, lambda to: aligner.write(to, corpus, sentences, threads))


def _engine(resources: Resources, local: DuckDBEngine) -> AbstractContextManager[Engine]:
    if resources.engine == "spark":
        return spark_engine(resources.spark_master, resources.memory, resources.threads)
    return nullcontext(local)


def _with_tokenizer(corpus: ParallelCorpus, recipe: Recipe) -> ParallelCorpus:
    """A file of links counts the words that it was made from, whichever the recipe would take."""
    files = [aligner.path for aligner in recipe.aligners.values() if isinstance(aligner, LinkFile)]
    for path in files:
        corpus = match_tokenizer(corpus, path)
    return corpus if files or corpus.options.tokenizer else corpus.with_tokenizer(recipe.tokenizer)


def build_dictionary(
    corpus: ParallelCorpus, output: Path, recipe: Recipe, resources: Resources, count_pairs: bool = False
) -> None:
    """An earlier dictionary in `output` stays usable until the new one replaces it."""
    output = dictionary_path(output)
    workspace = Workspace(output / STAGES_FOLDER)
    check_dictionary_output(output)
    workspace.check()
    if resources.engine == "spark":
        check_spark()
    corpus.require_japanese()
    for aligner in recipe.aligners.values():
        aligner.check(corpus)
    corpus = _with_tokenizer(corpus, recipe)
    source = {"name": corpus.path.name, "lines": corpus.size, "fingerprint": corpus.fingerprint}
    needs = {name: aligner.gigabytes(corpus) for name, aligner in recipe.aligners.items()}
    log.info("%s", memory_notice(resources.memory, needs))
    lock = claim(workspace.folder)
    try:
        remove_drafts(output)
        last = run_stages(corpus, recipe, workspace, resources, count_pairs)
        records = {"corpus": source | asdict(corpus.options), "stages": workspace.records}
        publish(output, lambda path: shutil.copyfile(last.folder / ENTRIES_FILE, path), recipe.record(), **records)
    finally:
        lock.release()
    log.info("The dictionary is in %s, with %s phrases.", output, f"{last.counts['phrases']:,}")
