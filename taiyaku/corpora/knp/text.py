"""KNP files as documents of checked lines, which can be written back with other relations."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, starmap
from pathlib import Path
from typing import NamedTuple

from taiyaku.corpora.text import read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import EXOPHORA, Morpheme, Referent

log = logging.getLogger(__name__)

# KC puts a running number before the parent's.
_UNIT = re.compile(r"([*+])(?: [0-9]+)? (-1[DPAI]|[0-9]{1,6}[DPAI])(?: +(<.*))? *")
_WORD = r"\\ |[^ ]+| "
_GRAMMAR = r"([^ ]+) [0-9]+ ([^ ]+) [0-9]+ [^ ]+ [0-9]+ ([^ ]+) [0-9]+(?: .*)?"
# Juman++ keeps the spaces of an emoticon, in its text, its reading and its lemma alike.
_MORPHEMES = [
    re.compile(rf"({_WORD}) ({_WORD}) (?:({_WORD}) )?{_GRAMMAR}"),
    *(re.compile(rf"((?:[^ ]+ ){{{n}}}[^ ]+) " * 3 + _GRAMMAR) for n in range(1, 9)),
]
_SENTENCE_ID = re.compile(r"# ?S-ID: ?([^ \t]+)")
# Ids of KWDLC, the Wikipedia corpus and KC may end in a part number after the sentence's.
_DOCUMENT_ID = re.compile(r"(w[0-9]{6}-[0-9]{10}|wiki[0-9]{8}|[0-9]{9})(?:-[0-9]+)+|(.+)-[0-9]+")
_OFFSETS = re.compile("[0-9]+-[0-9]+ ")
_ANALYSES = re.compile(r'<rel type=".*?"/>|<(?:述語項構造|格解析結果):[^>]*>')
_RELATION = '<rel type="{}" target="{}" sid="{}" id="{}"/>'
# KNP has no escapes, and the ids identify a relation's target: its name is only for people.
_UNQUOTABLE = str.maketrans('"<> ', "”＜＞\u3000")


class KnpLine(NamedTuple):
    """`kind` is `*` for a phrase, `+` for a base phrase, `m` for a morpheme, and else `#`."""

    kind: str
    text: str


class KnpSentence(NamedTuple):
    id: str
    line: int
    lines: list[KnpLine]

    def texts(self, kind: str) -> list[str]:
        return [line.text for line in self.lines if line.kind == kind]

    @property
    def size(self) -> int:
        """The number of base phrases. A sentence that KNP failed on has none."""
        return len(self.texts("+"))


class KnpDocument(NamedTuple):
    id: str
    path: Path
    sentences: list[KnpSentence]

    def places(self) -> list[tuple[str, int]]:
        """Each base phrase as a `rel` tag names it: by its sentence's id and its number there."""
        return [(sentence.id, n) for sentence in self.sentences for n in range(sentence.size)]

    def morphemes(self) -> Iterator[Morpheme]:
        for sentence in self.sentences:
            for match in filter(None, map(_match_morpheme, sentence.texts("m"))):
                text, _, lemma, *grammar = match.groups()
                if text in ("\\␣", "\\ "):
                    text = " "
                yield Morpheme(text, text if lemma == "*" else lemma, *grammar)

    def with_relations(
        self, relations: Mapping[int, list[tuple[str, Referent]]], names: list[str]
    ) -> str:
        """The text with `relations` in place of its `rel` tags, given each base phrase's name."""
        places = self.places()

        def tag(relation: str, referent: Referent) -> str:
            if referent < 0:
                return f'<rel type="{relation}" target="{EXOPHORA[referent]}"/>'
            name = names[referent].translate(_UNQUOTABLE)
            return _RELATION.format(relation, name, *places[referent])

        written = ""
        indices = count()
        for sentence in self.sentences:
            for kind, text in sentence.lines:
                if kind == "+":
                    _, dependency, features = f"{text} ".split(" ", 2)
                    tags = "".join(starmap(tag, relations.get(next(indices), ())))
                    text = f"+ {dependency} {tags}{_ANALYSES.sub('', features)}".rstrip(" ")
                written += text + "\n"
            written += "EOS\n"
        return written


def _match_morpheme(text: str) -> re.Match | None:
    for pattern in _MORPHEMES:
        if match := pattern.fullmatch(text):
            return match
    return None


def _classify(text: str) -> KnpLine | None:
    if unit := _UNIT.fullmatch(text):
        return KnpLine(unit[1], " ".join(filter(None, unit.groups())).rstrip(" "))
    if word := _match_morpheme(text):
        if not word[3]:
            # Some of KC's lines lack the lemma, which other readers need.
            text = f"{word[1]} {word[2]} {word[1]}{text[word.end(2) :]}".rstrip(" ")
        return KnpLine("m", text)
    return KnpLine("#", text) if text.startswith(("#", "@ ", ";;")) else None


def kinds_of(lines: Iterable[KnpLine]) -> str:
    """A character for each line but comments, such as `*+mm+m`."""
    return "".join(kind for kind, _ in lines if kind != "#")


def _fault(path: Path, line: int, cause: str) -> TaiyakuError:
    return TaiyakuError(f"{path}, line {line}: {cause}")


def _sentence(lines: list[KnpLine], path: Path, start: int, default_id: str) -> KnpSentence:
    if not re.fullmatch(r"(\*(\+m+)+)*", kinds_of(lines)):
        raise _fault(
            path,
            start,
            "a sentence needs phrase (*) lines, each with base phrase (+) lines, each with "
            "morphemes.",
        )
    words = [text for kind, text in lines if kind == "m"]
    if words and words[0].startswith("0-") and all(map(_OFFSETS.match, words)):
        raise _fault(
            path,
            start,
            f"the words are offsets such as {words[0].split()[0]}. The Kyoto Corpus's newspaper "
            "text must be restored first: run its auto_conv with the Mainichi 1995 CD-ROM.",
        )
    for kind, text in lines:
        if kind == "#" and (match := _SENTENCE_ID.match(text)):
            return KnpSentence(match[1], start, lines)
    return KnpSentence(default_id, start, [KnpLine("#", f"# S-ID:{default_id}"), *lines])


def _sentences(path: Path, encoding: str, prefix: str) -> Iterator[KnpSentence]:
    """One without an id gets the `prefix` and its number."""
    lines: list[KnpLine] = []
    numbers = count(1)
    for number, text in enumerate(read_lines(path, encoding), 1):
        if not lines:
            start = number
        if text.rstrip(" \t") == "EOS":
            yield _sentence(lines, path, start, f"{prefix}-{next(numbers)}")
            lines = []
        elif line := _classify(text):
            if _SENTENCE_ID.match(text) and "m" in kinds_of(lines):
                raise _fault(path, number, "the sentence above does not end with EOS.")
            lines.append(line)
        elif text.strip(" \t"):
            raise _fault(path, number, f"not a line of the KNP format: {text[:60]!r}.")
    if kinds_of(lines):
        raise _fault(path, start, "the last sentence does not end with EOS. Is the file cut short?")


def read_knp(path: Path, encoding: str) -> Iterator[KnpDocument]:
    """Documents: consecutive sentences whose ids share a prefix, or else the whole file."""
    stem = path.name.split(".")[0]
    name = None
    sentences: list[KnpSentence] = []
    for sentence in _sentences(path, encoding, re.sub("[^A-Za-z0-9_]", "_", stem)):
        # A sentence without words joins its neighbour's document, so that no document is empty.
        if sentence.size:
            match = _DOCUMENT_ID.fullmatch(sentence.id)
            next_name = (match[1] or match[2]) if match else stem
            if name is not None and name != next_name:
                yield KnpDocument(name, path, sentences)
                sentences = []
            name = next_name
        sentences.append(sentence)
    if name is not None:
        yield KnpDocument(name, path, sentences)
    elif sentences:
        log.warning("%s is left out: none of its %d sentences has words.", path, len(sentences))
