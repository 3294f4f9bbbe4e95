"""`paraphrase build` on a corpus of `stand_in`, repeats and all, stage by stage.

Run it again to go on after a kill.
"""

import argparse
from pathlib import Path

from benchmarks.paraphrase.dictionary_scale import build_by_stage, time_lookups


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options are passed to the build."
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("dictionary", type=Path)
    given, options = parser.parse_known_args()
    build_by_stage(given.corpus, given.dictionary, "--no-neural", "--keep-repeats", *options)
    time_lookups(given.dictionary)


if __name__ == "__main__":
    main()
