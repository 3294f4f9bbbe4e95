import pickle
import unicodedata

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import Aligner, sample
from taiyaku.corpora.parallel.links import pharaoh


@pytest.fixture(scope="module")
def aligner(tiny_bert):
    return Aligner.load(tiny_bert)


def test_raw_pairs_get_the_links_of_predict(cli, aligner, tiny_bert):
    pairs = [line.split("\t")[1:] for line in sample.PARALLEL.read_text().splitlines()[1:]]
    expected = cli("predict", "--config", "align", "--model.encoder", tiny_bert).lines
    assert [pharaoh(pair.links) for pair in aligner.align(pairs)] == expected


def test_english_that_quotes_japanese_is_split_as_english(aligner):
    ja = "YouTube Premiumで侍を見る。"
    en = "I don't watch 侍 in the U.S. today."
    forward, backward = aligner.align([(ja, en), (en, ja)])
    assert " ".join(forward.source) == "YouTube Premium で 侍 を 見る 。"
    assert " ".join(forward.target) == "I don 't watch 侍 in the U.S. today ."
    assert (backward.target, backward.source) == (forward.source, forward.target)


@given(
    st.lists(
        st.sampled_from(
            [*"猫が。 \u3000\0\n&<'\"-.,é", "か\u3099", "e\u0301", "ｶﾞ", "don't", "...", "U.S."]
        )
    ).map("".join)
)
def test_offsets_give_each_word_in_the_text_as_given(aligner, text):
    ja = f"猫{text}"
    en = "A " + "".join(c for c in text if ord(c) < 0x3001)
    (pair,) = aligner.align([(ja, en)])
    for side, words, offsets in (
        (ja, pair.source, pair.source_offsets),
        (en, pair.target, pair.target_offsets),
    ):
        found = [side[start:end] for start, end in offsets]
        assert [unicodedata.normalize("NFC", word) for word in found] == [
            unicodedata.normalize("NFC", word) for word in words
        ]


def test_pairs_that_cannot_be_aligned_keep_their_places(aligner):
    results = aligner.align([(None, "cat"), (["猫"] * 600, ["cat"]), (["\u200b", "猫"], ["cat"])])
    assert [(pair.skipped, pair.links) for pair in results] == [
        ("empty side", []),
        ("too long", []),
        (None, [(1, 0)]),
    ]
    assert aligner.align([("猫", None)]) == aligner.align([("猫", "")])
    assert aligner.align([]) == []
    with pytest.raises(TypeError, match="list of pairs"):
        aligner.align(("猫が", "the cat"))


def test_a_notebook_gets_a_grid_in_which_markup_is_text(aligner):
    drawn = aligner.align([(["<script>"], ["cat"])])[0]._repr_html_()
    assert "<script>" not in drawn
    assert drawn.count('class="link" title="&lt;script&gt; – cat') == 1


def test_an_aligner_is_pickled_by_name_so_that_datasets_caches_its_work(tiny_bert, tmp_path):
    pairs = {"ja": ["猫が寝る。", None], "en": ["The cat sleeps.", "Hi."]}
    datasets.Dataset.from_dict(pairs).save_to_disk(tmp_path)

    def mapped(aligner):
        def link(batch):
            return {
                "links": [
                    pair.links for pair in aligner.align(zip(batch["ja"], batch["en"], strict=True))
                ]
            }

        return datasets.load_from_disk(tmp_path).map(link, batched=True)

    first, again, other = (mapped(Aligner.load(tiny_bert, layer=layer)) for layer in (1, 1, 2))
    assert first.cache_files == again.cache_files != other.cache_files
    stored = pickle.dumps(Aligner.load(tiny_bert, layer=1))
    assert len(stored) < 2000
    assert (
        list(map(list, pickle.loads(stored).align([("猫が寝る。", "The cat sleeps.")])[0].links))
        == first[0]["links"]
    )
