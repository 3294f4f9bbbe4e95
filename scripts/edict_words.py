"""Write EDICT as a word list for `paraphrase build --word-list`, with senses and marks.

Misspellings, bound forms such as suffixes, and the rare readings of a common word are left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, product
from pathlib import Path

from jsonargparse import auto_cli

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
_FIELDS = """
anat archit astron baseb biol bot Buddh bus chem Christn comp econ engr finc food geol hanaf law
ling MA mahj math med mil music physics Shinto shogi sports sumo zool
""".split()  # noqa: SIM905


def labels_of(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", _LABELS.match(text)[0]))


def senses(text: str) -> list[tuple[set[str], set[str], list[str]]]:
    """The parts of speech, labels and glosses of each. A part of speech holds until the next."""
    numbered = []
    kinds = set()
    for field in text.split("/"):
        labels = labels_of(field)
        named = set(filter(_PARTS_OF_SPEECH.fullmatch, labels))
        kinds = named or kinds
        if named or not numbered or any(map(str.isdigit, labels)):
            glosses = []
            numbered.append((kinds - _BOUND, labels, glosses))
        if field != "(P)":
            glosses.append(_LABELS.sub("", field, count=1))
    return numbered


def entries(path: Path) -> Iterator[tuple[str, str | None, str, bool]]:
    """Each word with its reading, its senses, and whether it is common."""
    matches = map(_LINE.fullmatch, path.read_text(encoding="euc_jp").splitlines()[1:])
    lines = [(*match.groups(), match[3].endswith("(P)")) for match in matches if match]
    common = {word for word, _, _, is_common in lines if is_common}
    for word, reading, text, is_common in lines:
        if is_common or not (word in common or _MISSPELT & labels_of(text)):
            yield word, reading, text, is_common


def rows(path: Path) -> Iterator[str]:
    known = defaultdict(list)
    for word, reading, text, is_common in entries(path):
        for kinds, labels, glosses in senses(text):
            spelling = reading if reading and "uk" in labels and is_common else word
            # Each reading of a word has a line, with the same senses.
            if glosses in known[spelling]:
                continue
            known[spelling].append(glosses)
            marks = ["common"] * is_common + [mark for mark in _MARKS if labels & _MARKS[mark]]
            field = next(filter(labels.__contains__, _FIELDS), "")
            # As the dictionary has them: 購入 is also 購入する, and 静か is 静かな.
            endings = compress(("", "する", "な"), (kinds, "vs" in kinds, "adj-na" in kinds))
            sense = len(known[spelling])
            for ending, gloss in product(endings, glosses):
                yield f"{spelling}{ending}\t{gloss}\t{sense}\t{field}\t{' '.join(marks)}\n"


def main(edict: Path, output: Path) -> None:
    """`edict` is the file of that name, in EUC-JP."""
    with text_output(output) as file:
        file.write("ja\tgloss\tsense\tfield\tmarks\n")
        file.writelines(rows(edict))


if __name__ == "__main__":
    auto_cli(main)
