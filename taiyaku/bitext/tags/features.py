"""The places that a span could take in a translation, and the evidence for each.

N `ranges` of the translation's W pieces are an array `[2, N]`: the first piece of each, and the
piece after its last. A lone tag's ranges are empty, one for each of the W + 1 gaps.
"""

import re
import unicodedata
from itertools import pairwise

import numpy as np

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.brackets import enclosed, unbalanced, without_brackets
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.marked import Span
from taiyaku.language.word_kinds import FUNCTION, HELPER, KINDS, MARK, NOUN, is_content
from taiyaku.shipped.linear import Features

_EDGE = "edge"
_SHARPNESS = 20
_AFTER_NOUNS = [*"をがはのにでとへ", "です", "から", "として", "について"]
_BEFORE_NOUNS = [*"、。(（がはをにの", "", "または", "および"]
_DOUBLE_PARTICLES = "には", "のは", "ので", "のに"
_COUNTER = re.compile(
    "[件個枚人名回日月年時分秒行列席点本冊台円歳様つ内中用]"
    "|時間|週間|文字|ページ|番目|さん|[かヶ]月"
)
_ONE_QUOTE = str.maketrans("「」『』“”‘’'、。", '""""""""",.')


def candidates(
    span: Span, source: Words, target: Words, grid: WordGrid
) -> tuple[np.ndarray, Features]:
    """The span's possible ranges, and their features. `grid` has the source's pieces as rows."""
    pieces = without_brackets(source.texts, source.within(span.start, span.end))
    if pieces:
        # No range is far longer than the span would be in the other language.
        expected = len(pieces) * max(len(target) // len(source), 1)
        longest = min(8 + 4 * expected, len(target))
        first, extra = np.indices((len(target), longest))
        ranges = np.stack([first, first + extra + 1])[:, first + extra < len(target)]
        features = _link_features(pieces, target, grid, ranges)
        features |= _edge_features(target, ranges)
        features |= _shape_features(pieces, source, target, ranges)
    else:
        ranges = target.gaps
        features = _gap_features(pieces.start, source, target, grid, span.is_value)
    return ranges, {name: values.astype(np.float32) for name, values in features.items()}


def _sums(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """`[N]` the sum of the pieces' `values` `[W]` in each range."""
    before, through = np.append(0, np.cumsum(values))[ranges]
    return through - before


def _padded(values: np.ndarray, outside: object = 0) -> np.ndarray:
    """`[2, W + 1]` the values of the piece before each gap, and of the piece after it."""
    padded = np.concatenate([[outside], values, [outside]])
    return np.stack([padded[:-1], padded[1:]])


def _at_edges(values: np.ndarray, ranges: np.ndarray, outside: bool = False) -> np.ndarray:
    """`[4, N]` the values of the piece before each range, its first, its last and the next."""
    return np.concatenate(_padded(values, outside)[:, ranges].swapaxes(0, 1))


def _link_features(pieces: range, target: Words, grid: WordGrid, ranges: np.ndarray) -> Features:
    """Whether a range is tied to the span or to the rest of the source, by links and cosines."""
    content = is_content(target.kinds)
    features = {"content": _sums(content, ranges), "grammar": _sums(~content, ranges)}
    sharp = np.exp(_SHARPNESS * grid.cosines)
    similar = sharp / np.sqrt(sharp.sum(0) * sharp.sum(1, keepdims=True))
    for name, rows in {
        "links: span's": grid.links[pieces],
        "links: rest's": np.delete(grid.links, pieces, 0),
        "cosines: span's": similar[pieces],
        "cosines: rest's": np.delete(similar, pieces, 0),
    }.items():
        ties = rows.max(0, initial=0)
        before, first, last, after = _at_edges(ties, ranges)
        features |= {
            f"{name} content": _sums(ties * content, ranges),
            f"{name} grammar": _sums(ties * ~content, ranges),
            f"{name} at the ends": first + last,
            f"{name} next door": before + after,
        }
    return features


def _edge_features(target: Words, ranges: np.ndarray) -> Features:
    """The kinds of words on both sides of each tag."""
    traits = {kind: target.kinds == kind for kind in (*KINDS, _EDGE)}
    traits["capital"] = np.array([text[:1].isupper() for text in target.texts])
    features = {
        f"{target.language}: {trait} {place}": values
        for trait, holds in traits.items()
        for place, values in zip(
            ("before", "first", "last", "after"),
            _at_edges(holds, ranges, trait == _EDGE),
            strict=True,
        )
    }
    # A sentence's first word has a capital anyway.
    features[f"{target.language}: capital before"] &= ranges[0] > 1
    return features


def _sizes(side: Words) -> np.ndarray:
    """`[W]` lengths, in which a character of Japanese says as much as two of English."""
    return np.array([len(text) * (1 if text.isascii() else 2) for text in side.texts])


def _shape_features(pieces: range, source: Words, target: Words, ranges: np.ndarray) -> Features:
    """Length, spelling and brackets."""
    text = "".join(source.texts[pieces.start : pieces.stop])
    joined = "".join(target.texts)
    offsets = np.cumsum([0, *map(len, target.texts)])
    begins_a_copy = np.array([joined.startswith(text, offset) for offset in offsets])
    start, end = offsets[ranges]
    ratio = (_sums(_sizes(target), ranges) + 2) / (_sizes(source)[pieces].sum() + 2)
    is_word = target.kinds != MARK
    is_whole = np.delete(source.kinds == MARK, pieces).all()
    was_unbalanced = unbalanced(source.texts, np.array([pieces.start, pieces.stop]))
    return {
        "longer": np.log(ratio).clip(0),
        "copied": begins_a_copy[ranges[0]] & (end - start == len(text)),
        "both whole": (_sums(is_word, ranges) == is_word.sum()) & is_whole,
        "in brackets": enclosed(target.texts, ranges),
        "unbalanced": unbalanced(target.texts, ranges) & ~was_unbalanced,
    }


def _lacks_noun(before: str, after: str) -> bool:
    """Whether a particle or a copula has nothing to attach to here, as in 、を or がです."""
    return (
        after in _AFTER_NOUNS
        and before in _BEFORE_NOUNS
        and before + after not in _DOUBLE_PARTICLES
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_ONE_QUOTE)


def _gap_features(
    gap: int, source: Words, target: Words, grid: WordGrid, is_value: bool
) -> Features:
    """A lone tag stays beside its neighbours' translations, or fills the hole of a missing noun."""
    gaps = np.arange(len(target) + 1)
    is_start = gaps == 0
    is_end = gaps == len(target)
    spaces = np.array([target.side.raw[slice(*target.gap(n))].count(" ") for n in gaps.tolist()])
    texts = ["", *target.texts, ""]
    kinds = _padded(target.kinds, _EDGE)
    before, behind = kinds
    after_no_word, before_no_word = np.isin(kinds, (MARK, _EDGE))
    before_grammar = ~is_content(behind) & ~is_end
    in_parentheses = (np.array(texts[:-1]) == "(") & before_grammar
    needs_a_space = ~(is_start | before_no_word | target.japanese)
    # The links of the source's words on each side of the tag, up to each gap.
    left, right = (np.append(0, rows.sum(0)).cumsum() for rows in np.split(grid.links, [gap]))
    features = {
        "crossings": (left[-1] - left + right) / (left[-1] + right[-1] + 0.05),
        "both at the start": is_start & (gap == 0),
        "both at the end": is_end & (gap == len(source)),
        "lacks a noun": np.array([_lacks_noun(*two) for two in pairwise(texts)]),
        "spare space": spaces > needs_a_space,
        "two spaces": spaces > 1,
        "in brackets": enclosed(target.texts, target.gaps) | in_parentheses,
        **{f"{target.language} before a {kind}": behind == kind for kind in (MARK, HELPER, NOUN)},
        f"{target.language} between words": ~(after_no_word | before_no_word),
        f"{target.language} grammar after content": is_content(before) & before_grammar,
    }
    for side, rows in (("left", grid.links[:gap][::-1]), ("right", grid.links[gap:])):
        # A word of the source counts half as much with each step away from the tag.
        nearby = (rows.T * 0.5 ** np.arange(len(rows))).max(1, initial=0)
        features[f"{side} links before"], features[f"{side} links after"] = _padded(nearby)
    if not is_value:
        return {f"gap: {name}": values for name, values in features.items()}

    # A value keeps the mark before it, and stands before its counter or its particle.
    mark = _plain(["", *source.texts][gap])
    previous, following = _padded(np.array([_plain(text) for text in target.texts]), "")
    is_counter = np.array([bool(_COUNTER.fullmatch(text)) for text in following])
    counts = target.japanese & is_counter & ~np.char.isdigit(previous)
    leans = target.japanese & np.isin(following, _AFTER_NOUNS)
    is_bare = after_no_word | (before == FUNCTION)
    features |= {
        "same mark before": (previous == mark) & bool(mark and not mark.isalnum()),
        "before a counter": counts,
        "before a counter that has no word": counts & is_bare,
        "before a particle that has no word": leans & is_bare,
        "at the start": is_start,
        "at a spaced start": is_start & (spaces > 0),
        "at a spaced end": is_end & (spaces > 0),
        "before a mark or the end, after a space": before_no_word & (spaces > 0),
    }
    return {f"value: {name}": values for name, values in features.items()}
