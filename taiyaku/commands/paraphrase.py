"""Build, search, evaluate and export a Japanese paraphrase dictionary."""

import argparse
import logging
from pathlib import Path

from taiyaku.commands.arguments import Parser, positive, print_json, text
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.language.characters import without_controls
from taiyaku.paraphrase.dictionary.domain import adapt_dictionary
from taiyaku.paraphrase.dictionary.export import FORMATS, export_dictionary
from taiyaku.paraphrase.dictionary.lookup import CONTEXT_ENCODER, ParaphraseDictionary
from taiyaku.paraphrase.evaluation.ratings import score_ratings, write_sheet
from taiyaku.paraphrase.evaluation.recall import read_references, score_dictionary

log = logging.getLogger(__name__)


def build(parser: Parser, arguments: list[str]) -> None:
    """Build a dictionary from a parallel corpus. Run again, it skips the stages that have not changed."""
    from taiyaku.commands import paraphrase_build

    paraphrase_build.run(parser, arguments)


def adapt(parser: Parser, arguments: list[str]) -> None:
    """Rerank a dictionary for the domain of a Japanese text."""
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("text", help="a .txt or .ja file of Japanese lines, or a parallel corpus")
    parser.add_argument("--output", type=Path, required=True, metavar="DICT", help="the new dictionary's folder")
    parser.add_encoding()
    given = parser.parse_args(arguments)
    adapt_dictionary(given.dictionary, given.text, ReadOptions(given.encoding), given.output)


def export(parser: Parser, arguments: list[str]) -> None:
    """Write a dictionary in another tool's format."""
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("--format", choices=FORMATS, required=True, help="tsv is the layout of EhiMerPPDB")
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--top", type=positive, help="the most paraphrases of a phrase (default: all)")
    parser.add_argument("--min-score", type=float, default=0.0, help="the lowest score")
    parser.add_argument("--cautious", action="store_true", help="only pairs that a search engine can use unread")
    given = parser.parse_args(arguments)
    export_dictionary(given.dictionary, given.format, given.output, given.top, given.min_score, given.cautious)


def lookup(parser: Parser, arguments: list[str]) -> None:
    """Print a phrase's paraphrases, with their scores, English pivots and counts."""
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("phrase", type=text)
    parser.add_argument("--top", type=positive, default=10, help="how many (default: 10)")
    parser.add_argument(
        "--context", type=text, metavar="SENTENCE", help="rank by fit in this sentence, which holds the phrase"
    )
    parser.add_argument("--examples", action="store_true", help="also print a sentence pair that uses each")
    parser.add_argument("--encoder", default=CONTEXT_ENCODER, help="the masked language model for --context")
    parser.add_json()
    given = parser.parse_args(arguments)
    dictionary = ParaphraseDictionary.open(given.dictionary)
    hits = dictionary.lookup(given.phrase, given.top, context=given.context, encoder=given.encoder)
    if given.json:
        print_json([{name: getattr(hit, name) for name in dictionary.entries.schema.names[1:]} for hit in hits])
        return
    if not hits:
        log.info("%s has no paraphrase of %s.", given.dictionary, given.phrase)
    for hit in hits:
        cells = [hit.paraphrase, f"{hit.score:.4g}", ", ".join(hit.pivots)]
        if hit.count is not None:
            cells.append(f"seen {hit.count:,}" + (f", shared {hit.shared_count:,}" if hit.shared_count else ""))
        print(*cells, *["(spelling variant)"] * hit.variant, sep="\t")
        if given.examples and hit.example_ja:
            print(*(f"    {without_controls(str(side))}" for side in (hit.example_ja, hit.example_en)), sep="\n")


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
    print(f"signature: {scores['signature']}")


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
    actions = {action.__name__: action for action in (build, lookup, adapt, export, score, sample, ratings)}
    parser = Parser(command, __doc__)
    choices = parser.add_subparsers(dest="action", required=True, parser_class=argparse.ArgumentParser)
    for name, action in actions.items():
        choices.add_parser(name, help=action.__doc__, add_help=False)
    name = parser.parse_args(arguments[:1]).action
    actions[name](Parser(f"{command} {name}", actions[name].__doc__), arguments[1:])
