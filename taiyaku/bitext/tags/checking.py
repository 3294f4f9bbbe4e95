"""The check that stands between a placement and the file: no markup may come out broken."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from taiyaku.bitext.tags.pairs import bare_text
from taiyaku.corpora.segments.marked import Code, Marked

OUT_OF_ORDER = "its placeholders would take the wrong arguments, unless they are numbered"


def _unnumbered(side: Marked) -> list[str | None]:
    return [code.identity for code in side.codes if code.is_unnumbered]


def _closed_early(side: Marked) -> Counter[str]:
    """For each kind of pair, how many codes close one that is not open."""
    depth = Counter[str]()
    early = Counter[str]()
    for code in side.codes:
        if code.role == "closing" and not depth[code.key]:
            early[code.key] += 1
        else:
            depth[code.key] += {"opening": 1, "closing": -1}.get(code.role, 0)
    return early


def _written(side: Marked, codes: Iterable[Code]) -> Counter[str]:
    return Counter(side.raw[code.start : code.end] for code in codes)


def fault_in(
    text: str, source: Marked, target: Marked, added: Sequence[Code], parse: Callable[[str], Marked]
) -> str | None:
    """What is wrong, if anything, with `text` as the `target` with the source's `added` codes."""
    try:
        result = parse(text)
    except SyntaxError:
        return "its elements would not nest"
    if _written(result, result.codes) != _written(target, target.codes) + _written(source, added):
        return "a code would be lost or doubled"
    if bare_text(result) != bare_text(target):
        return "its text would change"
    if _closed_early(result) - _closed_early(source) - _closed_early(target):
        return "a pair would close before it opens"
    if any(code.role == "value" for code in added) and _unnumbered(result) != _unnumbered(source):
        return OUT_OF_ORDER
    places = {code.identity: n for n, code in enumerate(result.codes)}
    for first, second in pairwise(code for code in source.codes if code.role != "closing"):
        is_bound = second.keeps_order and (first in added or second in added)
        if is_bound and places.get(first.identity, -1) > places.get(second.identity, len(text)):
            return "codes that must keep their order would not"
    return None
