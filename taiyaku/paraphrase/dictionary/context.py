"""The probability that a paraphrase fits in a phrase's place, with a masked language model's help."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from taiyaku.encoders.hardware import choose_device
from taiyaku.encoders.loading import load_masked_lm, load_subwords
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana
from taiyaku.paraphrase.dictionary.entries import Paraphrase
from taiyaku.paraphrase.dictionary.senses import is_own_spelling
from taiyaku.shipped.linear import Features, LinearModel
from taiyaku.transfer.masked_lm import MaskedLanguageModel

# The encoder reads the sentence once for each subword that it scores, so both numbers are small.
_CHARACTERS_A_SIDE = 20
_SCORED_BEFORE = 3
_SCORED_AFTER = 2


class _Guess(NamedTuple):
    """A masked sentence, and the `answer` that belongs at its `place`."""

    ids: np.ndarray
    place: int
    answer: int
    is_inside: bool


class Fit(NamedTuple):
    """The summed log-probabilities of a phrase's own subwords and of those around it, and how many
    its own are.
    """

    inside: float
    around: float
    subwords: int


@lru_cache(maxsize=1)
def _model(encoder: str) -> tuple[MaskedLanguageModel, Subwords]:
    return MaskedLanguageModel(load_masked_lm(encoder, trained=True)).to(
        choose_device()
    ).eval(), load_subwords(encoder)


def _guesses(before: str, phrase: str, after: str, subwords: Subwords) -> Iterator[_Guess]:
    """Each subword is masked in turn.

    Inside the phrase its later subwords are too, since they give it away.
    """
    if subwords.expects_spaced_japanese:
        before, phrase, after = (
            subwords.as_it_learnt_japanese(text) + " " for text in (before, phrase, after)
        )
    pieces, offsets = subwords.with_offsets(before + phrase + after)
    ids = np.array([subwords.cls, *pieces, subwords.sep])
    inside = [
        place
        for place, (start, end) in enumerate(offsets, 1)
        if end > len(before) and start < len(before + phrase) and ids[place] != subwords.word_start
    ]
    if not inside:
        return
    for place in range(
        max(1, inside[0] - _SCORED_BEFORE), min(len(pieces), inside[-1] + _SCORED_AFTER) + 1
    ):
        if ids[place] != subwords.word_start:
            masked = ids.copy()
            last = inside[-1] if place in inside else place
            masked[place : last + 1] = subwords.mask
            yield _Guess(masked, place, int(ids[place]), place in inside)


@torch.inference_mode()
def fits(before: str, phrases: Sequence[str], after: str, encoder: str) -> list[Fit]:
    """The pseudo-log-likelihood of each phrase between two texts."""
    model, subwords = _model(encoder)
    owned = [
        (n, guess)
        for n, phrase in enumerate(phrases)
        for guess in _guesses(before, phrase, after, subwords)
    ]
    owned.sort(key=lambda item: len(item[1].ids))
    owners = [n for n, _ in owned]
    sequences, places, answers, is_inside = zip(*(guess for _, guess in owned), strict=True)
    starts = np.cumsum([0, *map(len, sequences[:-1])])
    states = model.encode(Packed.of(sequences).to(choose_device()))[starts + places]
    scores = (
        model.logits(states)
        .log_softmax(1)[range(len(answers)), list(answers)]
        .float()
        .cpu()
        .numpy()
    )
    terms = scores * is_inside, scores * np.logical_not(is_inside), is_inside
    return [
        Fit(*sums)
        for sums in zip(*(np.bincount(owners, term, len(phrases)) for term in terms), strict=True)
    ]


def _around(phrase: str, sentence: str) -> tuple[str, str]:
    """The text before and after the phrase's first place."""
    sentence = compose_kana(sentence)
    if not (place := re.search(r"\s*".join(map(re.escape, phrase)), sentence)):
        raise TaiyakuError(
            f"The context does not hold {phrase}. Give the sentence with the phrase in its place."
        )
    return sentence[: place.start()][-_CHARACTERS_A_SIDE:], sentence[place.end() :][
        :_CHARACTERS_A_SIDE
    ]


def context_features(
    phrase: str, hits: Sequence[Paraphrase], sentence: str, encoder: str
) -> Features:
    """Each hit's fit is measured against that of the phrase itself, and against the best of the
    hits.
    """
    before, after = _around(phrase, sentence)
    found = np.array(fits(before, [phrase, *(hit.paraphrase for hit in hits)], after, encoder))
    inside, around, subwords = (found[1:] - found[0]).T
    return {
        "bias": np.ones(len(hits)),
        "score in the dictionary": np.array([hit.score for hit in hits]),
        "fit inside": inside,
        "fit around": around,
        "subwords": subwords,
        "best fit inside": np.full(len(hits), inside.max()),
        "best fit around": np.full(len(hits), around.max()),
    }


def in_context(
    phrase: str, hits: list[Paraphrase], sentence: str, encoder: str
) -> list[Paraphrase]:
    """The hits, best first, with the probability that each can replace the phrase in `sentence` as
    its score.

    The phrase's own spellings are left out, since they choose no sense.
    """
    hits = [hit for hit in hits if not is_own_spelling(hit)]
    if not hits:
        _around(phrase, sentence)
        return []
    scores = expit(
        LinearModel.shipped("context").logits(context_features(phrase, hits, sentence, encoder))
    )
    rescored = (
        replace(hit, score=round(float(score), 4)) for hit, score in zip(hits, scores, strict=True)
    )
    return sorted(rescored, key=lambda hit: -hit.score)
