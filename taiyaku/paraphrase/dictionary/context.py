"""The probability that a paraphrase fits in a phrase's place, by a masked language model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from scipy.special import expit

from taiyaku.encoders.hardware import choose_device
from taiyaku.encoders.loading import load_masked_lm, load_subwords
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana
from taiyaku.paraphrase.dictionary.entries import Paraphrase, best_first
from taiyaku.paraphrase.dictionary.senses import is_own_spelling
from taiyaku.shipped.linear import LinearModel
from taiyaku.transfer.masked_lm import MaskedLanguageModel

# The encoder reads the sentence once for each subword that it scores, so both numbers are small.
_CHARACTERS_A_SIDE = 20
_SCORED_BEFORE = 3
_SCORED_AFTER = 2


@lru_cache(maxsize=1)
def _model(encoder: str) -> tuple[MaskedLanguageModel, Subwords]:
    model = MaskedLanguageModel(load_masked_lm(encoder, trained=True))
    return model.to(choose_device()).eval(), load_subwords(encoder)


def _guesses(before: str, phrase: str, after: str, subwords: Subwords) -> Iterator[tuple]:
    """For each scored subword: the masked sentence, its place and id, and whether it is inside.

    Inside the phrase its later subwords are masked too, since they give it away.
    """
    if subwords.expects_spaced_japanese:
        texts = (subwords.as_it_learnt_japanese(text) + " " for text in (before, phrase, after))
        before, phrase, after = texts
    pieces, offsets = subwords.with_offsets(before + phrase + after)
    ids = np.array([subwords.cls, *pieces, subwords.sep])
    places = [place for place, piece in enumerate(pieces, 1) if piece != subwords.word_start]
    inside = [
        place
        for place, (start, end) in enumerate(offsets, 1)
        if end > len(before) and start < len(before + phrase) and place in places
    ]
    for place in places:
        if inside and inside[0] - _SCORED_BEFORE <= place <= inside[-1] + _SCORED_AFTER:
            last = inside[-1] if place in inside else place
            masked = ids.copy()
            masked[place : last + 1] = subwords.mask
            yield masked, place, ids[place], place in inside


@torch.inference_mode()
def fits(before: str, phrases: Sequence[str], after: str, encoder: str) -> np.ndarray:
    """The pseudo-log-likelihood of each phrase between two texts.

    The result is `[phrases, 3]`: the summed log-probabilities of the phrase's subwords, the same of
    those around it, and how many subwords it has.
    """
    model, subwords = _model(encoder)
    guesses: list[tuple] = [
        (*guess, n)
        for n, phrase in enumerate(phrases)
        for guess in _guesses(before, phrase, after, subwords)
    ]
    guesses.sort(key=lambda guess: len(guess[0]))
    sequences, *columns = zip(*guesses, strict=True)
    places, answers, is_inside, owners = np.array(columns)
    starts = np.cumsum([0, *map(len, sequences[:-1])])
    states = model.encode(Packed.of(sequences).to(choose_device()))[starts + places]
    log_probabilities = model.logits(states).log_softmax(1)[range(len(answers)), answers]
    scores = log_probabilities.float().cpu().numpy()
    terms = scores * is_inside, scores * (1 - is_inside), is_inside
    return np.column_stack([np.bincount(owners, term, len(phrases)) for term in terms])


def _around(phrase: str, sentence: str) -> tuple[str, str]:
    """The text before and after the phrase's first place."""
    spaced = re.compile(r"\s*".join(map(re.escape, phrase)))
    before, *after = spaced.split(compose_kana(sentence), maxsplit=1)
    if not after:
        raise TaiyakuError(
            f"The context does not hold {phrase}. Give the sentence with the phrase in its place."
        )
    return before[-_CHARACTERS_A_SIDE:], after[0][:_CHARACTERS_A_SIDE]


def context_features(
    phrase: str, hits: Sequence[Paraphrase], sentence: str, encoder: str
) -> dict[str, np.ndarray | float]:
    """Each hit's fit is measured against that of the phrase itself, and against the best hit's."""
    before, after = _around(phrase, sentence)
    fit = fits(before, [phrase, *(hit.paraphrase for hit in hits)], after, encoder)
    inside, around, subwords = (fit[1:] - fit[0]).T
    return {
        "bias": 1,
        "score in the dictionary": np.array([hit.score for hit in hits]),
        "fit inside": inside,
        "fit around": around,
        "subwords": subwords,
        "best fit inside": inside.max(),
        "best fit around": around.max(),
    }


def in_context(
    phrase: str, hits: list[Paraphrase], sentence: str, encoder: str
) -> list[Paraphrase]:
    """The hits, scored by the probability that each can replace the phrase in `sentence`.

    The phrase's own spellings are left out, since they choose no sense.
    """
    hits = [hit for hit in hits if not is_own_spelling(hit)]
    if not hits:
        _around(phrase, sentence)
        return []
    features = context_features(phrase, hits, sentence, encoder)
    scores = expit(LinearModel.shipped("context").logits(features)).tolist()
    return best_first(
        replace(hit, score=round(score, 4)) for hit, score in zip(hits, scores, strict=True)
    )
