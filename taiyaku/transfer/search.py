"""Beam search. A beam of one is greedy."""

import torch
from torch import Tensor

from taiyaku.transfer.decoder import Decoder, DecoderState

BOUNDARY = 0
"""The decoder's word that starts a translation, and ends it."""


def beam_search(
    decoder: Decoder, state: DecoderState, beam: int, limits: Tensor
) -> list[list[int]]:
    """For each of B sources, the words with the best mean log-probability.

    They end within `limits` `[B]` words. A finished hypothesis keeps its place in the beam, and a
    source leaves the batch when its whole beam has finished.
    """
    results = {}
    sources = torch.arange(len(limits), device=limits.device)
    state.select(sources.repeat_interleave(beam))
    words = limits.new_full((len(limits), beam, 1), BOUNDARY)
    scores = torch.zeros(len(limits), beam, device=limits.device)
    ended = scores.bool()
    # All hypotheses begin alike, so only the first counts.
    scores[:, 1:] = -torch.inf
    while len(sources):
        last = decoder(words[..., -1].reshape(-1, 1), state)[:, 0]
        following = decoder.logits(last).float().log_softmax(1).unflatten(0, ended.shape)
        must_end = ended | (state.length > limits[sources, None])
        following[..., BOUNDARY + 1 :].masked_fill_(must_end[..., None], -torch.inf)
        following[..., BOUNDARY].masked_fill_(ended, 0)
        scores, best = (scores[..., None] + following).flatten(1).topk(beam)
        parents = best // decoder.size.vocabulary
        chosen = best % decoder.size.vocabulary
        rows = torch.arange(len(sources), device=limits.device)[:, None]
        words = torch.cat([words[rows, parents], chosen[..., None]], 2)
        ended = (chosen == BOUNDARY) | scores.isinf()
        going = ~ended.all(1)
        for (row,) in (~going).nonzero().tolist():
            is_word = words[row] != BOUNDARY
            winner = (scores[row] / (is_word.sum(1) + 1)).argmax()
            results[int(sources[row])] = words[row, winner][is_word[winner]].tolist()
        if beam > 1 or not going.all():
            state.select((rows * beam + parents)[going].flatten())
            sources = sources[going]
            words = words[going]
            scores = scores[going]
            ended = ended[going]
    return [results[source] for source in sorted(results)]
