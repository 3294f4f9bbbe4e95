from itertools import product

import pytest
import torch

from taiyaku.transfer.decoder import Decoder, DecoderSize
from taiyaku.transfer.search import BOUNDARY, beam_search

LIMITS = [3, 1, 2]


def random_decoder(seed):
    torch.manual_seed(seed)
    decoder = (
        Decoder(DecoderSize(layers=2, width=128, vocabulary=4, encoder_width=8), 0.1)
        .eval()
        .requires_grad_(False)
    )
    for weight in decoder.layers.parameters():
        weight.normal_(std=0.3)
    return decoder, torch.randn(3, 5, 8), torch.arange(5) < torch.tensor([[5], [2], [3]])


def log_probabilities(decoder, source, words):
    """Without a cache, a batch or padding."""
    state = decoder.start(source[None], torch.ones(1, len(source), dtype=torch.bool))
    return decoder.logits(decoder(torch.tensor([[BOUNDARY, *words]]), state))[0].log_softmax(1)


@pytest.mark.parametrize("seed", range(8))
def test_greedy_search_with_a_cache_equals_decoding_each_prefix_afresh(seed):
    decoder, source, real = random_decoder(seed)
    expected = [[], [], []]
    for words, states, mask in zip(expected, source, real, strict=True):
        while (
            len(words) < 6
            and (word := int(log_probabilities(decoder, states[mask], words)[-1].argmax()))
            != BOUNDARY
        ):
            words.append(word)
    assert beam_search(decoder, decoder.start(source, real), 1, torch.tensor([6] * 3)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_a_beam_that_holds_everything_finds_the_best_of_all_translations(seed):
    decoder, source, real = random_decoder(seed)
    expected = []
    for states, mask, limit in zip(source, real, LIMITS, strict=True):
        options = [
            list(words)
            for length in range(limit + 1)
            for words in product((1, 2, 3), repeat=length)
        ]
        scores = [
            log_probabilities(decoder, states[mask], w)[range(len(w) + 1), [*w, BOUNDARY]].mean()
            for w in options
        ]
        expected.append(options[torch.stack(scores).argmax()])
    assert beam_search(decoder, decoder.start(source, real), 40, torch.tensor(LIMITS)) == expected


def test_a_new_decoder_starts_with_the_angles_between_the_encoders_words():
    torch.manual_seed(0)
    # Pretrained vectors share a large part, which says nothing of any word.
    vectors = 5 + torch.randn(100, 4) @ torch.randn(4, 96)
    subwords = list(range(90, 10, -2))
    decoder = Decoder(DecoderSize(layers=1, width=512, vocabulary=40, encoder_width=96), 0.1)
    decoder.take_words(subwords, vectors)
    expected = vectors[subwords] - vectors[subwords].mean(0)
    ours, theirs = (
        torch.cosine_similarity(table[:, None], table, dim=2)
        for table in (decoder.words.weight, expected)
    )
    assert decoder.subwords.tolist() == subwords
    assert (ours - theirs).abs().max() < 0.2
