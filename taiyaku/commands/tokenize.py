"""Write a parallel corpus as `ja ||| en` lines, tokenised with MeCab (IPADIC) and Moses."""

from pathlib import Path

from taiyaku.commands.arguments import Parser, read_options
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.tokenized import write_tokenized


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_corpus()
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--lowercase", action="store_true", help="write every word in lower case")
    given = parser.parse_args(arguments)
    write_tokenized(ParallelCorpus(given.corpus, read_options(given)), given.output, given.lowercase, given.threads)
