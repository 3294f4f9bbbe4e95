from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku import Aligner
from taiyaku.alignment.sentences.paragraphs import pieces_of
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_gold
from taiyaku.language.sentences import sentence_bounds
from taiyaku.workers import blocks_of

ONE_TO_ONE = "母 は 毎朝 公園 を 散歩 する 。", "My mother walks in the park every morning ."
SPLIT = (
    "雨 が 降っ た ので 、 試合 は 中止 に なっ た 。",
    "It rained . So the game was called off .",
)
MERGED = (
    "兄 は 医者 だ 。 東京 の 病院 で 働い て いる 。",
    "My brother is a doctor who works at a hospital in Tokyo .",
)


def cut(pairs, limit=510):
    sides = [" ".join(side).split() for side in zip(*pairs, strict=True)]
    pieces = pieces_of(sides, [[1] * len(side) for side in sides], limit)
    return [
        tuple(" ".join(side[span]) for side, span in zip(sides, piece, strict=True))
        for piece in pieces
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["「 行く 。 」", "円周 率 は 3 . 14 だ ！ ？", "題名"],
        ['He said " go . "', '" Why ? "', "Mr. Li sleeps.", "( So do I . )"],
        ["。"],
    ],
)
def test_a_sentence_keeps_its_closing_marks_and_its_numbers(sentences):
    words = " ".join(sentences).split()
    assert [
        " ".join(words[start:end]) for start, end in pairwise(sentence_bounds(words))
    ] == sentences


@pytest.mark.parametrize("pairs", [[SPLIT, MERGED, ONE_TO_ONE], [MERGED, ONE_TO_ONE, SPLIT]])
def test_a_sentence_may_be_split_or_merged_though_both_sides_have_as_many(pairs):
    assert cut(pairs) == pairs


def test_an_untranslated_sentence_does_not_shift_the_others():
    pieces = cut([ONE_TO_ONE, ("それ は 秘密 です 。", ""), SPLIT, MERGED])
    assert [(ja.replace("それ は 秘密 です 。", "").strip(), en) for ja, en in pieces] == [
        ONE_TO_ONE,
        SPLIT,
        MERGED,
    ]


@settings(max_examples=50)
@given(
    *[st.lists(st.sampled_from(["猫", "cat", "1", ".", "。", "」", '"']), min_size=1, max_size=40)]
    * 2
)
def test_pieces_hold_every_word_once_and_in_order(source, target):
    pieces = pieces_of((source, target), ([1] * len(source), [2] * len(target)), 12)
    assert [word for span, _ in pieces for word in source[span]] == source
    assert [word for _, span in pieces for word in target[span]] == target
    assert len(pieces) == 1 or all(
        0 < len(source[a]) <= 12 and 0 < len(target[b]) <= 6 for a, b in pieces
    )


def test_the_band_follows_sides_that_drift_apart(monkeypatch):
    pairs = [
        (f"{n} {n + 900} 番 だ 。", f"It is {n} {n + 900} {'indeed ' * 3 * (n < 150)}.")
        for n in range(300)
    ]
    assert cut(pairs) == pairs
    monkeypatch.setattr("taiyaku.alignment.sentences.paragraphs._MARGINS", [1])
    assert cut(pairs) != pairs


@pytest.mark.slow
def test_a_side_may_be_far_longer_than_20000_characters(cli, write):
    ja = ONE_TO_ONE[0].replace(" ", "") * 460
    en = f"{ONE_TO_ONE[1]} " * 460
    path = write("long.tsv", f"{ja}\t{en}\n")
    (line,) = cli("predict", "--config", "align_fast", "--data.corpus", path).lines
    links = np.array([link.split("-") for link in line.split()], int)
    assert (len(en) > 20_000, len(set(links[:, 0] // 8))) == (True, 460)
    assert (links[:, 0] // 8 == links[:, 1] // 9).all()


def test_the_cuts_in_real_paragraphs_sever_few_gold_links(data):
    prefix = data / "kftt-gold/dev"
    count = 0
    severed = []
    gold = read_gold(ParallelCorpus(prefix), prefix.with_suffix(".align"), False)
    for pairs in blocks_of(islice(gold, 200), 8):
        sides = (
            [word for pair in pairs for word in pair.source],
            [word for pair in pairs for word in pair.target],
        )
        starts = np.cumsum(
            [(0, 0), *((len(pair.source), len(pair.target)) for pair in pairs)], axis=0
        )
        links = np.array(
            [
                start + link
                for start, pair in zip(starts, pairs, strict=False)
                for link in pair.labels
            ]
        )
        pieces = pieces_of(sides, [[1] * len(side) for side in sides], 510)
        ja, en = (
            np.searchsorted([piece[n].stop for piece in pieces], links[:, n], "right")
            for n in (0, 1)
        )
        count += len(pieces)
        severed.extend(ja != en)
    assert count > 100
    assert np.mean(severed) < 0.01


@pytest.mark.slow
def test_a_paragraph_beyond_the_encoders_length_gets_its_sentences_links_in_either_order():
    aligner = Aligner.load()
    pairs = [[side.split() for side in pair] for pair in (SPLIT, MERGED, ONE_TO_ONE)]
    alone = aligner.align(pairs)
    ja = []
    en = []
    expected = set()
    for pair in alone * 16:
        expected |= {(i + len(ja), j + len(en)) for i, j in pair.links}
        ja = ja + pair.source
        en = en + pair.target
    forward, backward = aligner.align([(ja, en), (en, ja)])
    assert len(ja) > 512
    assert len(expected ^ set(forward.links)) < 0.02 * len(expected)
    assert len(expected ^ {(i, j) for j, i in backward.links}) < 0.02 * len(expected)
