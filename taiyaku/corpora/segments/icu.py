"""ICU messages, such as `{n, plural, one {a seat} other {# seats}}`, as their stretches of text."""

import re

from taiyaku.language.offsets import Offsets

_MARK = re.compile(r"(?P<choice>\{\s*[\w.]+\s*,\s*(?:plural|select|selectordinal)\s*,)|\{[\w.]+(?:,[^{}]*)?\}|[{}]")
Place = tuple[str, ...]
"""For each choice round a stretch, its number and the branch's name. Last comes the stretch's own number."""


def stretches(text: str) -> dict[Place, Offsets]:
    """A text that is no such message, or a malformed one, is one stretch."""
    whole: dict[Place, Offsets] = {("0",): (0, len(text))}
    found: dict[Place, Offsets] = {}
    if "select" not in text and "plural" not in text:
        return whole
    path, start, depth = ["0"], 0, 0
    while mark := _MARK.search(text, start) if not depth % 2 else re.compile("[{}]").search(text, start):
        position = start
        while mark and not depth % 2 and not mark["choice"] and len(mark[0]) > 1:
            mark = _MARK.search(text, mark.end())
        if not mark:
            break
        if not depth % 2:
            found[tuple(path)] = position, mark.start()
            if mark[0] == "{" or (mark[0] == "}" and not depth):
                return whole
            path, depth = (path, depth + 1) if mark["choice"] else (path[:-2], depth - 1)
        elif mark[0] == "{":
            path, depth = [*path, "".join(text[position : mark.start()].split()[-1:]), "0"], depth + 1
        else:
            path, depth = [*path[:-1], str(int(path[-1]) + 1)], depth - 1
        start = mark.end()
    return whole if depth else found | {tuple(path): (start, len(text))}


def counterpart(place: Place, others: dict[Place, Offsets]) -> Place | None:
    """A language that lacks a branch, as Japanese lacks `one`, says it in `other`."""
    general = tuple("other" if n % 2 else name for n, name in enumerate(place))
    return next((own for own in (place, general) if own in others), None)


def general_case(text: str) -> str:
    """The message as it reads when every choice is `other`."""
    found = stretches(text)
    kept = sorted(span for place, span in found.items() if set(place[1::2]) <= {"other"})
    return "".join(text[start:end] for start, end in kept if start < end) or text
