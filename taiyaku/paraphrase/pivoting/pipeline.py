"""From a parallel corpus to a dictionary, stage by stage."""

import logging
import shutil
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.dictionary.folder import STAGES_FOLDER, check_dictionary_output, publish
from taiyaku.paraphrase.pivoting.evidence import write_evidence
from taiyaku.paraphrase.pivoting.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.paraphrase.pivoting.ranking import write_ranked
from taiyaku.paraphrase.pivoting.recipe import Recipe, WordMethod
from taiyaku.paraphrase.pivoting.spark_engine import check_spark, spark_engine
from taiyaku.phrases.engine import Engine, parquet_path
from taiyaku.phrases.english_lemmas import write_english_lemmas
from taiyaku.phrases.extraction import write_moses_pairs
from taiyaku.phrases.headwords import write_headwords
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.phrases.stages.linking import checked_corpus, link_sentences
from taiyaku.phrases.stages.workspace import Stage, Workspace
from taiyaku.phrases.table import write_table
from taiyaku.phrases.tight_extraction import write_tight_pairs
from taiyaku.phrases.word2phrase import write_phrases
from taiyaku.phrases.word_list import write_glosses, write_with_glosses
from taiyaku.storage.atomic import holding, remove_drafts
from taiyaku.workers import Cluster, OneMachine

log = logging.getLogger(__name__)


class Resources(NamedTuple):
    """What a build may use.

    Only a `memory` that is too small for the whole statistical model changes the result.
    """

    memory: int
    threads: int
    engine: str
    spark_master: str | None
    device: str | None
    devices: int


def _run_stages(
    corpus: ParallelCorpus,
    recipe: Recipe,
    workspace: Workspace,
    resources: Resources,
    count_pairs: bool,
    stack: ExitStack,
) -> Stage:
    """Every stage in order, each with what it is made from. The last one holds the entries."""
    memory, threads, engine_name, spark_master, device, devices = resources
    method = recipe.method
    longest = recipe.max_length
    glosses = passing = phrases = None
    if recipe.word_lists:
        glosses = workspace.stage("glosses", write_glosses, recipe.word_lists, longest)
    if recipe.min_pair_score is not None:
        from taiyaku.bitext.quality.threshold import passing_records

        passing = passing_records(corpus, recipe.min_pair_score, device=device, devices=devices)

    local = DuckDBEngine(workspace.folder / ".spill", memory, threads)
    engine: Engine = local
    cluster: Cluster = OneMachine(threads)
    if engine_name == "spark":
        spark = spark_engine(spark_master, workspace.folder / ".tasks", memory, threads)
        engine = cluster = stack.enter_context(spark)
    stage = partial(workspace.stage, engine=engine)
    sentences, links = link_sentences(
        workspace,
        corpus,
        recipe.aligners,
        recipe.max_words,
        memory,
        cluster,
        passing,
        recipe.keep_repeats,
    )

    if isinstance(method, WordMethod):
        lemmas = workspace.stage("lemmas", write_english_lemmas, sentences)
        linked = sentences, lemmas, list(links.values())
        pairs = stage("pairs-best", write_tight_pairs, *linked, longest, method.suffixes)
        if glosses:
            pairs = workspace.stage("word-list", write_with_glosses, pairs, glosses)
        headwords = stage("headwords", write_headwords, pairs)
        table = stage("table-best", write_table, pairs, headwords, method.smoothing)
        if count_pairs:
            stage("all-pairs", count_all_pairs, [table])
        counted = pairs, headwords, table
        evidence = stage("evidence", write_evidence, *counted, glosses, "neural" in links)
        return stage("paraphrases", write_ranked, corpus, *counted, evidence, method, recipe.top)

    if method.word2phrase:
        phrases = stage("phrases", write_phrases, sentences, method.word2phrase, engine=local)
    tables = []
    for name, aligned in links.items():
        pairs = stage(f"pairs-{name}", write_moses_pairs, sentences, aligned, phrases, longest)
        tables.append(stage(f"table-{name}", write_table, pairs, None, 0))
    if count_pairs:
        stage("all-pairs", count_all_pairs, tables)
    return stage("paraphrases", write_paraphrases, tables, recipe.top)


def write_dictionary(
    corpus: ParallelCorpus, output: Path, recipe: Recipe, resources: Resources, count_pairs: bool
) -> None:
    """An earlier dictionary in `output` stays usable until the new one replaces it."""
    output = parquet_path(output)
    workspace = Workspace(output / STAGES_FOLDER)
    check_dictionary_output(output)
    workspace.check()
    if resources.engine == "spark":
        check_spark()
    corpus = checked_corpus(corpus, recipe.aligners, recipe.tokenizer)
    source = {"name": corpus.path.name, "lines": corpus.size, "fingerprint": corpus.fingerprint}
    with holding(workspace.folder), ExitStack() as stack:
        remove_drafts(output)
        last = _run_stages(corpus, recipe, workspace, resources, count_pairs, stack)
        publish(
            output,
            lambda made: [shutil.copy(file, made) for file in last.folder.glob("*.parquet")],
            recipe.record(),
            corpus=source | asdict(corpus.options),
            stages=workspace.records,
        )
    log.info("The dictionary is in %s, with %s phrases.", output, f"{last.counts['phrases']:,}")
