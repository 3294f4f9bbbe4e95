from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.paraphrase.pivoting.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.phrases.engine import write_part
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine


def pivoted(folder, tables, top):
    """`tables` are lists of (ja, en, p(en|ja), p(ja|en))."""
    folders = [folder / str(n) for n in range(len(tables))]
    for place, rows in zip(folders, tables, strict=True):
        write_part(
            pa.table(
                list(zip(*rows, strict=True)), names=["ja", "en", "en_given_ja", "ja_given_en"]
            ),
            place / "rows",
            0,
        )
    engine = DuckDBEngine(folder / "spill", 10**9, 2)
    write_paraphrases(folder, folders, top, engine)
    return pq.read_table(folder / "entries.parquet").to_pylist(), count_all_pairs(
        folder, folders, engine
    )["pairs"]


def random_table(random):
    """Skewed as real ones are: a few pivots join nearly everything, and many counts tie."""
    counts = Counter((f"語{a % 60}", f"w{b % 25}") for a, b in random.zipf(1.3, (500, 2)))
    ja = Counter()
    en = Counter()
    for (a, b), count in counts.items():
        ja[a] += count
        en[b] += count
    return [(a, b, count / ja[a], count / en[b]) for (a, b), count in counts.items()]


def full_join(table):
    scores = defaultdict(float)
    for first, pivot, forward, _ in table:
        for second, other, _, backward in table:
            if pivot == other and first != second:
                scores[first, second] += forward * backward
    return scores


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(1, 2), st.sampled_from([1, 2, 5, 100]))
@pytest.mark.slow
def test_the_top_k_and_the_product_equal_a_full_join(tmp_path_factory, seed, sources, top):
    random = np.random.default_rng(seed)
    tables = [random_table(random) for _ in range(sources)]
    joins = list(map(full_join, tables))
    ranked = defaultdict(list)
    for first, second in set.intersection(*map(set, joins)):
        ranked[first].append(
            (-np.float32(np.prod([join[first, second] for join in joins])), second)
        )
    expected = [
        (first, second, -score)
        for first in sorted(ranked)
        for score, second in sorted(ranked[first])[:top]
    ]
    entries, total = pivoted(tmp_path_factory.mktemp("pivot"), tables, top)
    assert [(entry["phrase"], entry["paraphrase"], entry["score"]) for entry in entries] == expected
    assert total == sum(map(len, ranked.values()))


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(1, 2))
@pytest.mark.slow
def test_ties_far_down_a_pivots_list_still_go_to_the_first_phrase(tmp_path_factory, seed, sources):
    random = np.random.default_rng(seed)
    pairs = [(f"語{n:02}", pivot) for n in range(40) for pivot in "ab" if random.random() < 0.7]
    tables = [
        [(*pair, 0.5, random.choice([1 / 64, 1 / 32])) for pair in pairs] for _ in range(sources)
    ]
    joins = list(map(full_join, tables))
    best = {}
    for first, second in joins[0]:
        ranked = -np.prod([join[first, second] for join in joins]), second
        best[first] = min(ranked, best.get(first, ranked))
    entries, _ = pivoted(tmp_path_factory.mktemp("ties"), tables, 1)
    assert {entry["phrase"]: (-entry["score"], entry["paraphrase"]) for entry in entries} == best


def test_the_product_is_that_of_the_papers_table_3(tmp_path):
    giza = {
        "不気味": 0.2903,
        "恐ろしい": 0.0196,
        "な": 0.0150,
        "奇妙な": 0.0114,
        "creepy気味悪い": 0.0087,
    }
    pmi = {"不気味": 0.0584, "恐ろしい": 0.0041, "な": 0.0023, "奇妙な": 0.0029, "ような": 0.0031}
    tables = [
        [
            ("不気味な", "eerie", 1.0, 0.5),
            *((word, "eerie", 1.0, score) for word, score in scores.items()),
        ]
        for scores in (giza, pmi)
    ]
    entries = [entry for entry in pivoted(tmp_path, tables, 10)[0] if entry["phrase"] == "不気味な"]
    assert [entry["paraphrase"] for entry in entries] == ["不気味", "恐ろしい", "な", "奇妙な"]
    # The paper prints its factors to two or three digits.
    assert [entry["score"] for entry in entries] == pytest.approx(
        [0.0169, 8.0944e-5, 3.4555e-5, 3.2621e-5], rel=0.02
    )


def test_the_pivots_shown_are_those_that_give_the_most(tmp_path):
    shares = {"a": 0.1, "b": 0.4, "c": 0.2, "d": 0.3}
    table = [(word, pivot, share, 0.5) for word in "甲乙" for pivot, share in shares.items()]
    assert pivoted(tmp_path, [table, table[::4]], 1)[0][0]["pivots"] == ["a", "b", "d"]
