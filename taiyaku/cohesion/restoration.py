"""A text with its dropped arguments put back in brackets, for a translation system to read."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from taiyaku.cohesion.clauses import Clauses
from taiyaku.cohesion.nouns import THIRD_PERSONS
from taiyaku.cohesion.reading import Reading
from taiyaku.cohesion.scores import is_omitted
from taiyaku.language.dependencies import last_word
from taiyaku.language.documents import (
    AUTHOR,
    COREFERENCE,
    NULL,
    READER,
    SOMEONE,
    BasePhrase,
    Referent,
)
from taiyaku.language.offsets import Edit

_PRONOUNS = {AUTHOR: "私", READER: "あなた"}
# In the order in which they are written.
_PARTICLES = {"ガ２": "は", "ガ": "が", "ニ": "に", "ヲ": "を"}
_SET_PHRASES = re.compile(
    # Thanks, greetings and apologies, with their endings
    "(?:ありがとう|有り?難う|おめでとう|おはよう|申し?訳(?=ござい|あり|な[いく])|ごめん)"
    "(?:御座)?[ぁ-ん]*|す[みい]ません"
    # Courtesies
    "|よろしく|宜しく|お願い(?:いた|致|し|申)|はじめまして|初めまして"
    "|お世話(?:になっ|になり|様)|お疲れ|ご苦労|お手数(?:です|では)|恐れ入り|恐縮|失礼(?:し|いた|致)"
    "|いらっしゃいませ|ようこそ|ごちそうさま|かしこまり|お待たせ|なるほど|そうです[ねか]"
    # Verbs that serve as particles
    "|に(?:つい|おい|よっ|対し|関し|とっ|応じ|わたっ|伴っ)て|による|における|に[対関]する"
    "|として|と[い言]う|といった|を通[じし]て"
)
# The model gives a subject that it cannot find to the writer. A line of a manual or an article
# seldom shows one so.
_VOICE = re.compile(
    "[私僕俺我当弊]|わた[くし]|自分"  # The writer's names
    "|思[いうっ]|考え|感じ|た[いく]|[てで]み|ここでは|以下"  # Thoughts, wishes and plans
    "|おり|いた[しだ]|[致頂]|ござ|くださ|下さ|くれ|もら|[おご御]\\w{1,3}し"  # Honorifics
    "|です|まし[たょ]|ません|[てで](?:います|[るた])"  # Endings of speech
    "|[よねなわぞさ](?:[。、]|$)|んだ|けど|ちゃ|[!！?？♪…笑]"  # Chat
)
# And in a recipe it gives one to the reader, to whom such a text never turns.
_ADDRESS = re.compile(
    "あなた|貴[方社]|御社|皆|みな|君|客|方"  # The reader's names
    "|くださ|下さ|くれ|なさ|ましょ|ませんか|[てで](?:[。、]|$)|でき|いただ|頂"  # Requests
    "|[?？!！]|か。|[よねな](?:[。、]|$)"  # Questions and appeals
    "|[おご御][一-鿿]"  # Honorifics
)
_COURTESY = re.compile("^[おご御]|くださ|下さ|くれ|いたし|致し|[申差]し上げ")
# Their subject is seldom the person that a translation needs.
_IMPERSONAL = re.compile("^[な無よ良][いかく]|^いい")
# The subject of 返金してほしい or お送りいただく is who gains by it, but in front of them it reads
# as who does it.
_RECEIVING = re.compile("(?<!せ)[てで](?:もら|貰|いただ|頂|ほし|欲し)|[^てで](?:いただ|頂)")
# With a clause of background, a story often turns to its teller unannounced, as in
# 立っていたので転んだ. The model keeps the last subject that was named.
_BACKGROUND = re.compile("[ただ]のに|[てで]い?(?:るのに|(?:まし)?た(?:ので|けれ?ど|が|から|ら))")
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


def _wording(reading: Reading, index: int, referent: Referent) -> str | None:
    """None if the referent is not a noun that means something on its own."""
    if referent < 0:
        return _PRONOUNS[referent]
    phrases = reading.segmented.document.phrases
    # A sentence such as 軽いクリームです。 brings in the topic of the next.
    is_introduced = (
        phrases[referent].parent is None and last_word(phrases[referent].morphemes).pos == "判定詞"
    )
    if is_introduced and isinstance(reading.entity(index, referent), str):
        return _PRONOUNS.get(reading.analysis.choices[referent, COREFERENCE].referent or NULL)
    names = []
    for noun in reading.nouns.listed_with(referent, index):
        opening = phrases[noun.first].morphemes[0]
        is_formal = opening.subpos in ("形式名詞", "副詞的名詞") or opening.pos == "接尾辞"
        if is_formal or not (is_introduced or reading.nouns.is_noun(noun.last)):
            return None
        key = reading.entity(index, noun.last)
        names.append(reading.name(key) if noun.is_pronoun and isinstance(key, int) else noun.text)
    return "と".join(names)


def _has_whole_brackets(name: str) -> bool:
    """A noun may be the end of a longer quotation."""
    kinds = list(map(unicodedata.category, name))
    return kinds.count("Ps") == kinds.count("Pe")


def _is_doubtful(
    phrases: tuple[BasePhrase, ...], index: int, case: str, referent: Referent
) -> bool:
    """The kinds of answer that are often wrong or misleading, however sure the model is."""
    predicate = phrases[index]
    is_receiving = _RECEIVING.search(predicate.text)
    if (case == "ガ" and is_receiving) or (case == "ニ" and predicate.is_passive):
        return True
    if referent >= 0:
        return case != "ヲ" and phrases[referent].sentence == predicate.sentence
    is_impersonal = is_receiving or _IMPERSONAL.search(predicate.text)
    return bool(is_impersonal) or (case == "ニ" and not _COURTESY.search(predicate.text))


def _likely_arguments(
    reading: Reading, restoring: Restoring, clauses: Clauses
) -> Iterator[tuple[int, str, Referent]]:
    """Each predicate and case whose argument is omitted, and sure enough to be put back."""
    text = reading.segmented.text
    document = reading.segmented.document
    sentences: dict[int, str] = defaultdict(str)
    for phrase in document.phrases:
        sentences[phrase.sentence] += phrase.text
    # A lone sentence's true referent is often in text that the model was not given.
    caution = 2 if len(sentences) == 1 else 1
    is_absent = {SOMEONE: True, AUTHOR: not _VOICE.search(text), READER: not _ADDRESS.search(text)}
    fixed = {place for match in _SET_PHRASES.finditer(text) for place in range(*match.span())}
    predicates = [
        index
        for index, words in enumerate(reading.segmented.words)
        if words[0].start not in fixed and clauses.takes_arguments(index)
    ]
    for index, case in product(predicates, _PARTICLES):
        referent = reading.analysis.choices[index, case].referent
        if referent is None or is_absent.get(referent) or case not in restoring.cases:
            continue
        phrase = document.phrases[index]
        if referent == AUTHOR and _QUESTION.search(sentences[phrase.sentence]):
            continue
        may_be_the_writer = case == "ガ" and not (is_absent[AUTHOR] or "くれ" in phrase.text)
        if referent >= 0 and may_be_the_writer and _BACKGROUND.search(sentences[phrase.sentence]):
            continue
        if (
            is_omitted(document, index, referent)
            and not _is_doubtful(document.phrases, index, case, referent)
            and reading.support(index, case, referent) ** caution >= restoring.threshold
        ):
            yield index, case, referent


def insertions(reading: Reading, restoring: Restoring) -> Iterator[Insertion]:
    """An argument is put back once in a sentence, unless that has it as a topic or in its case."""
    phrases = reading.segmented.document.phrases
    clauses = Clauses(phrases, reading.analysis.document)
    stated = {
        (phrase.sentence, reading.entity(index, index), last_word(phrase.morphemes).text)
        for index, phrase in enumerate(phrases)
    }
    last_added: dict = {}
    for index, case, referent in _likely_arguments(reading, restoring, clauses):
        sentence = phrases[index].sentence
        particle = _PARTICLES[case]
        key = reading.entity(index, referent)
        marks = "は", "も", "が" if "ガ" in case else particle
        is_stated = any((sentence, key, mark) in stated for mark in marks)
        is_filled = any(phrases[child].text.endswith(particle) for child in clauses.children[index])
        if is_stated or is_filled or last_added.get((sentence, case)) == key:
            continue
        place = clauses.place(index, case)
        # A referent that is still to come is in this clause or is modified by it.
        if referent >= place or phrases[place].morphemes[0].pos in ("助詞", "接続詞"):
            continue
        name = _wording(reading, index, referent)
        # Nobody needs to be told that the cream is a cream.
        if not name or (referent >= 0 and phrases[index].morphemes[0].text in name):
            continue
        if _has_whole_brackets(name):
            last_added[sentence, case] = key
            yield Insertion(index, case, referent, place, f"[{name}{particle}]")


def _named_pronouns(reading: Reading) -> Iterator[Edit]:
    for key in reading.chains:
        mentions = reading.mentions(key)
        if not all(noun.is_pronoun for noun in mentions):
            for noun in mentions:
                if noun.text in THIRD_PERSONS:
                    yield *reading.passage.prose.written(*noun.span), f"[{reading.name(key)}]"


def edits(reading: Reading, restoring: Restoring) -> list[Edit]:
    """In the source's order. At one place, a later predicate's arguments come first."""
    changes = []
    groups = reading.segmented.words
    later_first = sorted(insertions(reading, restoring), key=lambda found: -found.predicate)
    for predicate, _, _, place, text in later_first:
        before = [word for group in groups[place:predicate] for word in group]
        marks = [word.morpheme.subpos for word in (*before, groups[predicate][0])]
        # It goes inside a quotation that is still open at its predicate.
        is_quoted = marks[0] == "括弧始" and "括弧終" not in marks and len(groups[place]) > 1
        start = reading.passage.prose.starts[groups[place][is_quoted].start]
        changes.append((start, start, text))
    if restoring.names:
        changes += _named_pronouns(reading)
    return sorted(changes, key=lambda edit: edit[:2])


def restored(source: str, changes: list[Edit], start: int, end: int) -> str:
    """A stretch of the source with its `edits`. Of two that overlap, only the first is made."""
    written = ""
    for first, last, text in changes:
        if start <= first < end:
            written += source[start:first] + text
            start = last
    return written + source[start:end]
