import random
import re

import pytest
import rhoknp
from cohesion_tools.evaluators.cohesion import CohesionEvaluator
from rhoknp.cohesion import ExophoraReferentType

from taiyaku import sample
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.language.documents import CASES, EXOPHORA

TASKS = ("zero", "case", "overt", "verbal", "nominal", "bridging", "coreference")


def imperfect(document, chance):
    """Answers that are mostly right, some by a coreferent mention, and else wrong or missing."""
    analysis = Analysis(document)
    for index, roles in enumerate(find_roles(document)):
        for relation in roles.relations:
            answer = document.relations.get((index, relation))
            sentence = document.phrases[index].sentence
            later = [
                n
                for n in range(index + 1, len(document.phrases))
                if document.phrases[n].sentence == sentence
            ]
            others = [*range(index), *(later if relation != "=" else ())]
            choices = answer.accepted if answer else [None]
            choices = choices if chance.random() < 0.85 else [*others, *EXOPHORA, None]
            analysis.choices[index, relation] = Choice(chance.choice(choices), 1.0)
    return analysis


def peer(mark):
    kinds = [ExophoraReferentType(name) for name in EXOPHORA.values()]
    peer = CohesionEvaluator(["pas", "bridging", "coreference"], kinds, CASES)
    peer.pas_evaluator.is_target_predicate = lambda predicate: mark(predicate.base_phrase.features)
    peer.bridging_evaluator.is_target_anaphor = lambda anaphor: (
        "体言" in anaphor.base_phrase.features
        and "非用言格解析" not in anaphor.base_phrase.features
    )
    peer.coreference_evaluator.is_target_mention = lambda mention: "体言" in mention.features
    return peer


def peer_scores(predicted, gold):
    """Those with verbal predicates, and those with nominal ones."""
    verbal = peer(lambda marks: "用言" in marks)
    nominal = peer(lambda marks: "非用言格解析" in marks and "用言" not in marks)
    nominal.tasks = nominal.tasks[:1]
    rows = []
    for texts in zip(predicted, gold, strict=True):
        # rhoknp keeps the entities of the last document that it parsed, so each gold one is parsed
        # just before use.
        documents = list(map(rhoknp.Document.from_knp, texts))
        rows.append([evaluator.run_single(*documents) for evaluator in (verbal, nominal)])
    return [sum(scores[1:], scores[0]).to_dict() for scores in zip(*rows, strict=True)]


def test_scores_equal_those_of_cohesion_tools(cli, unpacked, write):
    corpus = KnpCorpus(unpacked("kwdlc-with-feature"))
    chance = random.Random(0)
    test = corpus.split_ids([])["test"]
    paths = [path for path in corpus.files if path.stem in test]
    sources = [source for path in paths[::3] for source in KnpCorpus(path)]
    analyses = [imperfect(read_document(source), chance) for source in sources]
    predicted = list(map(to_knp, sources, analyses))
    gold = [source.path.read_text() for source in sources]
    with_one_more = write("gold.knp", "".join(gold) + paths[1].read_text())
    answers = write("predicted.knp", "".join(predicted))
    ours = cli("score-cohesion", with_one_more, answers, "--json").json
    verbal, nominal = peer_scores(predicted, gold)
    expected = {
        ("zero", "all"): verbal["pas"]["zero"],
        ("zero", "exophora"): verbal["pas"]["exophora"],
        ("case", "all"): verbal["pas"]["dep"],
        ("nominal", "all"): nominal["pas"]["dep_zero"],
        ("bridging", "all"): verbal["bridging"]["all"],
        ("coreference", "all"): verbal["coreference"]["all"],
        **{("zero", case): verbal[f"pas_{case}"]["zero"] for case in CASES},
    }
    for (task, part), score in expected.items():
        assert 0 < score.f1 < 0.95
        assert ours[task][part] == pytest.approx(score.f1, abs=0.002), (task, part)
        details = ours["details"][task][part]
        assert details["precision"] == pytest.approx(score.precision, abs=0.002), (task, part)
        assert details["recall"] == pytest.approx(score.recall, abs=0.002), (task, part)
    in_text = [ours["details"]["zero"][kind]["gold"] for kind in ("intra", "inter")]
    assert min(in_text) > 100
    assert sum(in_text) == verbal["pas"]["zero_endophora"].tp_fn
    assert (ours["documents"], ours["gold_documents"]) == (234, 235)
    # Training scores analyses directly, without writing them as KNP.
    direct = summarize(
        sum(count_document(analysis.document, analysis.relations()) for analysis in analyses)
    )
    assert {task: {part: score.f1 for part, score in direct[task].items()} for task in TASKS} == {
        t: ours[t] for t in TASKS
    }


def test_gold_scores_one_and_a_file_without_relations_zero(cli, unpacked, write):
    text = "".join(path.read_text() for path in sorted(unpacked("kwdlc").glob("knp/*/*.knp"))[:60])
    gold = write("gold.knp", text)
    bare = write("bare.knp", re.sub("<rel .*?/>", "", text))
    for predicted, score in ((gold, 1), (bare, 0)):
        scores = cli("score-cohesion", gold, predicted, "--json").json
        assert [scores[task]["all"] for task in TASKS] == [score] * len(TASKS)


def test_the_kinds_of_zero_anaphora_are_told_apart(cli, write):
    # The first document omits four exophora, and the second's 昨日読んだ two arguments of an
    # earlier sentence.
    gold = write("gold.knp", sample.KNP.read_text().split("# S-ID:sample03-1")[0])
    zero = cli("score-cohesion", gold, gold, "--json").json["details"]["zero"]
    assert [zero[kind]["gold"] for kind in ("intra", "inter", "exophora")] == [0, 2, 4]


def test_predictions_for_other_documents_or_phrases_are_refused(cli, write):
    text = sample.KNP.read_text()
    assert "lacks 1 of" in cli.error(
        "score-cohesion", sample.KNP, write("a.knp", text.replace("sample01", "other"))
    )
    shorter = write("b.knp", text[text.index("# S-ID:sample01-2") :])
    assert "has 6 base phrases" in cli.error("score-cohesion", sample.KNP, shorter)
