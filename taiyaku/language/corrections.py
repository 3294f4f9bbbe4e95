"""Linear models that bring parts of speech and base phrases closer to the annotated corpora's."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from taiyaku.language.documents import Morpheme
from taiyaku.language.juman import Word
from taiyaku.shipped import SHIPPED
from taiyaku.shipped.linear import check_features

SAME_FORM = "="
# The rule stands where the model is less sure than this, in log odds.
_MARGIN = 1
_OUTSIDE = Morpheme("", "", "", "", "")


def cues(words: Sequence[Morpheme], index: int) -> list[str]:
    """What is known of a word, of `a` and `b` before it, and of `c` and `d` after it."""
    a, b, word, c, d = (
        words[n] if 0 <= n < len(words) else _OUTSIDE for n in range(index - 2, index + 3)
    )
    before, here, after = (f"{one.pos} {one.subpos} {one.form}" for one in (b, word, c))
    text, lemma, pos, _, form = word
    facts = (
        f"0 {here}",
        f"1 {before}",
        f"2 {after}",
        f"3 {before} {form}",
        f"4 {form} {c.pos} {c.subpos}",
        f"5 {text}",
        f"6 {lemma}",
        f"7 {b.text}",
        f"8 {c.text} {form}",
        f"9 {text[-1]}",
        f"a {b.text} {lemma}",
        f"b {text} {c.lemma}",
        f"c {before} {lemma}",
        f"d {text} {after}",
        f"e {a.text} {b.text} {lemma}",
        f"f {a.pos} {a.form} {b.text} {lemma}",
        f"g {a.pos} {b.subpos}",
        f"h {text} {c.text} {d.lemma}",
        f"i {text} {c.text} {d.pos}",
        f"j {a.form} {text} {c.text}",
        f"k {b.pos} {form} {c.pos} {d.pos}",
        f"l {b.text[-1:]} {text[0]}",
        f"m {len(text)} {before}",
    )
    return [f"{pos} {fact}" for fact in facts]


def tag_cues(words: Sequence[Morpheme], index: int) -> list[str]:
    """A topic earlier in the sentence is a sign that で is the copula."""
    topic = any(word.text == "は" for word in words[max(index - 20, 0) : index])
    following = words[index + 1].text if index + 1 < len(words) else ""
    return ["", *cues(words, index), f"topic {topic} {words[index].text} {following == '、'}"]


def boundary_cues(words: Sequence[Morpheme], index: int, by_rule: bool) -> list[str]:
    return [f"rule {by_rule}", *cues(words, index)]


def _retagged(word: Word, tag: str) -> Word:
    """`tag` has a part of speech, its subdivision and a form, with spaces between."""
    pos, subpos, form = tag.split()
    if form == SAME_FORM:
        return word._replace(morpheme=word.morpheme._replace(pos=pos, subpos=subpos))
    text = word.morpheme.text
    lemma, conjugation = ("だ", pos) if pos == "判定詞" else (text, "*")
    return word._replace(morpheme=Morpheme(text, lemma, pos, subpos, form), conjugation=conjugation)


@dataclass(frozen=True)
class Corrections:
    """Each cue's weights for the `tags` that a word may be given, and for `joining` phrases."""

    tags: dict[str, dict[str, float]]
    joining: dict[str, float]

    def retag(self, words: list[Word]) -> list[Word]:
        morphemes = [word.morpheme for word in words]
        corrected = []
        for index, word in enumerate(words):
            scores = {"": 0.0}
            for cue in tag_cues(morphemes, index):
                for tag, weight in self.tags.get(cue, {}).items():
                    scores[tag] = scores.get(tag, 0) + weight
            best = max(scores, key=scores.__getitem__)
            corrected.append(_retagged(word, best) if best else word)
        return corrected

    def continues(self, words: Sequence[Morpheme], index: int, by_rule: bool) -> bool:
        """Whether a word belongs to the base phrase of the one before it."""
        if words[index - 1].subpos in ("括弧始", "読点"):
            return by_rule
        score = sum(self.joining.get(cue, 0) for cue in boundary_cues(words, index, by_rule))
        return by_rule if abs(score) < _MARGIN else score > 0


def _kinds(names: Iterable[str]) -> set[str]:
    """The first word of each cue, but for a part of speech."""
    return {next(filter(str.isascii, cue.split(" ", 2))) for cue in names}


@cache
def shipped_corrections() -> Corrections:
    shipped = Corrections(**json.loads((SHIPPED / "corrections.json").read_text(encoding="utf-8")))
    # Cues hold words, so only their kinds can be listed.
    word = [Morpheme("猫", "猫", "名詞", "普通名詞", "*")]
    check_features(_kinds(shipped.tags), _kinds(tag_cues(word, 0)))
    check_features(_kinds(shipped.joining), _kinds(boundary_cues(word, 0, True)))
    return shipped
