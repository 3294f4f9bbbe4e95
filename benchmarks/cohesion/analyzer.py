"""F of analysers on KNP corpora, as `analyze` runs them.

Beside a second model, the difference gets a 95% interval.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.cohesion.segmentation import Split
from benchmarks.measure import Row, report
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents
from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.experiments.statistics import paired_interval
from taiyaku.language.documents import CASES, Answer, Relations
from taiyaku.shipped.models import ANALYZER

STEPS = 1, 2, 4, 8


def by_labelled_mention(analysis: Analysis) -> Relations:
    """The answers, with each right one moved to the labelled mention, which decides its kind."""
    gold = analysis.document.relations
    answers = analysis.relations()
    for key in answers.keys() & gold.keys():
        referent = answers[key].labelled[0]
        labelled, accepted = gold[key]
        if key[1] in CASES and labelled and referent in accepted and referent not in labelled:
            answers[key] = Answer(labelled[:1], labelled[:1])
    return answers


def recall_by_distance(analyses: list[Analysis]) -> Row:
    """Of the arguments that are labelled in an earlier sentence, by the sentences between."""
    verdicts = defaultdict(list)
    for analysis in analyses:
        phrases = analysis.document.phrases
        roles = find_roles(analysis.document)
        for (index, case), (labelled, accepted) in analysis.document.relations.items():
            if case in CASES and roles[index].verbal and labelled and labelled[0] >= 0:
                distance = phrases[index].sentence - phrases[labelled[0]].sentence
                least = max((step for step in STEPS if step <= distance), default=0)
                verdicts[least].append(analysis.choices[index, case].referent in accepted)
    return {f"{step}+ back": f"{sum(verdicts[step])} of {len(verdicts[step])}" for step in STEPS}


def main(
    corpus: str,
    model: str = ANALYZER,
    beside: str | None = None,
    split: Split = "test",
    labelled_mention: bool = False,
) -> Iterator[Row]:
    """`labelled_mention` counts a right answer as the kind that the corpus labels."""
    documents = KnpCorpus(corpus).splits(None)[split]
    answers = by_labelled_mention if labelled_mention else Analysis.relations
    zero_counts = []
    for name in filter(None, (model, beside)):
        analyses = analyze_documents(CohesionAnalyzer.load(name), documents)
        counts = [count_document(analysis.document, answers(analysis)) for analysis in analyses]
        scores = summarize(np.sum(counts, 0))
        shown = {task: parts["all"] for task, parts in scores.items()} | scores["zero"]
        row: Row = {"Model": name} | {task: score.f1 for task, score in shown.items()}
        yield row | recall_by_distance(analyses)
        zero = (summarize(document)["zero"]["all"] for document in counts)
        zero_counts.append(np.array([[(one.right, one.predicted, one.gold) for one in zero]]))
    if beside:
        low, high = paired_interval(*zero_counts)
        yield {"The difference in zero, from": low, "To": high}


if __name__ == "__main__":
    report(main)
