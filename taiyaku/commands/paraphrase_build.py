"""Build a dictionary from a parallel corpus. Run again, it skips the stages that have not changed."""

import argparse
from pathlib import Path

from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS
from taiyaku.alignment.statistical.training import SCHEDULES
from taiyaku.commands.arguments import Parser, positive, read_options
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.build import Resources, build_dictionary
from taiyaku.paraphrase.recipe import PAPER_THRESHOLDS, RECIPES, Recipe
from taiyaku.paraphrase.stages import parse_memory


def _phrase_length(text: str) -> int:
    if positive(text) > 20:
        raise argparse.ArgumentTypeError("a phrase has at most 20 words")
    return int(text)


def _add_options(parser: Parser) -> None:
    parser.add_corpus()
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DICT", help="the dictionary's folder")
    add("--recipe", choices=RECIPES, default="best", help="default: best; paper is the product of the last two")
    add("--no-neural", action="store_true", help="for best: use the statistical aligner alone, which is quick")
    add("--statistical-links", type=Path, metavar="FILE", help="links to use instead of training a model")
    add("--statistical-model", choices=SCHEDULES, help="default: ibm2 for the paper recipe, else hmm")
    add("--symmetrize", choices=SYMMETRIZATIONS, help="default: as for align-statistical")
    add("--neural-links", type=Path, metavar="FILE", help="links to use instead of running an encoder")
    add("--encoder", help="the neural aligner's (default: LaBSE for best, else mBERT)")
    add(
        "--method",
        choices=("argmax", "itermax", "match", "pmi"),
        help="default: the learned decoder for best, else pmi",
    )
    add("--max-words", type=positive, default=100, help="drop pairs with a longer side (default: 100)")
    add("--max-phrase-words", type=_phrase_length, help="the longest phrase (default: 5 for best, else 7)")
    filtering = parser.add_mutually_exclusive_group()
    thresholds = "the threshold of each pass (default: 200 100 50 25); best has no word2phrase"
    filtering.add_argument("--word2phrase", type=float, nargs="+", metavar="THRESHOLD", help=thresholds)
    filtering.add_argument("--no-word2phrase", action="store_true", help="keep every multi-word phrase")
    add("--top", type=positive, default=20, help="paraphrases kept for each phrase (default: 20)")
    add("--count-all-pairs", action="store_true", help="also count the pairs that the top leaves out; slow")
    add("--engine", choices=("duckdb", "spark"), default="duckdb", help="what extracts, counts and pivots")
    add("--spark-master", metavar="URL", help="such as spark://HOST:7077 or yarn (default: this machine)")
    add("--memory", default="4GB", help="the limit for counting and joins (default: 4GB)")


def run(parser: Parser, arguments: list[str]) -> None:
    _add_options(parser)
    given = parser.parse_args(arguments)
    if given.word2phrase if given.recipe == "best" else given.no_neural:
        parser.error("--no-neural is for --recipe best, and --word2phrase for the others")
    if given.spark_master and given.engine != "spark":
        parser.error("--spark-master needs --engine spark")
    links = {"statistical": given.statistical_links, "neural": given.neural_links}
    recipe = Recipe(
        name=given.recipe,
        links={source: path for source, path in links.items() if path},
        without="neural" if given.no_neural else None,
        statistical_model=given.statistical_model,
        symmetrization=given.symmetrize,
        encoder=given.encoder,
        method=given.method,
        max_words=given.max_words,
        max_length=given.max_phrase_words,
        word2phrase=() if given.no_word2phrase else tuple(given.word2phrase or PAPER_THRESHOLDS),
        top=given.top,
    )
    resources = Resources(parse_memory(given.memory), given.threads, given.engine, given.spark_master)
    corpus = ParallelCorpus(given.corpus, read_options(given))
    build_dictionary(corpus, given.output, recipe, resources, given.count_all_pairs)
