from collections import Counter
from itertools import pairwise, product

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate.phrase_based import phrase_extraction

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.phrases.extraction import consistent_spans
from taiyaku.phrases.filters import passes_symbol_filter, word_class
from taiyaku.phrases.word2phrase import find_phrases

LINKS = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 6)), max_size=8)


def spans(links, max_length, tight=False):
    """The pair stands between two without links, into which no span may reach."""
    ja, en = (Ragged.of([[0], range(size), [0]]) for size in (6, 7))
    i, j = np.array(list(links), np.int64).reshape(-1, 2).T + 1
    return sorted(map(tuple, (consistent_spans(ja, en, i, j, max_length, tight) - 1).tolist()))


@given(LINKS, st.integers(1, 7))
def test_extraction_equals_trying_every_pair_of_spans(links, max_length):
    expected = []
    for a, b, c, d in product(range(6), range(1, 7), range(7), range(1, 8)):
        inside = [(a <= i < b, c <= j < d) for i, j in links]
        if (
            max(b - a, d - c) <= max_length
            and (True, True) in inside
            and all(x == y for x, y in inside)
        ):
            expected.append((a, b, c, d))
    assert spans(links, max_length) == expected
    ja = {i for i, _ in links}
    en = {j for _, j in links}
    assert spans(links, max_length, tight=True) == [
        (a, b, c, d) for a, b, c, d in expected if {a, b - 1} <= ja and {c, d - 1} <= en
    ]


@given(LINKS)
def test_extraction_agrees_with_nltk_where_no_length_limit_applies(links):
    # With a limit, NLTK cuts the target side short where Moses drops the pair.
    theirs = phrase_extraction("a b c d e f", "a b c d e f g", links)
    assert spans(links, 7) == sorted((*source, *target) for source, target, _, _ in theirs)


@pytest.mark.parametrize(
    ("phrase", "kept"),
    [
        ("不気味 な", True),
        ("コーヒー", True),
        ("人々", True),
        ("3 月", True),
        ("ＡＢＣ １２", False),
        ("café 2", False),
        ("猫 、 犬", False),
        ("A ・ 猫", False),
        ("=1+1", False),
        ("猫 \u3000", False),
    ],
)
def test_japanese_with_a_symbol_or_only_letters_and_digits_is_dropped(phrase, kept):
    classes = np.array([word_class(word) for word in phrase.split(" ")], np.int8)
    assert passes_symbol_filter(classes, 0, len(classes) - 1) == kept


def plain_word2phrase(sentences, thresholds):
    sentences = [[(word,) for word in sentence] for sentence in sentences]
    formed = set()
    for threshold in thresholds:
        single = Counter(token for sentence in sentences for token in sentence)
        double = Counter(pair for sentence in sentences for pair in pairwise(sentence))
        for sentence in sentences:
            position = 0
            while position + 1 < len(sentence):
                a, b = sentence[position : position + 2]
                score = (double[a, b] - 5) * single.total() / (single[a] * single[b])
                if min(single[a], single[b]) >= 5 and score > threshold:
                    sentence[position : position + 2] = [a + b]
                    formed.add(a + b)
                position += 1
    return sorted(formed)


@settings(max_examples=6)
@given(st.integers(0, 999))
def test_word2phrase_equals_a_plain_version(seed):
    random = np.random.default_rng(seed)
    idioms = [random.integers(0, 25, random.integers(1, 5)).tolist() for _ in range(15)]
    sentences = [
        [word for n in random.integers(0, 15, random.integers(0, 5)) for word in idioms[n]]
        for _ in range(200)
    ]
    found = find_phrases(
        lambda: map(Ragged.of, (sentences[:70], sentences[70:])), 25, (8, 4, 2), duckdb.connect()
    )
    assert found == plain_word2phrase(sentences, (8, 4, 2))
    assert max(map(len, found)) > 2
