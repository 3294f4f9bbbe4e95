"""Write EDICT as a word list for `paraphrase build --word-list`: a row for each gloss, with its
sense and marks.

Misspellings, bound forms such as suffixes, and the rare readings of a common word are left out.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taiyaku.storage.atomic import text_output

_LINE = re.compile(r"(\S+) (?:\[(\S+)\] )?/(.*)/")
_LABELS = re.compile(r"(?:\([\w,:-]+\) )*")
_PARTS_OF_SPEECH = re.compile(
    r"n|n-.*|pn|num|ctr|adj-.*|adv.*|v[1-5knrsz].*|aux.*|exp|int|conj|prt|pref|suf|cop.*|unc"
)
_BOUND = {"n-suf", "n-pref", "suf", "pref", "ctr", "prt", "aux", "aux-v", "aux-adj", "cop", "num"}
_MISSPELT = {"iK", "ik", "io", "oK", "ok"}
_MARKS = {
    "old": {"arch", "obs", "dated", "hist", "poet"},
    "rare": {"obsc", "rare"},
    "rude": {"derog", "vulg", "X", "sens"},
    "informal": {"col", "sl", "m-sl", "net-sl", "chn", "joc", "fam"},
    "polite": {"hon", "hum", "pol"},
}
_FIELDS = """anat archit astron baseb biol bot Buddh bus chem Christn comp econ engr finc food geol hanaf law ling MA
mahj math med mil music physics Shinto shogi sports sumo zool""".split()  # noqa: SIM905


class Sense(NamedTuple):
    labels: set[str]
    glosses: list[str]


def senses(text: str) -> list[Sense]:
    """A part of speech holds until another is named."""
    found: list[Sense] = []
    for field in text.split("/"):
        given = _LABELS.match(field)[0]
        labels = set(re.findall(r"[\w-]+", given))
        if not found or any(map(_PARTS_OF_SPEECH.fullmatch, labels)):
            found.append(Sense(labels, []))
        elif any(map(str.isdigit, labels)):
            found.append(
                Sense(labels | set(filter(_PARTS_OF_SPEECH.fullmatch, found[-1].labels)), [])
            )
        if field != "(P)":
            found[-1].glosses.append(field.removeprefix(given))
    return found


def forms(word: str, labels: set[str]) -> Iterator[str]:
    """As the dictionary has them: 購入 is also 購入する, and 静か is 静かな."""
    kinds = set(filter(_PARTS_OF_SPEECH.fullmatch, labels)) - _BOUND
    if kinds:
        yield word
    if "vs" in kinds:
        yield f"{word}する"
    if "adj-na" in kinds:
        yield f"{word}な"


def entries(path: Path) -> Iterator[tuple[str, str | None, str]]:
    """Each word with its reading and its senses."""
    lines = map(_LINE.fullmatch, path.read_text(encoding="euc_jp").splitlines()[1:])
    found = [line.groups() for line in lines if line]
    common = {word for word, _, text in found if text.endswith("(P)")}
    for word, reading, text in found:
        is_misspelt = _MISSPELT & set(re.findall(r"\w+", _LABELS.match(text)[0]))
        if text.endswith("(P)") or not (word in common or is_misspelt):
            yield word, reading, text


def rows(path: Path) -> Iterator[tuple[str, ...]]:
    numbers = Counter[str]()
    written = set()
    for word, reading, text in entries(path):
        is_common = text.endswith("(P)")
        for labels, glosses in senses(text):
            spelling = reading if reading and "uk" in labels and is_common else word
            # Each reading of a word has a line, with the same senses.
            if (spelling, *glosses) in written:
                continue
            written.add((spelling, *glosses))
            numbers[spelling] += 1
            marks = ["common"] * is_common + [
                mark for mark, names in _MARKS.items() if labels & names
            ]
            field = next((name for name in _FIELDS if name in labels), "")
            for form in forms(spelling, labels):
                yield from (
                    (form, gloss, str(numbers[spelling]), field, " ".join(marks))
                    for gloss in glosses
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edict", type=Path, help="the file `edict`, in EUC-JP")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    with text_output(given.output) as output:
        output.write("ja\tgloss\tsense\tfield\tmarks\n")
        output.writelines("\t".join(row) + "\n" for row in rows(given.edict))


if __name__ == "__main__":
    main()
