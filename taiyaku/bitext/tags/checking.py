"""The check that stands between a placement and the file: no markup may come out broken."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from taiyaku.corpora.segments.marked import Code, Marked

OUT_OF_ORDER = "its placeholders would take the wrong arguments, unless they are numbered"


def _unnumbered(side: Marked) -> list[str | None]:
    return [code.identity for code in side.codes if code.is_unnumbered]


def _closed_early(codes: Sequence[Code]) -> Counter[str]:
    """For each kind of pair, how many codes close one that is not open."""
    depth = Counter[str]()
    early = Counter[str]()
    for code in codes:
        if code.role == "closing" and not depth[code.key]:
            early[code.key] += 1
        else:
            depth[code.key] += {"opening": 1, "closing": -1}.get(code.role, 0)
    return early


def _apart(side: Marked) -> tuple[str, Counter[str]]:
    """Its text without its codes, and those as they are written."""
    ends = [0, *(code.end for code in side.codes)]
    starts = [*(code.start for code in side.codes), len(side.raw)]
    text = "".join(side.raw[end:start] for end, start in zip(ends, starts, strict=True))
    return text, Counter(side.raw[code.start : code.end] for code in side.codes)


def fault_in(
    text: str, source: Marked, target: Marked, added: Sequence[Code], parse: Callable[[str], Marked]
) -> str | None:
    """What is wrong with `text` as the `target` with the codes that were `added` from the `source`,
    if anything is.
    """
    try:
        result = parse(text)
    except SyntaxError:
        return "its elements would not nest"
    (before, had) = _apart(target)
    (after, has) = _apart(result)
    if has != had + Counter(source.raw[code.start : code.end] for code in added):
        return "a code would be lost or doubled"
    if before != after:
        return "its text would change"
    if _closed_early(result.codes) - _closed_early(source.codes) - _closed_early(target.codes):
        return "a pair would close before it opens"
    if any(code.role == "value" for code in added) and _unnumbered(result) != _unnumbered(source):
        return OUT_OF_ORDER
    places = {code.identity: n for n, code in enumerate(result.codes)}
    own = [one for one in source.codes if one.role != "closing"]
    bound = ((a, b) for a, b in pairwise(own) if b.keeps_order and (a in added or b in added))
    if any(places.get(a.identity, -1) > places.get(b.identity, len(text)) for a, b in bound):
        return "codes that must keep their order would not"
    return None
