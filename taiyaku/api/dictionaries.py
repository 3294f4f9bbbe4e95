"""Jobs that build, adapt, export and evaluate a paraphrase dictionary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Unpack

from pydantic import Field

from taiyaku.api.links import Method, Model, Symmetrization
from taiyaku.api.options import (
    Count,
    File,
    Files,
    Reading,
    Score,
    checked,
    path_of,
    paths_of,
    refuse_unused,
)
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.text import AUTO
from taiyaku.paraphrase.dictionary import domain, export
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.evaluation import ratings, recall
from taiyaku.shipped.models import DICTIONARY, LABSE
from taiyaku.workers import available_cores


@checked
def build_dictionary(
    corpus: Files,
    output: File,
    *,
    recipe: Literal["best", "paper", "statistical", "neural"] = "best",
    neural: bool = True,
    statistical_links: File | None = None,
    statistical_model: Model | None = None,
    symmetrize: Symmetrization | None = None,
    neural_links: File | None = None,
    encoder: File | None = None,
    method: Method | None = None,
    word_list: Files | None = None,
    min_pair_score: Score | None = None,
    max_words: Count = 100,
    keep_repeats: bool = False,
    max_phrase_words: Annotated[int, Field(ge=1, le=20)] | None = None,
    word2phrase: Sequence[float] | None = None,
    no_word2phrase: bool = False,
    top: Count = 20,
    count_all_pairs: bool = False,
    engine: Literal["duckdb", "spark"] = "duckdb",
    spark_master: str | None = None,
    memory: str = "4GB",
    threads: Count | None = None,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> ParaphraseDictionary:
    """Build a dictionary from a parallel corpus. Run again, it skips the unchanged stages.

    Args:
        output: The dictionary's folder.
        recipe: The recipe paper is the product of statistical and neural.
        statistical_links: Links to use instead of training a model.
        statistical_model: By default ibm2 for the paper recipe, and else hmm.
        symmetrize: By default as for align-statistical.
        encoder: The neural aligner. By default it is taiyaku:fast-aligner for best, and else mBERT.
        method: By default the learned decoder for best, and else pmi.
        word_list: A table of Japanese words and their glosses, as further evidence. It may be given
            several times.
        min_pair_score: Drop the pairs that score-pairs rates lower, such as 0.5. It is slow.
        max_words: Drop the pairs with a longer side.
        keep_repeats: Count a sentence pair as often as it occurs, as the paper's recipes do, and
            not once.
        max_phrase_words: The longest phrase. By default it is 5 for best, and else 7.
        word2phrase: The threshold of each pass, by default 200 100 50 25. The recipe best has no
            such step.
        no_word2phrase: Keep every phrase of several words.
        top: The most paraphrases of a phrase.
        count_all_pairs: Also count the pairs that the top leaves out. It is slow.
        engine: What extracts, counts and pivots.
        spark_master: Such as spark://HOST:7077 or yarn. By default it is this machine.
    """
    from taiyaku.api.link_sources import neural_source, statistical_source
    from taiyaku.paraphrase.pivoting.pipeline import Resources, write_dictionary
    from taiyaku.paraphrase.pivoting.recipe import RECIPES, PaperMethod
    from taiyaku.phrases.glosses import WordList
    from taiyaku.phrases.stages.memory import parse_memory

    named = RECIPES[recipe]
    if recipe == "best":
        refuse_unused("in the recipe best", word2phrase=word2phrase, no_word2phrase=no_word2phrase)
        # A named method compares an untouched encoder's vectors, at which LaBSE is the stronger.
        if method and neural and not neural_links:
            encoder = encoder or LABSE
    else:
        refuse_unused("but in --recipe best", no_neural=not neural, word_list=word_list)
        if no_word2phrase:
            refuse_unused("beside --no-word2phrase", word2phrase=word2phrase)
        if word2phrase or no_word2phrase:
            named = replace(named, method=PaperMethod(tuple(word2phrase or ())))
    if engine != "spark":
        refuse_unused("without --engine spark", spark_master=spark_master)
    default_neural = named.aligners.get("neural") if neural else None
    # The scores of pairs need a device too.
    only_scores_pairs = min_pair_score is not None and (neural_links or not default_neural)
    hardware = (None, 1) if only_scores_pairs else (device, devices)
    aligners = statistical_source(
        named.aligners.get("statistical"), statistical_links, statistical_model, symmetrize
    )
    aligners |= neural_source(default_neural, neural_links, encoder, method, *hardware)
    chosen = replace(
        named,
        aligners=aligners,
        max_words=max_words,
        max_length=max_phrase_words or named.max_length,
        top=top,
        min_pair_score=min_pair_score,
        keep_repeats=keep_repeats or named.keep_repeats,
        word_lists=list(map(WordList, paths_of(word_list))) if word_list else None,
    )
    threads = threads or available_cores()
    resources = Resources(parse_memory(memory), threads, engine, spark_master, device, devices)
    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    write_dictionary(pairs, path_of(output), chosen, resources, count_all_pairs)
    return ParaphraseDictionary.open(path_of(output))


@checked
def adapt_dictionary(
    dictionary: File, text: File, output: File, *, encoding: str = AUTO
) -> ParaphraseDictionary:
    """Rerank a dictionary for the domain of a Japanese text.

    Args:
        text: A .txt or .ja file of Japanese lines, or a parallel corpus.
        output: The new dictionary's folder.
    """
    domain.adapt_dictionary(path_of(dictionary), str(text), ReadOptions(encoding), path_of(output))
    return ParaphraseDictionary.open(path_of(output))


@checked
def export_dictionary(
    dictionary: File = DICTIONARY,
    output: File | None = None,
    *,
    format: Literal["parquet", "tsv", "ehimer", "ppdb", "solr", "elasticsearch", "sudachi"],
    top: Count | None = None,
    min_score: float = 0.0,
    cautious: bool = False,
    examples: bool = False,
) -> None:
    """Write a dictionary in another tool's format.

    Args:
        format: docs/paraphrases.md explains each.
        top: The most paraphrases of a phrase. By default all are written.
        min_score: The lowest score.
        cautious: Write only the pairs that a search engine can use unread.
        examples: Put sentences of the corpus in a Parquet export.
    """
    if format != "parquet":
        refuse_unused("but with --format parquet", examples=examples)
    export.export_dictionary(
        path_of(dictionary), format, path_of(output), top, min_score, cautious, examples
    )


@checked
def import_dictionary(
    file: File,
    output: File,
    *,
    top: Count = 20,
    memory: str = "4GB",
    threads: Count | None = None,
    encoding: str = AUTO,
) -> ParaphraseDictionary:
    """Make a dictionary from a file of EhiMerPPDB or PPDB:Japanese.

    Args:
        file: Lines of `phrase ||| paraphrase ||| probability`, in any order. It may be compressed.
        output: The dictionary's folder.
        top: The most paraphrases of a phrase.
    """
    from taiyaku.paraphrase.dictionary.importing import import_file
    from taiyaku.phrases.stages.memory import parse_memory

    threads = threads or available_cores()
    import_file(path_of(file), path_of(output), top, parse_memory(memory), threads, encoding)
    return ParaphraseDictionary.open(path_of(output))


@checked
def score_dictionary(dictionary: File, references: File, *, encoding: str = AUTO) -> dict[str, Any]:
    """Give recall@10 and MRR against references, overall and by domain."""
    rows = recall.read_references(path_of(references), encoding)
    return recall.score_dictionary(ParaphraseDictionary.open(path_of(dictionary)), rows)


@checked
def sample_ratings(
    dictionaries: Files,
    output: File,
    *,
    references: File,
    queries: Count = 100,
    seed: int = 0,
    encoding: str = AUTO,
) -> None:
    """Write a blind, shuffled rating sheet for one or more dictionaries, and its key.

    Args:
        dictionaries: Their folders.
        output: The sheet, as CSV.
        queries: How many are drawn from the references.
        seed: It chooses them, and their order.
    """
    rows = recall.read_references(path_of(references), encoding)
    ratings.write_sheet(paths_of(dictionaries), rows, path_of(output), queries, seed)


@checked
def score_ratings(sheets: Files, *, key: File, encoding: str = AUTO) -> dict[str, Any]:
    """Give precision by majority, F and weighted kappa from filled rating sheets.

    Args:
        sheets: One filled copy for each rater.
        key: The .key.json that was written with the sheet.
    """
    return ratings.score_ratings(paths_of(sheets), path_of(key), encoding)
