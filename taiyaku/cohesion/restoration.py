"""A text with its dropped arguments put back in brackets, in words that a translation system can
use.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from taiyaku.cohesion.reading import EntityKey, Reading
from taiyaku.cohesion.scores import PARTICLES, ZERO_KINDS, kind_of
from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.language.dependencies import is_topic, last_word, modifies_noun
from taiyaku.language.documents import (
    AUTHOR,
    COREFERENCE,
    NULL,
    READER,
    SOMEONE,
    Document,
    Referent,
)

_PRONOUNS = {AUTHOR: "私", READER: "あなた"}
# In the order in which they are written.
_PARTICLES = {"ガ２": "は", "ガ": "が", "ニ": "に"} | PARTICLES
_SET_PHRASES = re.compile(
    "(?:ありがとう|有り?難う|おめでとう|おはよう|申し?訳(?=ござい|あり|な[いく])|ごめん)(?:御座)?[ぁ-ん]*|す[みい]ません"
    "|よろしく|宜しく|お願い(?:いた|致|し|申)|はじめまして|初めまして"
    "|お世話(?:になっ|になり|様)|お疲れ|ご苦労|お手数(?:です|では)|恐れ入り|恐縮"
    "|失礼(?:し|いた|致)|いらっしゃいませ|ようこそ|ごちそうさま|かしこまり|お待たせ|なるほど|そうです[ねか]"
    "|に(?:つい|おい|よっ|対し|関し|とっ|応じ|わたっ|伴っ)て|による|における|に[対関]する|として|と[い言]う|といった|を通[じし]て"
)
# A clause and one of these nouns are one predicate, as in 卒業する予定です.
_AFTER_CLAUSES = {"予定", "つもり", "はず", "わけ", "訳", "ところ", "所存", "次第", "もの", "こと"}
_LIGHT = {"する", "なる", "いたす", "致す"}
_PASSIVE = {"れる", "られる"}
# The model gives a subject that it cannot find to the writer. A line of a manual or an article
# seldom shows one so.
_VOICE = re.compile(
    "[私僕俺我当弊]|わた[くし]|自分|思[いうっ]|考え|感じ|た[いく]|[てで]み|ここでは|以下|おり|いた[しだ]|[致頂]|ござ|くださ|下さ|くれ|もら"
    "|です|まし[たょ]|ません|[てで](?:います|[るた])|[よねなわぞさ](?:[。、]|$)|んだ|けど|ちゃ|[!！?？♪…笑]|[おご御]\\w{1,3}し"
)
# And in a recipe it gives one to the reader, to whom such a text never turns.
_ADDRESS = re.compile(
    "あなた|貴[方社]|御社|皆|みな|君|客|方|くださ|下さ|くれ|なさ|ましょ|ませんか|[?？!！]|か。|[よねな](?:[。、]|$)|[てで](?:[。、]|$)|でき|いただ|頂"
    "|[おご御][一-鿿]"
)
_COURTESY = re.compile("^[おご御]|くださ|下さ|くれ|いたし|致し|[申差]し上げ")
# Their subject is seldom the person that a translation needs.
_IMPERSONAL = re.compile("^(?:な[いかく]|無[いかく]|いい|[よ良][いかく])")
# The subject of 返金してほしい or お送りいただく is who gains by it, but in front of them it reads
# as who does it.
_RECEIVING = re.compile("(?<!せ)[てで](?:もら|貰|いただ|頂|ほし|欲し)|[^てで](?:いただ|頂)")
_QUESTION = re.compile("[?？]\\W*$|か。$")


@dataclass(frozen=True)
class Restoring:
    """What is put back.

    Attributes:
        threshold: The least probability of an argument.
        names: Whether pronouns such as 彼 give way to their entity's name.
    """

    threshold: float = 0.6
    cases: tuple[str, ...] = ("ガ", "ヲ", "ニ")
    names: bool = False


class Insertion(NamedTuple):
    """`text` goes before the base phrase `place`."""

    predicate: int
    case: str
    referent: Referent
    place: int
    text: str


class _Clauses:
    """Where each predicate's own words begin, by the dependencies."""

    def __init__(self, reading: Reading) -> None:
        self._phrases = reading.segmented.document.phrases
        self.roles = find_roles(reading.analysis.document)
        self.children: dict[int | None, list[int]] = defaultdict(list)
        self._firsts = list(range(len(self._phrases)))
        for index, phrase in enumerate(self._phrases):
            self.children[phrase.parent].append(index)
            if phrase.parent is not None:
                self._firsts[phrase.parent] = min(self._firsts[phrase.parent], self._firsts[index])

    def _comes_first(self, child: int, case: str) -> bool:
        """Whether a dependent stands before an argument in this case: a topic, a conjunction or
        another clause.
        """
        own = self._phrases[child]
        last = last_word(self._phrases[child].morphemes)
        is_opening = own.morphemes[0].pos in ("接続詞", "感動詞") or own.text in (
            "また",
            "まず",
            "なお",
        )
        is_outside = is_opening or own.text.endswith(("、", "」と", "」", "："))
        is_manner = last.text in ("と", "に", "ように") or (
            last.pos == "形容詞" and "条件" not in last.form
        )
        is_clause = self.roles[child].verbal and not is_manner
        if modifies_noun(own.morphemes) and not own.text.endswith("、"):
            return is_opening
        return (
            is_outside
            or is_clause
            or is_topic(own.morphemes)
            or (last.text == "が" and case not in ("ガ", "ガ２"))
        )

    def _has_verb(self, child: int) -> bool:
        inside = range(self._firsts[child], child + 1)
        return any(self.takes_arguments(index) for index in inside)

    def place(self, predicate: int, case: str) -> int:
        """Only whole dependents are passed, so it is never inside a noun phrase or between a verb
        and its idiom.

        One with a verb in it would claim the argument, so it is passed only if it is a part of the
        predicate.
        """
        place = predicate
        head = self._phrases[predicate].morphemes[head_index(self._phrases[predicate])]
        is_noun = head.pos == "名詞"
        is_light = head.lemma in _LIGHT
        for child in reversed(self.children[predicate]):
            is_one_word = not self._phrases[child].ends_phrase
            is_part = (is_light and place == predicate) or (
                is_noun and modifies_noun(self._phrases[child].morphemes)
            )
            is_heavy = self._has_verb(child) and not is_part
            if child + 1 != place or (
                (self._comes_first(child, case) or is_heavy) and not is_one_word
            ):
                break
            place = self._firsts[child]
        return place

    def takes_arguments(self, index: int) -> bool:
        """A verbal predicate does, but not as a part of a compound, a lone modifier, or a noun
        after a clause.
        """
        own = self._phrases[index]
        children = self.children[index]
        last = last_word(own.morphemes)
        has_object = any(self._phrases[child].text.endswith("を") for child in children)
        if not self.roles[index].verbal or not (
            has_object or any(word.form != "*" for word in own.morphemes)
        ):
            return False
        if own.morphemes[0].text in _AFTER_CLAUSES and children and self.roles[children[-1]].verbal:
            return False
        is_modifier = own.parent is not None and last.pos != "助詞" and not own.text.endswith("、")
        return not (is_modifier and any(word.pos == "形容詞" for word in own.morphemes))


def _in_set_phrases(reading: Reading) -> set[int]:
    fixed = {
        place
        for match in _SET_PHRASES.finditer(reading.segmented.text)
        for place in range(*match.span())
    }
    return {index for index, words in enumerate(reading.segmented.words) if words[0].start in fixed}


def _stated(reading: Reading) -> set[tuple[int, EntityKey, str]]:
    """The entities that each sentence has before each particle, or other last word."""
    phrases = enumerate(reading.segmented.document.phrases)
    marked = ((index, own.sentence, last_word(own.morphemes).text) for index, own in phrases)
    return {(sentence, reading.entity(n, n), word) for n, sentence, word in marked}


def _wording(reading: Reading, index: int, referent: Referent) -> str | None:
    """None if the referent is not a noun that means something on its own."""
    if referent < 0:
        return _PRONOUNS[referent]
    nouns = reading.nouns.listed_with(referent, index)
    phrases = reading.segmented.document.phrases
    # A sentence such as 軽いクリームです。 brings in the topic of the next.
    is_introduced = (
        phrases[referent].parent is None and last_word(phrases[referent].morphemes).pos == "判定詞"
    )
    if is_introduced and isinstance(reading.entity(index, referent), str):
        return _PRONOUNS.get(reading.analysis.choices[referent, COREFERENCE].referent or NULL)
    if not is_introduced and not all(reading.nouns.is_noun(noun.last) for noun in nouns):
        return None
    heads = (word for noun in nouns for word in phrases[noun.first].morphemes[:1])
    if any(word.subpos in ("形式名詞", "副詞的名詞") or word.pos == "接尾辞" for word in heads):
        return None
    is_named = (
        noun.is_pronoun and isinstance(reading.entity(index, noun.last), int) for noun in nouns
    )
    named = zip(nouns, is_named, strict=True)
    return "と".join(
        reading.name(reading.entity(index, noun.last)) if own else noun.text for noun, own in named
    )


def _has_whole_brackets(name: str) -> bool:
    """A noun may be the end of a longer quotation."""
    kinds = Counter(map(unicodedata.category, name))
    return kinds["Ps"] == kinds["Pe"]


def _without_author(reading: Reading) -> set[int]:
    """The sentences that get no 私: questions, and all those of a text that shows no speaker."""
    has_voice = _VOICE.search(reading.segmented.text)
    sentences = groupby(reading.segmented.document.phrases, lambda phrase: phrase.sentence)
    return {
        n
        for n, own in sentences
        if not has_voice or _QUESTION.search("".join(one.text for one in own))
    }


def _is_doubtful(document: Document, index: int, case: str, referent: Referent) -> bool:
    """The kinds of answer that are often wrong, however sure the model is."""
    own = document.phrases[index]
    if case == "ガ" and _RECEIVING.search(own.text):
        return True
    if referent >= 0:
        return case != "ヲ" and document.phrases[referent].sentence == own.sentence
    is_impersonal = _IMPERSONAL.search(own.text) or _RECEIVING.search(own.text)
    return bool(is_impersonal) or (case == "ニ" and not _COURTESY.search(own.text))


def insertions(reading: Reading, restoring: Restoring) -> Iterator[Insertion]:
    """An argument is put back once in a sentence, and not if the sentence has it as its topic or in
    that case.
    """
    document = reading.segmented.document
    clauses = _Clauses(reading)
    fixed = _in_set_phrases(reading)
    stated = _stated(reading)
    no_author = _without_author(reading)
    # A lone sentence's true referent is often in text that the model was not given.
    caution = (
        2
        if document.phrases and document.phrases[0].sentence == document.phrases[-1].sentence
        else 1
    )
    has_reader = _ADDRESS.search(reading.segmented.text)
    last_added: dict[tuple[int, str], EntityKey] = {}
    for index, phrase in enumerate(document.phrases):
        for case, particle in (
            _PARTICLES.items() if index not in fixed and clauses.takes_arguments(index) else ()
        ):
            referent = reading.analysis.choices[index, case].referent
            place = clauses.place(index, case)
            # A referent that is still to come is in this clause or is modified by it.
            if (
                referent is None
                or referent == SOMEONE
                or referent >= place
                or case not in restoring.cases
            ):
                continue
            if reading.support(index, case) ** caution < restoring.threshold:
                continue
            if _is_doubtful(document, index, case, referent) or (
                referent == AUTHOR and phrase.sentence in no_author
            ):
                continue
            if referent == READER and not has_reader:
                continue
            key = reading.entity(index, referent)
            marks = ("は", "も", "が" if "ガ" in case else particle)
            is_agent = case == "ニ" and any(word.lemma in _PASSIVE for word in phrase.morphemes)
            is_there = any((phrase.sentence, key, mark) in stated for mark in marks)
            is_there |= any(
                document.phrases[child].text.endswith(particle) for child in clauses.children[index]
            )
            follows_on = document.phrases[place].morphemes[0].pos in ("助詞", "接続詞")
            if (
                is_agent
                or is_there
                or follows_on
                or kind_of(document, index, case, referent) not in ZERO_KINDS
            ):
                continue
            name = _wording(reading, index, referent)
            # Nobody needs to be told that the cream is a cream.
            is_itself = referent >= 0 and phrase.morphemes[0].text in (name or "")
            if (
                name
                and _has_whole_brackets(name)
                and not is_itself
                and last_added.get((phrase.sentence, case)) != key
            ):
                last_added[phrase.sentence, case] = key
                yield Insertion(index, case, referent, place, f"[{name}{particle}]")


def _named_pronouns(reading: Reading) -> Iterator[tuple[int, int, str]]:
    for key in (key for key, chain in reading.chains.items() if len(chain) > 1):
        mentions = reading.mentions(key)
        if not all(noun.is_pronoun for noun in mentions):
            yield from (
                (*noun.span, f"[{reading.name(key)}]") for noun in mentions if noun.is_third_person
            )


def edits(reading: Reading, restoring: Restoring) -> list[tuple[int, int, str]]:
    """Stretches of the source in order, and what takes the place of each."""
    prose = reading.passage.prose
    found = []
    for insertion in sorted(
        insertions(reading, restoring), key=lambda one: (one.place, -one.predicate)
    ):
        words = reading.segmented.words[insertion.place : insertion.predicate + 1]
        opening, *rest = (
            word for group in words for word in group if word.start <= words[-1][0].start
        )
        # It goes inside a quotation that is still open at its predicate.
        is_quoted = opening.morpheme.subpos == "括弧始" and all(
            word.morpheme.subpos != "括弧終" for word in rest
        )
        start = prose.starts[words[0][is_quoted and len(words[0]) > 1].start]
        found.append((start, start, insertion.text))
    if restoring.names:
        found += [
            (*prose.written(start, end), name) for start, end, name in _named_pronouns(reading)
        ]
    return sorted(found, key=lambda edit: edit[:2])


def restored(reading: Reading, changes: list[tuple[int, int, str]], start: int, end: int) -> str:
    """A stretch of the source with its `edits`. Nothing else changes."""
    source = reading.passage.prose.source
    pieces = []
    for first, last, text in (edit for edit in changes if start <= edit[0] < end):
        pieces += [source[start:first], text]
        start = last
    return "".join([*pieces, source[start:end]])
