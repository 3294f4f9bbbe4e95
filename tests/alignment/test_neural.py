import numpy as np
import pytest
import simalign
import torch
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import TaiyakuError, sample
from taiyaku.alignment.neural.aligner import NeuralAligner
from taiyaku.alignment.neural.batching import BlockMaker, token_batches
from taiyaku.alignment.neural.extraction import METHODS, confidence
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.encoders.threads import threads_limited

MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"
PEER = simalign.SentenceAligner


def plain_pmi(cosine):
    joint = np.exp(cosine) / np.exp(cosine).sum()
    return PEER.get_alignment_matrix(np.log(joint / np.outer(joint.sum(1), joint.sum(0))))


PLAIN = {
    "argmax": lambda cosine: [np.multiply(*PEER.get_alignment_matrix(cosine))],
    "itermax": lambda cosine: [PEER.iter_max((cosine + 1) / 2)],
    "match": lambda cosine: [PEER.get_max_weight_match((cosine + 1) / 2)],
    "pmi": plain_pmi,
}


@pytest.mark.parametrize("method", METHODS)
@given(
    st.lists(st.tuples(st.integers(2, 7), st.integers(2, 7)), min_size=1, max_size=4),
    st.integers(0, 999),
)
def test_a_padded_batch_gives_each_pairs_plain_links(method, sizes, seed):
    cosine = np.random.default_rng(seed).uniform(-1, 1, (len(sizes), 7, 7))
    real = np.zeros((len(sizes), 7, 7), bool)
    for cells, (rows, columns) in zip(real, sizes, strict=True):
        cells[:rows, :columns] = True
    masks = METHODS[method](torch.tensor(cosine), torch.tensor(real))
    for n, (rows, columns) in enumerate(sizes):
        for mask, expected in zip(masks, PLAIN[method](cosine[n, :rows, :columns]), strict=True):
            assert mask[n].nonzero().tolist() == np.argwhere(expected).tolist()


def test_a_links_confidence_is_the_geometric_mean_of_its_shares_of_its_row_and_column():
    cosine = torch.tensor([[[0.8, 0.7, 1.0], [0.75, 0.2, 1.0]]])
    real = torch.tensor([[[True, True, False]] * 2])
    odds = np.exp(20 * cosine[0, :, :2].numpy())
    expected = odds / np.sqrt(np.outer(odds.sum(1), odds.sum(0)))
    assert confidence(cosine, real)[0, :, :2].numpy() == pytest.approx(expected, rel=1e-4)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=30), st.integers(1, 30))
def test_token_batches_hold_every_sequence_within_the_budget(lengths, budget):
    tokens = Packed.of([np.full(length, n) for n, length in enumerate(sorted(lengths))])
    batches = list(token_batches(tokens, budget))
    rows = [row.tolist() for batch in batches for run in batch.by_run(batch.ids) for row in run]
    assert rows == [[n] * length for n, length in enumerate(sorted(lengths))]
    assert all(
        len(batch.ids) <= budget or batch.runs == ((1, len(batch.ids)),) for batch in batches
    )


def test_links_on_real_text_are_those_of_the_simalign_package(data):
    sides = ((data / f"kftt-gold/dev.{side}").read_text().split("\n")[:12] for side in ("ja", "en"))
    pairs = [(ja.split(), en.split()) for ja, en in zip(*sides, strict=True)]
    peer = PEER(MBERT, matching_methods="ai")
    expected = [peer.get_word_aligns(*pair) for pair in pairs]
    encoder = AlignerSettings(MBERT, int8=False).load(torch.device("cpu"), torch.float32).encoder
    block = BlockMaker(Subwords(load_tokenizer(MBERT)), 512)(pairs)
    for method, name in (("argmax", "inter"), ("itermax", "itermax")):
        assert list(map(list, NeuralAligner(encoder, method, 200)(block))) == [
            links[name] for links in expected
        ]


def test_table_1_is_reproduced_with_mbert(cli, data, tmp_path, monkeypatch):
    published = {"simalign": 0.606, "pmi": 0.622}
    # Both methods read the same vectors, which take nearly all the time.
    encode = FrozenEncoder.__call__
    known = {}
    found = {}

    def once(self, batch):
        if (key := batch.ids.cpu().numpy().tobytes()) not in known:
            known[key] = encode(self, batch)
        return known[key]

    monkeypatch.setattr(FrozenEncoder, "__call__", once)
    options = ["--data.corpus", data / "kftt-gold/test", "--output", tmp_path / "links"]
    for config in published:
        cli("predict", "--config", f"align_{config}", *options)
        scores = cli(
            "score-links", data / "kftt-gold/test.align", tmp_path / "links", "--json"
        ).json
        found[config] = scores["per_sentence"]["f1"]
    assert found == pytest.approx(published, abs=0.01)


@pytest.mark.slow
def test_awkward_lines_keep_their_places_and_indices(cli, inputs):
    result = cli("predict", "--config", "align_pmi", "--data.corpus", inputs / "awkward-pairs.txt")
    assert [number for number, line in enumerate(result.lines, 1) if not line] == [2, 3, 8]
    assert result.lines[3] == result.lines[4] == "0-1 3-2"
    assert result.lines[6] == "0-0 1-1 2-2 3-3 4-4"
    assert "2-2" in result.lines[10]
    # Line 10 is longer than the encoder takes, and has hundreds of sentences.
    assert max(int(link.split("-")[0]) for link in result.lines[9].split()) > 512


def test_a_device_that_runs_out_of_memory_gets_smaller_batches_and_the_same_links(
    tiny_bert, monkeypatch
):
    settings = AlignerSettings(tiny_bert, int8=False)
    aligner = settings.load(torch.device("cpu"), torch.float32)
    block = settings.block_maker()(
        [(["猫", "が", "寝る"] * n, ["the", "cat"] * n) for n in range(1, 9)]
    )
    expected = list(map(list, aligner(block)))
    encode = FrozenEncoder.__call__

    def within_40_tokens(self, batch):
        if len(batch.ids) > 40:
            raise torch.OutOfMemoryError
        return encode(self, batch)

    monkeypatch.setattr(FrozenEncoder, "__call__", within_40_tokens)
    assert list(map(list, aligner(block))) == expected
    assert aligner.budget.size == 32
    with pytest.raises(TaiyakuError, match="even for one sentence"):
        aligner(settings.block_maker()([(["猫"] * 50, ["cat"])]))


@pytest.mark.parametrize(
    "job", [("predict", "--config", "align"), ("score-pairs",), ("filter",), ("project",)]
)
def test_every_job_halves_the_vectors_that_it_holds_until_they_fit(
    cli, tiny_bert, write, monkeypatch, job
):
    corpus = write(
        "a.tsv",
        "".join(f"{'猫が寝る' * n}。\tThe <b>cat</b> {'sleeps ' * n}.\n" for n in range(1, 9)),
    )
    options = {
        "predict": ("--data.corpus", corpus, "--model.encoder"),
        "project": (corpus, "--from=en", "--encoder"),
    }
    command = (*job, *options.get(job[0], (corpus, "--encoder")), tiny_bert)
    expected = cli(*command)
    vectors = NeuralAligner._vectors

    def within_150_tokens(self, encoder, block):
        if len(block.words) > 150:
            raise torch.OutOfMemoryError
        return vectors(self, encoder, block)

    monkeypatch.setattr(NeuralAligner, "_vectors", within_150_tokens)
    found = cli(*command)
    if job[0] == "score-pairs":
        assert list(map(float, found.lines)) == pytest.approx(
            list(map(float, expected.lines)), abs=1e-4
        )
    else:
        assert found.out == expected.out
    assert "out of memory" in found.err


def test_a_block_of_many_tokens_is_encoded_in_shares_with_the_same_links(tiny_bert):
    settings = AlignerSettings(tiny_bert, batch_tokens=100)
    aligner = settings.load(torch.device("cpu"), torch.float32)
    pairs = [(list("猫が寝る"), ["the", "cat", "sleeps"]), (list("犬が走る"), ["a", "dog", "runs"])]
    expected = list(map(list, aligner(settings.block_maker()(pairs))))
    shares = set()
    block = settings.block_maker()(pairs * 1000)
    links = aligner.links(block, lambda group: shares.add(len(group.block.words))).by_pair()
    assert list(map(list, links)) == expected * 1000
    assert max(shares) <= 128 * 100 < len(block.words)


@pytest.mark.parametrize("threads", [2, 8])
def test_batches_side_by_side_give_one_threads_links_and_leave_the_threads_as_they_were(
    tiny_bert, threads
):
    settings = AlignerSettings(tiny_bert, batch_tokens=40)
    aligner = settings.load(torch.device("cpu"), torch.float32)
    block = settings.block_maker()(
        [line.split("\t")[1:] for line in sample.PARALLEL.read_text().splitlines()[1:30]]
    )
    with threads_limited(1):
        expected = list(map(list, aligner(block)))
    with threads_limited(threads):
        assert list(map(list, aligner(block))) == expected
        assert torch.get_num_threads() == threads
    assert all(expected)
