"""F of analysers on KNP corpora, as `analyze` runs them. Each later model is also set against the first."""

import argparse

import numpy as np

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.experiments.statistics import paired_interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--models", nargs="+", default=["taiyaku:analyzer"])
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--floats", action="store_true", help="without 8-bit integers")
    given, first = parser.parse_args(), {}
    corpora = {corpus.name: corpus.splits(None)[given.split] for corpus in map(KnpCorpus, given.corpora)}
    for model in given.models:
        analyzer = CohesionAnalyzer.load(model, int8=False if given.floats else None)
        for name, documents in corpora.items():
            counts = [count_document(one.document, one.relations()) for one in analyze_documents(analyzer, documents)]
            scores = summarize(np.sum(counts, 0))
            shown = {kind: scores["zero"][kind] for kind in ("intra", "inter", "exophora")}
            shown = {task: parts["all"] for task, parts in scores.items()} | shown
            print(model, name, ", ".join(f"{task} {100 * score.f1:.1f}" for task, score in shown.items()), flush=True)
            zero = (summarize(own)["zero"]["all"] for own in counts)
            own = np.array([[(score.right, score.predicted, score.gold) for score in zero]])
            if first.setdefault(name, own) is not own:
                print(
                    "  95% interval of the difference in zero: {:+.1%} to {:+.1%}".format(
                        *paired_interval(own, first[name])
                    )
                )


if __name__ == "__main__":
    main()
