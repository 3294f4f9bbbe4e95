"""How well each paraphrase fits in a phrase's place, by a masked language model."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from taiyaku.encoders.hardware import choose_device
from taiyaku.encoders.loading import load_masked_lm, load_subwords
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana
from taiyaku.transfer.masked_lm import MaskedLanguageModel

# The power to which a candidate's probability in the sentence is raised.
WEIGHT = 0.5
_TOKENS_A_SIDE = 100


@lru_cache(maxsize=1)
def _model(encoder: str) -> tuple[MaskedLanguageModel, Subwords]:
    return MaskedLanguageModel(load_masked_lm(encoder, trained=True)).to(choose_device()).eval(), load_subwords(encoder)


@torch.inference_mode()
def log_probabilities(before: str, candidates: Sequence[str], after: str, encoder: str) -> list[float]:
    """The log-probability of each candidate's subwords under as many masks. One length takes one pass."""
    model, subwords = _model(encoder)
    left = subwords.of_japanese(before)[-_TOKENS_A_SIDE:]
    right, *pieces = (subwords.without_lone_start(tuple(subwords.of_japanese(text))) for text in (after, *candidates))
    lengths = sorted({len(ids) for ids in pieces})
    sequences = [
        np.array([subwords.cls, *left, *[subwords.mask] * n, *right[:_TOKENS_A_SIDE], subwords.sep]) for n in lengths
    ]
    tokens = Packed.of(sequences).to(choose_device())
    scores = model.logits(model.encode(tokens)[tokens.ids == subwords.mask]).log_softmax(1).cpu()
    by_length = dict(zip(lengths, scores.split(lengths), strict=True))
    return [float(by_length[len(ids)][range(len(ids)), list(ids)].mean()) if ids else -math.inf for ids in pieces]


def fits(phrase: str, candidates: Sequence[str], sentence: str, encoder: str) -> list[float]:
    """A factor for each candidate, at the phrase's first place in `sentence`."""
    sentence = compose_kana(sentence)
    if not (place := re.search(r"\s*".join(map(re.escape, phrase)), sentence)):
        raise TaiyakuError(f"The context does not hold {phrase}. Give the sentence with the phrase in its place.")
    if not candidates:
        return []
    found = log_probabilities(sentence[: place.start()], candidates, sentence[place.end() :], encoder)
    return [math.exp(WEIGHT * value) for value in found]
