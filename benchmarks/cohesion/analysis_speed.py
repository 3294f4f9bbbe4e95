"""Characters a second through `analyze_many`: the shipped analysers, beside another checkout with
its own model.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.shipped.models import ANALYZER, LARGE_ANALYZER

_TIMED = """
import json, sys, time
from taiyaku import CohesionAnalyzer
analyzer, texts = CohesionAnalyzer.load(sys.argv[1], "cpu"), json.load(sys.stdin)
list(analyzer.analyze_many(texts[:16]))
start = time.perf_counter()
list(analyzer.analyze_many(texts))
print(sum(map(len, texts)) / (time.perf_counter() - start))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "other", type=Path, help="a checkout of another version, whose dependencies are installed"
    )
    parser.add_argument(
        "model", type=Path, help="an analyser that it trained; its accuracy does not matter"
    )
    parser.add_argument("kwdlc")
    given = parser.parse_args()
    documents = KnpCorpus(given.kwdlc).splits(None)["val"][:192]
    texts = json.dumps(["".join(phrase.text for phrase in one.phrases) for one in documents])
    rates = []
    here = Path(__file__).parents[2]
    for checkout, model in (
        (given.other, given.model.resolve()),
        (here, ANALYZER),
        (here, LARGE_ANALYZER),
    ):
        command = [sys.executable, "-c", _TIMED, model]
        env = {**os.environ, "PYTHONPATH": str(checkout.resolve())}
        rates.append(
            float(subprocess.check_output(command, cwd=checkout, env=env, input=texts, text=True))
        )
        print(f"{model}: {rates[-1]:,.0f}, {rates[-1] / rates[0]:.2f} times")


if __name__ == "__main__":
    main()
