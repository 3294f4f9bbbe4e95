"""Build, search and evaluate a Japanese paraphrase dictionary."""

import argparse
from dataclasses import asdict
from pathlib import Path

from taiyaku.commands.arguments import Parser, positive, print_json, read_options
from taiyaku.paraphrase.dictionary import ParaphraseDictionary
from taiyaku.paraphrase.ratings import score_ratings, write_sheet
from taiyaku.paraphrase.recall import read_references, score_dictionary


def _phrase_length(text: str) -> int:
    if positive(text) > 20:
        raise argparse.ArgumentTypeError("a phrase has at most 20 words")
    return int(text)


def build(parser: Parser, arguments: list[str]) -> None:
    """Build a dictionary from a parallel corpus. Run again, it skips the stages that have not changed."""
    from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS
    from taiyaku.alignment.statistical.training import SCHEDULES
    from taiyaku.corpora.parallel import ParallelCorpus
    from taiyaku.paraphrase.build import RECIPES, Recipe, build_dictionary
    from taiyaku.paraphrase.stages import parse_memory

    parser.add_corpus()
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DICT", help="the dictionary's folder")
    add(
        "--recipe",
        choices=RECIPES,
        default="paper",
        help="paper, the default, is the product of the other two",
    )
    add(
        "--statistical-links",
        type=Path,
        metavar="FILE",
        help="Pharaoh links to use instead of training a model",
    )
    add("--statistical-model", choices=SCHEDULES, help="default: ibm2 for the paper recipe, else hmm")
    add("--symmetrize", choices=SYMMETRIZATIONS, help="default: as for align-statistical")
    add("--neural-links", type=Path, metavar="FILE", help="Pharaoh links to use instead of running an encoder")
    add(
        "--encoder",
        default="google-bert/bert-base-multilingual-cased",
        help="the neural aligner's (default: mBERT)",
    )
    add("--method", choices=("argmax", "itermax", "match", "pmi"), default="pmi", help="the neural aligner's")
    add("--max-words", type=positive, default=100, help="drop pairs with a longer side (default: 100)")
    add("--max-phrase-words", type=_phrase_length, default=7, help="the longest phrase (default: 7)")
    filtering = parser.add_mutually_exclusive_group()
    filtering.add_argument(
        "--word2phrase",
        type=float,
        nargs="+",
        metavar="THRESHOLD",
        default=(200.0, 100.0, 50.0, 25.0),
        help="the threshold of each pass (default: 200 100 50 25)",
    )
    filtering.add_argument("--no-word2phrase", action="store_true", help="keep every multi-word phrase")
    add("--top", type=positive, default=20, help="paraphrases kept for each phrase (default: 20)")
    add("--count-all-pairs", action="store_true", help="also count the pairs that the top leaves out; slow")
    add("--engine", choices=("duckdb",), default="duckdb", help="what counts and joins")
    add("--memory", default="4GB", help="the limit for counting and joins (default: 4GB)")
    given = parser.parse_args(arguments)
    links = {"statistical": given.statistical_links, "neural": given.neural_links}
    recipe = Recipe(
        name=given.recipe,
        links={source: path for source, path in links.items() if path},
        statistical_model=given.statistical_model,
        symmetrization=given.symmetrize,
        encoder=given.encoder,
        method=given.method,
        max_words=given.max_words,
        max_length=given.max_phrase_words,
        word2phrase=() if given.no_word2phrase else tuple(given.word2phrase),
        top=given.top,
    )
    corpus = ParallelCorpus(given.corpus, read_options(given))
    build_dictionary(corpus, given.output, recipe, parse_memory(given.memory), given.threads, given.count_all_pairs)


def lookup(parser: Parser, arguments: list[str]) -> None:
    """Print a phrase's paraphrases, with their scores and English pivots."""
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("phrase")
    parser.add_argument("--top", type=positive, default=10, help="how many (default: 10)")
    parser.add_json()
    given = parser.parse_args(arguments)
    hits = ParaphraseDictionary.open(given.dictionary).lookup(given.phrase, given.top)
    if given.json:
        print_json([asdict(hit) for hit in hits])
        return
    for hit in hits:
        print(f"{hit.paraphrase}\t{hit.score:.4g}\t{', '.join(hit.pivots)}")


def score(parser: Parser, arguments: list[str]) -> None:
    """Give recall@10 and MRR against references, overall and by domain."""
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("references", type=Path, help="a table of query, paraphrase and, optionally, domain")
    parser.add_encoding()
    parser.add_json()
    given = parser.parse_args(arguments)
    scores = score_dictionary(
        ParaphraseDictionary.open(given.dictionary), read_references(given.references, given.encoding)
    )
    if given.json:
        print_json(scores)
        return
    for name, row in [("all", scores), *scores["by_domain"].items()]:
        print(f"recall@10 {row['recall_at_10']:.3f}  MRR {row['mrr']:.3f}  {row['references']:>7,} references  {name}")


def sample(parser: Parser, arguments: list[str]) -> None:
    """Write a blind, shuffled rating sheet for one or more dictionaries, and its key."""
    parser.add_argument("dictionaries", type=Path, nargs="+", metavar="DICT")
    parser.add_argument("--references", type=Path, required=True, help="gives the queries, and the recall for F")
    parser.add_argument("--output", type=Path, required=True, metavar="SHEET.csv")
    parser.add_argument("--queries", type=positive, default=100, help="how many (default: 100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_encoding()
    given = parser.parse_args(arguments)
    references = read_references(given.references, given.encoding)
    write_sheet(given.dictionaries, references, given.output, given.queries, given.seed)


def ratings(parser: Parser, arguments: list[str]) -> None:
    """Give precision by majority, F and weighted kappa from filled rating sheets."""
    parser.add_argument("sheets", type=Path, nargs="+", metavar="SHEET", help="one filled copy for each rater")
    parser.add_argument("--key", type=Path, required=True, help="the .key.json that sample wrote")
    parser.add_encoding()
    parser.add_json()
    given = parser.parse_args(arguments)
    scores = score_ratings(given.sheets, given.key, given.encoding)
    if given.json:
        print_json(scores)
        return
    for name, row in scores["dictionaries"].items():
        print(f"precision {row['precision']:.3f}  recall@10 {row['recall_at_10']:.3f}  F {row['f1']:.3f}  {name}")
    for row in scores["weighted_kappa"]:
        kappa = "undefined" if row["kappa"] is None else f"{row['kappa']:.3f}"
        print(f"weighted kappa {kappa}  {' and '.join(row['sheets'])}")


def run(command: str, arguments: list[str]) -> None:
    actions = {action.__name__: action for action in (build, lookup, score, sample, ratings)}
    parser = Parser(command, __doc__)
    choices = parser.add_subparsers(dest="action", required=True, parser_class=argparse.ArgumentParser)
    for name, action in actions.items():
        choices.add_parser(name, help=action.__doc__, add_help=False)
    name = parser.parse_args(arguments[:1]).action
    actions[name](Parser(f"{command} {name}", actions[name].__doc__), arguments[1:])
