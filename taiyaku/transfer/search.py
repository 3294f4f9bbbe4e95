"""Beam search. A beam of one is greedy."""

import torch
from torch import Tensor

from taiyaku.transfer.decoder import Decoder, DecoderState

BOUNDARY = 0
"""The decoder's word that starts a translation, and ends it."""


def beam_search(
    decoder: Decoder, state: DecoderState, beam: int, limits: Tensor
) -> list[list[int]]:
    """For each of B sources, the words with the best mean log-probability, ended within `limits`
    `[B]` words.

    A finished hypothesis keeps its place in the beam, and a source leaves the batch when its whole
    beam has finished.
    """
    device = limits.device
    results = {}
    sources = torch.arange(len(limits), device=device)
    state = state.select(sources.repeat_interleave(beam))
    words = torch.full((len(limits), beam, 1), BOUNDARY, device=device)
    scores = torch.tensor([0.0] + [-torch.inf] * (beam - 1), device=device).repeat(len(limits), 1)
    ended = torch.zeros_like(scores, dtype=torch.bool)
    lengths = torch.zeros_like(scores)
    while len(sources):
        last = decoder(words[:, :, -1].reshape(-1, 1), state)[:, 0]
        following = decoder.logits(last).float().log_softmax(1).unflatten(0, (-1, beam))
        must_end = ended | (state.length > limits[sources])[:, None]
        following[:, :, BOUNDARY + 1 :].masked_fill_(must_end[:, :, None], -torch.inf)
        following[:, :, BOUNDARY].masked_fill_(ended, 0)
        scores, best = (scores[:, :, None] + following).flatten(1).topk(beam)
        parents = best // following.shape[2]
        chosen = best % following.shape[2]
        rows = torch.arange(len(sources), device=device)[:, None]
        words = torch.cat([words[rows, parents], chosen[:, :, None]], dim=2)
        lengths = (lengths + ~ended)[rows, parents]
        ended = (chosen == BOUNDARY) | scores.isinf()
        going = ~ended.all(1)
        for row in (~going).nonzero()[:, 0].tolist():
            winner = (scores[row] / lengths[row]).argmax()
            results[int(sources[row])] = words[row, winner, 1 : int(lengths[row, winner])].tolist()
        if beam > 1 or not going.all():
            state = state.select((rows * beam + parents)[going].flatten())
            sources, words, scores, ended, lengths = (
                x[going] for x in (sources, words, scores, ended, lengths)
            )
    return [results[source] for source in range(len(limits))]
