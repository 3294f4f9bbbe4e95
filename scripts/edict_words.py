"""Write EDICT as a word list for `paraphrase build --word-list`: a word in its usual spelling and one gloss a row.

Common words are kept, and others if Sudachi knows them as one word. Old, rude and bound senses are left out.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from sudachipy import Dictionary

from taiyaku.storage.atomic import text_output

_LINE = re.compile(r"(\S+) (?:\[(\S+)\] )?/(.*)/")
_LABELS = re.compile(r"(?:\([\w,:-]+\) )*")
_BRACKETS = re.compile(r"\([^()]*\)")
_PARTS_OF_SPEECH = re.compile(r"n|n-.*|pn|num|ctr|adj-.*|adv.*|v[1-5knrsz].*|aux.*|exp|int|conj|prt|pref|suf|cop.*|unc")
_BOUND = {"n-suf", "n-pref", "suf", "pref", "ctr", "prt", "aux", "aux-v", "aux-adj", "cop", "num"}
_UNWANTED = {"arch", "obs", "obsc", "rare", "derog", "vulg", "X", "sens", "sl", "m-sl", "net-sl", "chn", "joc"}
_MISSPELT = {"iK", "ik", "io", "oK", "ok"}


def senses(text: str) -> Iterator[tuple[set[str], str]]:
    """Each gloss with the labels of its sense. A part of speech holds until another is named."""
    labels: set[str] = set()
    for field in text.split("/"):
        given = _LABELS.match(field)[0]
        own = set(re.findall(r"[\w-]+", given))
        if any(map(_PARTS_OF_SPEECH.fullmatch, own)):
            labels = own
        elif any(map(str.isdigit, own)):
            labels = own | set(filter(_PARTS_OF_SPEECH.fullmatch, labels))
        gloss = " ".join(_BRACKETS.sub("", _BRACKETS.sub("", field.removeprefix(given))).split())
        if gloss and "..." not in gloss:
            yield labels, gloss


def forms(word: str, labels: set[str]) -> Iterator[str]:
    """As the dictionary has them: 購入 is also 購入する, and 静か is 静かな."""
    kinds = set(filter(_PARTS_OF_SPEECH.fullmatch, labels)) - _BOUND
    yield from [word] * bool(kinds) + [f"{word}する"] * ("vs" in kinds) + [f"{word}な"] * ("adj-na" in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edict", type=Path, help="the file `edict`, in EUC-JP")
    parser.add_argument("output", type=Path)
    given, sudachi = parser.parse_args(), Dictionary(dict="core").tokenizer()
    lines = map(_LINE.fullmatch, given.edict.read_text(encoding="euc_jp").splitlines()[1:])
    entries = [line.groups() for line in lines if line]
    common, rows = {word for word, _, text in entries if text.endswith("(P)")}, {}
    for word, reading, text in entries:
        # The rare readings of a common word are other words.
        if not text.endswith("(P)"):
            morphemes = sudachi.tokenize(word)
            is_known = len(morphemes) == 1 and not morphemes[0].is_oov()
            if word in common or not is_known or _MISSPELT & set(re.findall(r"\w+", _LABELS.match(text)[0])):
                continue
        for labels, gloss in senses(text):
            spelling = reading if reading and "uk" in labels and text.endswith("(P)") else word
            if not labels & _UNWANTED:
                rows |= dict.fromkeys((form, gloss) for form in forms(spelling, labels))
    with text_output(given.output) as output:
        output.write("ja\ten\n")
        output.writelines(f"{word}\t{gloss}\n" for word, gloss in rows)


if __name__ == "__main__":
    main()
