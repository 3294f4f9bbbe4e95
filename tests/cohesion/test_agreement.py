import pytest

from taiyaku.cohesion.agreement import make_cases_agree
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.language.documents import AUTHOR, CASES, NULL, READER, SOMEONE
from taiyaku.language.segmentation import SegmentedText


def agreed(text, **likeliest):
    """The last base phrase's referents, given each case's probabilities.

    Base phrase 0 mentions the author.
    """
    document = SegmentedText.of(text).document
    analysis = Analysis(document)
    predicate = len(document.phrases) - 1
    for case in CASES:
        shares = analysis.likeliest[predicate, case] = likeliest.get(case, {NULL: 1.0})
        best = max(shares, key=shares.get)
        analysis.choices[predicate, case] = Choice(None if best == NULL else best, shares[best])
    make_cases_agree(analysis, document, lambda _, referent: AUTHOR if referent == 0 else referent)
    return {case: tuple(analysis.choices[predicate, case]) for case in likeliest}


def test_the_case_that_loses_least_gives_way():
    sure = {AUTHOR: 0.9, READER: 0.1}
    unsure = {AUTHOR: 0.5, READER: 0.4, NULL: 0.1}
    assert agreed("私は送った。", ガ=sure, ニ=unsure) == {"ガ": (AUTHOR, 0.9), "ニ": (READER, 0.4)}
    assert agreed("私は送った。", ガ=unsure, ニ=sure) == {"ガ": (READER, 0.4), "ニ": (AUTHOR, 0.9)}


def test_a_near_tie_does_not_turn_the_sender_into_the_receiver():
    sender = {AUTHOR: 0.84, READER: 0.16}
    receiver = {AUTHOR: 0.77, NULL: 0.12, READER: 0.09}
    assert agreed("私は送った。", ガ=sender, ニ=receiver) == {
        "ガ": (AUTHOR, 0.84),
        "ニ": (None, 0.12),
    }


def test_a_stated_subject_is_not_also_an_omitted_argument_by_another_name():
    assert agreed("私が送った。", ガ={0: 1.0}, ニ={AUTHOR: 0.7, NULL: 0.3}) == {
        "ガ": (0, 1.0),
        "ニ": (None, 0.3),
    }


def test_a_stated_object_may_be_the_subject_and_two_unspecified_people_are_not_one():
    assert agreed("自分を責めた。", ガ={AUTHOR: 0.6, READER: 0.4}, ヲ={0: 1.0}) == {
        "ガ": (AUTHOR, 0.6),
        "ヲ": (0, 1.0),
    }
    anyone = {SOMEONE: 0.6, NULL: 0.4}
    assert agreed("本を売る。", ガ=anyone, ニ=anyone) == {
        "ガ": (SOMEONE, 0.6),
        "ニ": (SOMEONE, 0.6),
    }


@pytest.mark.parametrize(
    ("text", "likelier", "subject"),
    [
        ("案内してくださった。", AUTHOR, READER),
        ("直してくれた。", AUTHOR, READER),
        ("発送いたしました。", READER, AUTHOR),
        ("休ませていただきます。", READER, AUTHOR),
        ("召し上がっていただく。", AUTHOR, AUTHOR),
        ("送りました。", READER, READER),
        ("書いたし。", READER, READER),
        ("誘致しました。", READER, READER),
    ],
)
def test_an_honorific_rules_a_subject_out(text, likelier, subject):
    shares = {AUTHOR: 0.2, READER: 0.2} | {likelier: 0.8}
    assert agreed(text, ガ=shares) == {"ガ": (subject, shares[subject])}
