"""Train a statistical word aligner on a corpus, in both directions, and write its links."""

from pathlib import Path

from taiyaku.alignment.statistical.files import align_corpus
from taiyaku.alignment.statistical.model import StatisticalAligner
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS
from taiyaku.alignment.statistical.training import SCHEDULES
from taiyaku.commands.arguments import Parser, read_options
from taiyaku.corpora.parallel.corpus import ParallelCorpus


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_corpus()
    parser.add_argument("--output", type=Path, help="the file of links (default: stdout)")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", choices=SCHEDULES, help="the model to train (default: hmm)")
    choice.add_argument("--load-model", type=Path, metavar="DIR", help="apply a saved model; train nothing")
    parser.add_argument("--save-model", type=Path, metavar="DIR", help="keep the model in this folder")
    parser.add_argument(
        "--symmetrize",
        choices=SYMMETRIZATIONS,
        help="default: grow-diag-final-and for hmm, and the paper's grow-diag-final for ibm1 and ibm2",
    )
    given = parser.parse_args(arguments)
    model = StatisticalAligner.load(given.load_model) if given.load_model else given.model or "hmm"
    corpus = ParallelCorpus(given.corpus, read_options(given))
    align_corpus(corpus, given.output, model, given.symmetrize, given.save_model, given.threads)
