import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from transformers import AutoConfig, AutoModelForMaskedLM

from taiyaku.encoders.families import first_position
from taiyaku.transfer.chunks import Chunk
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import (
    Kind,
    MaskedBatch,
    Masker,
    PronounsFirst,
    RandomMasking,
    choose_masked,
)


def chunk(ja, en, pronouns=()):
    numbers = np.zeros(en, int)
    for number, places in enumerate(pronouns, 1):
        numbers[places] = number
    return Chunk(1, "d", np.arange(10, 10 + ja), np.arange(200, 200 + en), numbers)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40), st.data())
def test_pronouns_are_masked_first_and_within_the_budget(numbers, data):
    pronouns = np.array(numbers)
    budget = data.draw(st.integers(0, len(numbers)))
    chosen = choose_masked(
        len(numbers), budget, pronouns, np.random.default_rng(data.draw(st.integers(0, 99)))
    )
    assert len(set(chosen)) == budget
    assert np.count_nonzero(pronouns[chosen]) == min(budget, np.count_nonzero(pronouns))
    partly_masked = [
        n for n in range(1, 5) if 0 < (pronouns[chosen] == n).sum() < (pronouns == n).sum()
    ]
    assert len(partly_masked) <= 1


def test_masking_follows_berts_shares_and_each_languages_ratio(sentencepiece):
    source = chunk(100, 60, [[3], [8, 9]])
    random = np.random.default_rng(0)
    first, plain = (
        Masker(sentencepiece, 0.15, 0.3, rule, 170) for rule in (PronounsFirst(), RandomMasking())
    )
    drawn = [first(source, random) for _ in range(300)]
    assert {tuple(np.bincount(sequence.kinds)) for sequence in drawn} == {(15, 15, 3)}
    shown, labels = np.concatenate([[s.ids[s.masked], s.labels] for s in drawn], axis=1)
    assert (shown == sentencepiece.mask).mean() == pytest.approx(0.8, abs=0.02)
    assert (shown == labels).mean() == pytest.approx(0.1, abs=0.02)
    at_random = np.mean([(plain(source, random).kinds == Kind.PRONOUN).sum() for _ in range(300)])
    assert at_random == pytest.approx(3 * 0.3, abs=0.15)


def test_english_starts_at_the_171st_position(sentencepiece):
    sequence = Masker(sentencepiece, 0.15, 0, RandomMasking(), 170)(
        chunk(2, 2), np.random.default_rng(0)
    )
    assert sequence.ids[3:].tolist() == [sentencepiece.sep, 200, 201, sentencepiece.sep]
    assert (sequence.positions + 1).tolist() == [1, 2, 3, 4, 171, 172, 173]


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_loss_and_gradients_are_the_stock_models_on_the_papers_padded_layout(sentencepiece, kind):
    torch.manual_seed(0)
    sizes = {
        "vocab_size": sentencepiece.size,
        "hidden_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
    }
    stock = AutoModelForMaskedLM.from_config(
        AutoConfig.for_model(kind, initializer_range=0.3, **sizes)
    ).eval()
    masker = Masker(sentencepiece, 0.3, 0.3, RandomMasking(), 20)
    random = np.random.default_rng(0)
    sequences = [masker(chunk(*lengths), random) for lengths in ((9, 4), (3, 12), (18, 6))]
    ids = torch.ones(3, 33).long()
    labels = torch.full((3, 33), -100)
    real = torch.zeros(3, 33).long()
    for row, sequence in enumerate(sequences):
        ids[row, sequence.positions] = torch.tensor(sequence.ids)
        real[row, sequence.positions] = 1
        labels[row, sequence.positions[sequence.masked]] = torch.tensor(sequence.labels)
    positions = torch.arange(33).expand(3, -1) + first_position(stock.config)
    expected = stock(input_ids=ids, attention_mask=real, position_ids=positions, labels=labels).loss
    batch = MaskedBatch.of(sequences, 1.0)
    loss = F.cross_entropy(MaskedLanguageModel(stock)(batch), batch.labels)
    torch.testing.assert_close(loss, expected)
    ours, theirs = (
        torch.autograd.grad(value, list(stock.parameters())) for value in (loss, expected)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-3)
