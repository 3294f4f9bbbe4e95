"""From a parallel corpus to a dictionary, stage by stage."""

import logging
import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.dictionary.folder import STAGES_FOLDER, check_dictionary_output, publish
from taiyaku.paraphrase.pivoting.evidence import Sources, write_evidence
from taiyaku.paraphrase.pivoting.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.paraphrase.pivoting.ranking import write_ranked
from taiyaku.paraphrase.pivoting.recipe import PaperMethod, Recipe
from taiyaku.paraphrase.pivoting.spark_engine import SparkEngine, check_spark, spark_engine
from taiyaku.phrases.engine import Engine, parquet_path
from taiyaku.phrases.english_lemmas import write_english_lemmas
from taiyaku.phrases.extraction import write_moses_pairs
from taiyaku.phrases.headwords import write_headwords
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.phrases.stages.linking import checked_corpus, link_sentences
from taiyaku.phrases.stages.workspace import Stage, Workspace
from taiyaku.phrases.table import write_headword_table, write_table
from taiyaku.phrases.tight_extraction import write_tight_pairs
from taiyaku.phrases.word2phrase import write_phrases
from taiyaku.phrases.word_list import write_glosses, write_with_glosses
from taiyaku.storage.atomic import holding, remove_drafts
from taiyaku.workers import OneMachine

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resources:
    """What a build may use.

    Only a `memory` that is too small for the whole statistical model changes the result.
    """

    memory: int
    threads: int
    engine: str = "duckdb"
    spark_master: str | None = None
    device: str | None = None
    devices: int = 1


def run_stages(
    corpus: ParallelCorpus,
    recipe: Recipe,
    workspace: Workspace,
    resources: Resources,
    count_pairs: bool,
) -> Stage:
    """Every stage in order, each with what it is made from.

    The last one holds the dictionary's entries.
    """
    stage = workspace.stage
    method = recipe.method
    longest = recipe.max_length
    local = DuckDBEngine(workspace.folder / ".spill", resources.memory, resources.threads)

    glosses = (
        stage("glosses", write_glosses, list(recipe.word_lists), longest)
        if recipe.word_lists
        else None
    )

    passing = None
    if recipe.min_pair_score is not None:
        from taiyaku.bitext.quality.threshold import passing_records

        passing = passing_records(
            corpus, recipe.min_pair_score, device=resources.device, devices=resources.devices
        )

    with _engine(resources, local) as engine:
        cluster = engine if isinstance(engine, SparkEngine) else OneMachine(resources.threads)
        sentences, links = link_sentences(
            workspace,
            corpus,
            recipe.aligners,
            recipe.max_words,
            resources.memory,
            cluster,
            passing,
            recipe.keep_repeats,
        )
        if isinstance(method, PaperMethod):
            phrases = None
            tables = []
            if method.word2phrase:
                phrases = stage(
                    "phrases", write_phrases, sentences, method.word2phrase, database=local.database
                )
            for name in recipe.aligners:
                pairs = stage(
                    f"pairs-{name}",
                    write_moses_pairs,
                    sentences,
                    links[name],
                    phrases,
                    longest,
                    engine=engine,
                )
                tables.append(stage(f"table-{name}", write_table, pairs, engine=engine))
            if count_pairs:
                stage("all-pairs", count_all_pairs, tables, engine=engine)
            return stage("paraphrases", write_paraphrases, tables, recipe.top, engine=engine)

        lemmas = stage("lemmas", write_english_lemmas, sentences)
        extraction = [*links.values()], longest, method.suffixes
        pairs = stage(
            "pairs-best", write_tight_pairs, sentences, lemmas, *extraction, engine=engine
        )
        if glosses:
            pairs = stage("word-list", write_with_glosses, pairs, glosses)
        headwords = stage("headwords", write_headwords, pairs, engine=engine)
        table = stage(
            "table-best", write_headword_table, pairs, headwords, method.smoothing, engine=engine
        )
        if count_pairs:
            stage("all-pairs", count_all_pairs, [table], engine=engine)
        sources = Sources("neural" in links, glosses is not None)
        evidence = stage(
            "evidence", write_evidence, pairs, headwords, table, glosses, sources, engine=engine
        )
        ranking = method, recipe.top
        return stage(
            "paraphrases",
            write_ranked,
            corpus,
            pairs,
            headwords,
            table,
            evidence,
            *ranking,
            engine=engine,
        )


def _engine(resources: Resources, local: DuckDBEngine) -> AbstractContextManager[Engine]:
    if resources.engine == "spark":
        return spark_engine(
            resources.spark_master,
            local.spill.with_name(".tasks"),
            resources.memory,
            resources.threads,
        )
    return nullcontext(local)


def write_dictionary(
    corpus: ParallelCorpus,
    output: Path,
    recipe: Recipe,
    resources: Resources,
    count_pairs: bool = False,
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
    with holding(workspace.folder):
        remove_drafts(output)
        last = run_stages(corpus, recipe, workspace, resources, count_pairs)
        records = {"corpus": source | asdict(corpus.options), "stages": workspace.records}
        files = list(last.folder.glob("*.parquet"))
        publish(
            output,
            lambda made: [shutil.copy(file, made) for file in files],
            recipe.record(),
            **records,
        )
    log.info("The dictionary is in %s, with %s phrases.", output, f"{last.counts['phrases']:,}")
