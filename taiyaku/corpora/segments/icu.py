"""ICU messages, such as `{n, plural, one {a seat} other {# seats}}`, as their stretches of text."""

import re

from taiyaku.language.offsets import Offsets

_CHOICE = r"\{\s*[\w.]+\s*,\s*(?:plural|select|selectordinal)\s*,(?:\s*offset:\s*\d+)?"
_BRANCH = r"(?P<branch>[^\s{}]+)\s*\{"
_VALUE = r"\{[\w.]+(?:,[^{}]*)?}"
# A choice starts or a branch ends, and then a branch starts or the choice ends.
_MARK = re.compile(rf"(?:(?P<choice>{_CHOICE})|}})\s*(?:{_BRANCH}|}})|(?P<value>{_VALUE})")

Place = tuple[int | str, ...]
"""For each choice round a stretch, its number and the branch's name.

Last comes the stretch's own number.
"""


def stretches(text: str) -> dict[Place, Offsets]:
    """A text that is no such message, or a malformed one, is one stretch."""
    path: Place = (0,)
    whole = {path: (0, len(text))}
    if "select" not in text and "plural" not in text:
        return whole
    places = {}
    start = 0
    for mark in _MARK.finditer(text):
        if mark["value"]:
            continue
        places[path] = start, mark.start()
        start = mark.end()
        if mark["choice"]:
            path += mark["branch"], 0
        elif len(path) == 1:
            return whole
        elif mark["branch"]:
            path = *path[:-2], mark["branch"], 0
        else:
            path = *path[:-3], int(path[-3]) + 1
    return places | {path: (start, len(text))} if len(path) == 1 else whole


def counterpart(place: Place, others: dict[Place, Offsets]) -> Place | None:
    """A language that lacks a branch, as Japanese lacks `one`, says it in `other`."""
    general = tuple("other" if isinstance(step, str) else step for step in place)
    return next(filter(others.__contains__, (place, general)), None)


def general_case(text: str) -> str:
    """The message as it reads when every choice is `other`."""
    general = ""
    for place, (start, end) in stretches(text).items():
        if set(place[1::2]) <= {"other"}:
            general += text[start:end]
    return general or text
