"""F of analysers on KNP corpora, as `analyze` runs them.

Each later model is also set against the first.
"""

import argparse
from collections import defaultdict

import numpy as np

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents
from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.experiments.statistics import paired_interval
from taiyaku.language.documents import CASES, Answer, Relations


def by_labelled_mention(analysis: Analysis) -> Relations:
    """The answers, with each right one moved to the mention that the corpus labels, which decides
    its kind.
    """
    gold = analysis.document.relations
    answers = analysis.relations()
    for key in answers.keys() & gold.keys():
        (given, *_) = answers[key].labelled
        (labelled, accepted) = gold[key]
        if key[1] in CASES and labelled and given in accepted and given not in labelled:
            answers[key] = Answer(labelled[:1], labelled[:1])
    return answers


def recall_by_distance(analyses: list[Analysis]) -> str:
    """Of the arguments that are labelled in an earlier sentence, by how many sentences back that
    is.
    """
    found = defaultdict(list)
    for analysis in analyses:
        phrases = analysis.document.phrases
        roles = find_roles(analysis.document)
        for (index, case), (labelled, accepted) in analysis.document.relations.items():
            if case in CASES and roles[index].verbal and labelled and labelled[0] >= 0:
                distance = phrases[index].sentence - phrases[labelled[0]].sentence
                least = max((step for step in (1, 2, 4, 8) if step <= distance), default=0)
                found[least].append(analysis.choices[index, case].referent in accepted)
    return ", ".join(
        f"from {step}: {np.mean(own):.1%} of {len(own)}"
        for step, own in sorted(found.items())
        if step
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--models", nargs="+", default=["taiyaku:analyzer"])
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--floats", action="store_true", help="without 8-bit integers")
    parser.add_argument(
        "--labelled-mention",
        action="store_true",
        help="count a right answer as the corpus labels it",
    )
    given = parser.parse_args()
    first = {}
    corpora = {
        corpus.name: corpus.splits(None)[given.split] for corpus in map(KnpCorpus, given.corpora)
    }
    answers = by_labelled_mention if given.labelled_mention else Analysis.relations
    for model in given.models:
        analyzer = CohesionAnalyzer.load(model, int8=False if given.floats else None)
        for name, documents in corpora.items():
            analyses = analyze_documents(analyzer, documents)
            counts = [count_document(one.document, answers(one)) for one in analyses]
            scores = summarize(np.sum(counts, 0))
            shown = {kind: scores["zero"][kind] for kind in ("intra", "inter", "exophora")}
            shown = {task: parts["all"] for task, parts in scores.items()} | shown
            print(
                model,
                name,
                ", ".join(f"{task} {100 * score.f1:.1f}" for task, score in shown.items()),
                flush=True,
            )
            print("  recall by distance,", recall_by_distance(analyses))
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
