from collections import Counter
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.ranking import candidates
from taiyaku.shipped.linear import LinearModel

WORDS = ["寺", "寺院", "神社", "城", "門"]
PIVOTS = ["temple", "shrine", "castle", "gate"]
LINK = st.tuples(st.sampled_from(WORDS), st.sampled_from(PIVOTS))


@settings(max_examples=3)
@given(st.lists(st.tuples(LINK, LINK), min_size=20, max_size=30))
def test_the_features_equal_plain_sums(quiet_cli, tmp_path_factory, sentences):
    sentences = [*sentences, (("寺", "temple"), ("寺院", "temple"))]
    folder = tmp_path_factory.mktemp("features")
    (folder / "corpus.txt").write_text(
        "".join(f"{a} 、 {b} ||| {x} , {y}\n" for (a, x), (b, y) in sentences)
    )
    (folder / "links").write_text("0-0 2-2\n" * len(sentences))
    options = (
        "--no-neural",
        "--statistical-links",
        folder / "links",
        "--max-phrase-words",
        1,
        "--keep-repeats",
    )
    quiet_cli("paraphrase", "build", folder / "corpus.txt", *options, "--output", folder / "dict")
    evidence = Evidence(folder / "dict/stages/evidence")
    texts = evidence.ja.to_pylist()
    found = candidates(evidence, np.arange(len(texts)), 40)

    counts = Counter(link for sentence in sentences for link in sentence)
    totals = Counter(word for word, _ in counts.elements())
    uses = Counter(pivot for _, pivot in counts.elements())
    places = {
        word: {n for n, links in enumerate(sentences) if word in (links[0][0], links[1][0])}
        for word in texts
    }
    pairs = [
        (a, b)
        for a in texts
        for b in texts
        if a != b and any(counts[a, f] * counts[b, f] for f in PIVOTS)
    ]
    assert sorted((texts[a], texts[b]) for a, b in found.pairs) == pairs
    assert {*found.features, "spelling"} == set(LinearModel.shipped("reranker").weights)
    for row, (a, b) in enumerate((texts[a], texts[b]) for a, b in found.pairs):
        assert found.sightings[row] == sum(min(counts[a, f], counts[b, f]) for f in PIVOTS)
        expected = {
            "overlap of pivots": sum(
                sqrt(counts[a, f] * counts[b, f] / totals[a] / totals[b]) for f in PIVOTS
            ),
            "log shared pivots": log(sum(counts[a, f] * counts[b, f] > 0 for f in PIVOTS)),
            "log p(candidate|phrase)": log(
                sum(counts[a, f] / totals[a] * counts[b, f] / (uses[f] + 10) for f in PIVOTS)
            ),
            "in one sentence": sqrt(
                len(places[a] & places[b]) / (min(len(places[a]), len(places[b])) + 1)
            ),
            "shared kanji": 2 * len(set(a) & set(b)) / len(a + b),
        }
        assert {name: found.features[name][row] for name in expected} == pytest.approx(expected)
