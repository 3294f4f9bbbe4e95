"""KNP files as documents of checked lines, which can be written back with other relations."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from taiyaku.corpora.text import AUTO, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import EXOPHORA, Referent

log = logging.getLogger(__name__)

# KC puts a running number before the parent's.
_UNIT = re.compile(r"([*+])(?: [0-9]+)? (-1|[0-9]{1,6})([DPAI])(?: +(<.*))? *")
_WORD = r"\\ |[^ ]+| "
_GRAMMAR = r"([^ ]+) [0-9]+ ([^ ]+) [0-9]+ [^ ]+ [0-9]+ ([^ ]+) [0-9]+( .*)?"
_MORPHEME = re.compile(rf"({_WORD}) ({_WORD}) (?:({_WORD}) )?{_GRAMMAR}")
# Juman++ keeps the spaces of an emoticon, in its text, its reading and its lemma alike.
_SPACED_MORPHEMES = [re.compile(rf"((?:[^ ]+ ){{{n}}}[^ ]+) " * 3 + _GRAMMAR) for n in range(1, 9)]
_SENTENCE_ID = re.compile(r"# ?S-ID: ?([^ \t]+)")
# Ids of KWDLC, the Wikipedia corpus and KC may end in a part number after the sentence's.
_DOCUMENT_ID = re.compile(r"(w[0-9]{6}-[0-9]{10}|wiki[0-9]{8}|[0-9]{9})(?:-[0-9]+)+|(.+)-[0-9]+")
_OFFSETS = re.compile(r"[0-9]+-[0-9]+")
_ANALYSES = re.compile(r'<rel type=".*?"/>|<(?:述語項構造|格解析結果):[^>]*>')


@dataclass(frozen=True)
class KnpLine:
    """`kind` is `*` for a phrase, `+` for a base phrase, `m` for a morpheme and `#` for anything else."""

    kind: str
    text: str


@dataclass(frozen=True)
class KnpSentence:
    id: str
    line: int
    lines: tuple[KnpLine, ...]

    @property
    def size(self) -> int:
        """The number of base phrases. A sentence that KNP failed on has none."""
        return sum(line.kind == "+" for line in self.lines)


@dataclass(frozen=True)
class KnpDocument:
    id: str
    path: Path
    sentences: tuple[KnpSentence, ...]

    def with_relations(self, relations: Mapping[int, list[tuple[str, Referent]]], names: list[str]) -> str:
        """The document with `relations` in place of its own. `names` has a name for each base phrase."""
        places = [(sentence.id, number) for sentence in self.sentences for number in range(sentence.size)]

        def tag(relation: str, referent: Referent) -> str:
            if referent < 0:
                return f'<rel type="{relation}" target="{EXOPHORA[referent]}"/>'
            # KNP has no escapes, and the ids identify the target: its name is only for people.
            name = names[referent].translate(str.maketrans('"<> ', "”＜＞\u3000"))
            return f'<rel type="{relation}" target="{name}" sid="{places[referent][0]}" id="{places[referent][1]}"/>'

        lines, index = [], 0
        for sentence in self.sentences:
            for line in sentence.lines:
                text = line.text
                if line.kind == "+":
                    _, dependency, features = f"{text} ".split(" ", 2)
                    tags = "".join(tag(*relation) for relation in relations.get(index, ()))
                    text = f"+ {dependency} {tags}{_ANALYSES.sub('', features)}".rstrip(" ")
                    index += 1
                lines.append(text)
            lines.append("EOS")
        return "\n".join(lines) + "\n"


def _match_morpheme(text: str) -> re.Match[str] | None:
    return _MORPHEME.fullmatch(text) or next(filter(None, (p.fullmatch(text) for p in _SPACED_MORPHEMES)), None)


def morpheme_fields(line: KnpLine) -> tuple[str, str, str, str, str]:
    """The text, lemma, part of speech, its subdivision and the inflected form."""
    match = _match_morpheme(line.text)
    assert match
    text = " " if match[1] in ("\\␣", "\\ ") else match[1]
    return text, text if match[3] == "*" else match[3], match[4], match[5], match[6]


def _classify(text: str) -> KnpLine | None:
    if unit := _UNIT.fullmatch(text):
        return KnpLine(unit[1], f"{unit[1]} {unit[2]}{unit[3]} {unit[4] or ''}".rstrip(" "))
    if word := _match_morpheme(text):
        # Some of KC's lines lack the lemma, which other readers need.
        return KnpLine("m", text if word[3] else f"{word[1]} {word[2]} {word[1]}{text[word.end(2) :]}".rstrip(" "))
    return KnpLine("#", text) if text.startswith(("#", "@ ", ";;")) else None


def _check(sentence: KnpSentence, path: Path) -> KnpSentence:
    where = f"{path}, line {sentence.line}"
    kinds = "".join(line.kind for line in sentence.lines).replace("#", "")
    if not re.fullmatch(r"(\*(\+m+)+)*", kinds):
        raise TaiyakuError(
            f"{where}: a sentence needs phrase (*) lines, each with base phrase (+) lines, each with morphemes."
        )
    words = [line.text.split(" ")[0] for line in sentence.lines if line.kind == "m"]
    if words and words[0].startswith("0-") and all(_OFFSETS.fullmatch(word) for word in words):
        raise TaiyakuError(
            f"{where}: the words are offsets such as {words[0]}. The Kyoto Corpus's newspaper text must be "
            "restored first: run its auto_conv with the Mainichi 1995 CD-ROM."
        )
    return sentence


def read_sentences(path: Path, encoding: str = AUTO) -> Iterator[KnpSentence]:
    lines: list[KnpLine] = []
    start = count = 0
    for number, text in enumerate(read_lines(path, encoding), 1):
        if not text.strip(" \t"):
            continue
        start = start if lines else number
        if text.rstrip(" \t") != "EOS":
            if (line := _classify(text)) is None:
                raise TaiyakuError(f"{path}, line {number}: not a line of the KNP format: {text[:60]!r}.")
            if _SENTENCE_ID.match(text) and any(earlier.kind == "m" for earlier in lines):
                raise TaiyakuError(f"{path}, line {number}: the sentence above does not end with EOS.")
            lines.append(line)
            continue
        count += 1
        ids = [match[1] for line in lines if line.kind == "#" and (match := _SENTENCE_ID.match(line.text))]
        if not ids:
            ids = [f"{re.sub(r'[^A-Za-z0-9_]', '_', path.name.split('.')[0])}-{count}"]
            lines.insert(0, KnpLine("#", f"# S-ID:{ids[0]}"))
        yield KnpSentence(ids[0], start, tuple(lines))
        lines = []
    if any(line.kind != "#" for line in lines):
        raise TaiyakuError(f"{path}, line {start}: the last sentence does not end with EOS. Is the file cut short?")


def _with_document_ids(sentences: Iterable[KnpSentence], path: Path) -> Iterator[tuple[str, KnpSentence]]:
    """A sentence without words joins its neighbour's document, so that no document is empty."""
    name, waiting = None, []
    for sentence in sentences:
        waiting.append(sentence)
        if any(line.kind != "#" for line in sentence.lines):
            match = _DOCUMENT_ID.fullmatch(sentence.id)
            name = (match[1] or match[2]) if match else path.name.split(".")[0]
        if name is not None:
            yield from ((name, ready) for ready in waiting)
            waiting.clear()
    if waiting:
        log.warning("%s is left out: none of its %d sentences has words.", path, len(waiting))


def read_knp(paths: Iterable[Path], encoding: str = AUTO) -> Iterator[KnpDocument]:
    """Documents: consecutive sentences whose ids share a prefix, or a whole file if its ids have none."""
    for path in paths:
        named = _with_document_ids(read_sentences(path, encoding), path)
        for name, group in groupby(named, itemgetter(0)):
            sentences = tuple(_check(sentence, path) for _, sentence in group)
            if len({sentence.id for sentence in sentences}) < len(sentences):
                raise TaiyakuError(f"{path}, line {sentences[0].line}: document {name} uses a sentence id twice.")
            yield KnpDocument(name, path, sentences)
