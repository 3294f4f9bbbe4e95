"""The places that a span could take in a translation, and the evidence for each."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.brackets import enclosed, unbalanced, without_brackets
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.marked import Span
from taiyaku.language.word_kinds import FUNCTION, HELPER, KINDS, MARK, NOUN, is_content
from taiyaku.shipped.linear import Features, LinearModel

_EDGE = "edge"
_SHARPNESS = 20
_AFTER_NOUNS = {*"をがはのにでとへ", "です", "から", "として", "について"}
_BEFORE_NOUNS = {*"、。(（がはをにの", "", "または", "および"}
_COUNTER = re.compile(
    "(?:[件個枚人名回日月年時分秒行列席点本冊台円歳様つ内中用]|時間|週間|文字|ページ|番目|さん|[かヶ]月)$"
)
_ONE_QUOTE = str.maketrans("「」『』“”‘’'、。", '""""""""",.')
# A character of Japanese says about as much as this many of English.
_JAPANESE_WEIGHT = 2.0


@dataclass(frozen=True)
class Candidates:
    """N ranges of the translation's pieces, from `first` `[N]` up to `after` `[N]`.

    A lone tag's are empty.
    """

    first: np.ndarray
    after: np.ndarray
    features: Features

    def logits(self, model: LinearModel, target: Words) -> np.ndarray:
        """The model has features for ranges, lone tags and values, and some of each are for one
        language.
        """
        kind = _kind_of(next(iter(self.features)))
        other = "en" if target.japanese else "ja"
        own = model.part(
            lambda name: (
                _kind_of(name) == kind
                and not name.removeprefix(kind).startswith((f"{other}:", f"{other} "))
            )
        )
        return own.logits(self.features)


def _kind_of(name: str) -> str:
    return next((kind for kind in ("gap: ", "value: ") if name.startswith(kind)), "")


def candidates(span: Span, source: Words, target: Words, grid: WordGrid) -> Candidates:
    """`grid` has the source's pieces as its rows."""
    pieces = without_brackets(source.texts, source.within(span.start, span.end))
    if pieces:
        first, after = _ranges(len(pieces), len(source), len(target))
        features = _link_features(pieces, source, target, grid, first, after)
        features |= _edge_features(pieces, source, target, first, after)
        features |= _shape_features(pieces, source, target, first, after)
    else:
        first = after = np.arange(len(target) + 1)
        features = _gap_features(pieces.start, source, target, grid)
        if span.is_value:
            features |= _value_features(pieces.start, source, target)
            features = {
                f"value: {name.removeprefix('gap: ')}": values for name, values in features.items()
            }
    return Candidates(
        first, after, {name: values.astype(np.float32) for name, values in features.items()}
    )


def _ranges(size: int, source: int, target: int) -> tuple[np.ndarray, np.ndarray]:
    """All that are not far longer than a span of this `size` would be."""
    longest = min(8 + 4 * size * max(target // source, 1), target)
    first = np.arange(target).repeat(longest)
    after = np.add.outer(np.arange(target), np.arange(longest) + 1).ravel()
    return first[after <= target], after[after <= target]


def _language(words: Words) -> str:
    return "ja" if words.japanese else "en"


def _before(values: np.ndarray, edge: object = 0) -> np.ndarray:
    """From `[W]` to `[W + 1]`: the value of the piece before each gap."""
    return np.concatenate([np.array([edge]), values])


def _after(values: np.ndarray, edge: object = 0) -> np.ndarray:
    return np.concatenate([values, np.array([edge])])


def _sums(values: np.ndarray, first: np.ndarray, after: np.ndarray) -> np.ndarray:
    running = _before(np.cumsum(values))
    return running[after] - running[first]


def _link_features(
    pieces: range,
    source: Words,
    target: Words,
    grid: WordGrid,
    first: np.ndarray,
    after: np.ndarray,
) -> Features:
    """Whether a range's pieces are tied to the span or to the rest of the source, by links and by
    cosines.
    """
    inside = np.isin(np.arange(len(source)), pieces)
    importance = np.where(is_content(source.kinds), 1.0, 0.2)[inside]
    content = is_content(target.kinds)
    sharp = np.exp(_SHARPNESS * grid.cosines)
    features = Features()
    similar = sharp / np.sqrt(sharp.sum(0, keepdims=True) * sharp.sum(1, keepdims=True))
    for name, cells in (("links", grid.links), ("cosines", similar)):
        own = cells[inside].max(0)
        other = cells[~inside].max(0, initial=0)
        # A verb's ending may be far from the adverb that is linked to it too, as ない is from
        # 絶対に.
        ties = cells[inside] * np.where(target.japanese & (target.kinds == HELPER), 0.1, 1)
        shares = importance @ (ties / (ties.sum(1, keepdims=True) + 0.05)) / importance.sum()
        covered = _sums(shares, first, after)
        features |= {
            f"{name}: share of the span": covered,
            f"{name}: log share": np.log(covered.clip(0) + 0.05),
        }
        for tie, values in (("own", own), ("other", other)):
            features |= {
                f"{name}: {tie} content": _sums(values * content, first, after),
                f"{name}: {tie} grammar": _sums(values * ~content, first, after),
                f"{name}: {tie} at the ends": values[first] + values[after - 1],
                f"{name}: {tie} next door": _before(values)[first] + _after(values)[after],
            }
    return features | {
        "content": _sums(content, first, after),
        "grammar": _sums(~content, first, after),
    }


def _edge_features(
    pieces: range, source: Words, target: Words, first: np.ndarray, after: np.ndarray
) -> Features:
    """The kinds of words on both sides of each tag."""
    language = _language(target)
    features = Features()
    before = _before(target.kinds, _EDGE)
    behind = _after(target.kinds, _EDGE)
    for place, kinds, gaps in (
        ("before", before, first),
        ("first", behind, first),
        ("last", before, after),
        ("after", behind, after),
    ):
        features |= {
            f"{language}: {kind} {place}": (kinds == kind)[gaps] for kind in (*KINDS, _EDGE)
        }
    compound = (before == NOUN) & (behind == NOUN)
    in_word = _after(target.continues, False)
    capital = np.array([text[:1].isupper() for text in target.texts])
    features |= {
        f"{language}: opens in a compound": compound[first],
        f"{language}: closes in a compound": compound[after],
        f"{language}: cuts a word": in_word[first] * 1 + in_word[after],
        f"{language}: capital first": capital[first],
        f"{language}: capital last": capital[after - 1],
        f"{language}: capital before": _before(capital)[first] * (first > 1),
        f"{language}: capital after": _after(capital)[after],
    }
    own = source.kinds[[pieces[0], pieces[-1]]]
    marks = (target.kinds[first] == MARK) * 1 + (target.kinds[after - 1] == MARK)
    grammar = ~is_content(target.kinds) & (target.kinds != MARK)
    features["marks at the ends differ"] = abs(marks - (own == MARK).sum())
    features["grammar at the ends of both"] = (grammar[first] | grammar[after - 1]) & (
        (~is_content(own) & (own != MARK)).any()
    )
    return features


def _shape_features(
    pieces: range, source: Words, target: Words, first: np.ndarray, after: np.ndarray
) -> Features:
    """Length, spelling and brackets."""
    own = "".join(source.texts[pieces.start : pieces.stop])
    lengths = np.array(list(map(len, target.texts)))
    sizes = [
        np.array([len(text) * (1 if text.isascii() else _JAPANESE_WEIGHT) for text in words.texts])
        for words in (source, target)
    ]
    ratio = np.log((_sums(sizes[1], first, after) + 2) / (sizes[0][pieces].sum() + 2))
    joined = "".join(target.texts)
    offsets = _before(np.cumsum(lengths))
    copied = np.array([joined.startswith(own, offset) for offset in offsets])
    ends = np.array([pieces.start]), np.array([pieces.stop])
    bracketed = enclosed(target.texts, first, after)
    spoken = target.kinds != MARK
    whole = (source.kinds != MARK).sum() == (source.kinds[pieces] != MARK).sum()
    return {
        "longer": ratio.clip(0),
        "shorter": (-ratio).clip(0),
        "copied": copied[first] & (offsets[after] - offsets[first] == len(own)),
        "both whole": (_sums(spoken, first, after) == spoken.sum()) & whole,
        "marks differ": abs(_sums(~spoken, first, after) - (source.kinds[pieces] == MARK).sum()),
        "in brackets": bracketed,
        "both in brackets": bracketed & enclosed(source.texts, *ends),
        "unbalanced": unbalanced(target.texts, first, after) & ~unbalanced(source.texts, *ends),
    }


def _lacks_noun(before: str, after: str) -> bool:
    """Whether Japanese has a particle or a copula here with nothing to attach to, as in 、を or
    がです.
    """
    return (
        after in _AFTER_NOUNS
        and before in _BEFORE_NOUNS
        and before + after not in ("には", "のは", "ので", "のに")
    )


def _gap_features(gap: int, source: Words, target: Words, grid: WordGrid) -> Features:
    """A lone tag stays beside the translations of its neighbours, or fills a hole that a missing
    noun has left.
    """
    features = Features()
    for side, rows in (("left", grid.links[:gap][::-1]), ("right", grid.links[gap:])):
        near = (rows * 0.5 ** np.arange(len(rows))[:, None]).max(0, initial=0)
        features |= {
            f"gap: {side} links before": _before(near),
            f"gap: {side} links after": _after(near),
        }
    # The share of the links that would cross the tag.
    left, right = (_before(np.cumsum(rows.sum(0))) for rows in (grid.links[:gap], grid.links[gap:]))
    features["gap: crossings"] = (left[-1] - left + right) / (left[-1] + right[-1] + 0.05)
    before = _before(target.kinds, _EDGE)
    behind = _after(target.kinds, _EDGE)
    gaps = np.arange(len(target) + 1)
    spaces = np.array([target.side.raw[slice(*target.gap(n))].count(" ") for n in range(len(gaps))])
    between_words = np.isin(before, (MARK, _EDGE), invert=True) & np.isin(
        behind, (MARK, _EDGE), invert=True
    )
    usual = (
        np.zeros(len(gaps))
        if target.japanese
        else (before != _EDGE) & ~np.isin(behind, (MARK, _EDGE))
    )
    grammar = ~is_content(behind) & (behind != _EDGE)
    language = _language(target)
    in_parentheses = (_before(np.array(target.texts), "") == "(") & grammar
    return features | {
        "gap: both at the start": (gaps == 0) & (gap == 0),
        "gap: both at the end": (gaps == len(target)) & (gap == len(source)),
        "gap: only the target's end": (gaps == len(target)) & (gap < len(source)),
        "gap: lacks a noun": np.array(
            list(map(_lacks_noun, ["", *target.texts], [*target.texts, ""]))
        ),
        f"gap: {language} before a mark": behind == MARK,
        f"gap: {language} before a helper": behind == HELPER,
        f"gap: {language} before a noun": behind == NOUN,
        "gap: spare space": spaces > usual,
        "gap: two spaces": spaces > 1,
        "gap: in a word": _after(target.continues, False),
        "gap: in brackets": enclosed(target.texts, gaps, gaps) | in_parentheses,
        f"gap: {language} between words": between_words,
        f"gap: {language} grammar after content": is_content(before) & grammar,
        f"gap: {language} no content": ~is_content(before)
        & grammar
        & (behind != MARK if target.japanese else True),
    }


def _value_features(gap: int, source: Words, target: Words) -> Features:
    """A value keeps the marks round it, and stands before its counter or its particle."""
    texts, own = (
        [
            "",
            *(unicodedata.normalize("NFKC", text).translate(_ONE_QUOTE) for text in side.texts),
            "",
        ]
        for side in (target, source)
    )
    before = np.array(texts[:-1])
    behind = np.array(texts[1:])
    gaps = np.arange(len(target) + 1)
    is_mark = [bool(text) and not text.isalnum() for text in own[gap : gap + 2]]
    spaces = np.array([target.side.raw[slice(*target.gap(n))].count(" ") for n in range(len(gaps))])
    counts = np.array(
        [target.japanese and bool(_COUNTER.match(text)) for text in behind]
    ) & ~np.char.isdigit(before)
    leans = target.japanese & np.isin(behind, list(_AFTER_NOUNS))
    is_bare = np.isin(_before(target.kinds, _EDGE), (MARK, _EDGE, FUNCTION))
    return {
        "same mark before": (before == own[gap]) & is_mark[0],
        "same mark after": (behind == own[gap + 1]) & is_mark[1],
        "before a counter": counts,
        "before a counter that has no word": counts & is_bare,
        "before a particle at the start": leans & (gaps == 0),
        "before a particle that has no word": leans & is_bare,
        "at the start": gaps == 0,
        "at a spaced start": (gaps == 0) & (spaces > 0),
        "at a spaced end": (gaps == len(target)) & (spaces > 0),
        "after a last colon": (gaps == len(target)) & (before == ":"),
        "before a mark or the end, after a space": (spaces > 0)
        & np.isin(_after(target.kinds, _EDGE), (MARK, _EDGE)),
    }
