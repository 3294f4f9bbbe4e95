"""Labels for cohesion analysis from a translation: a dropped I or we is 著者, and you is 読者."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.pronouns.cues import (
    LEAST_CONFIDENCE,
    WRITTEN,
    head_lemma,
    particles_on,
    person_of,
)
from taiyaku.bitext.pronouns.finding import ZeroPronoun
from taiyaku.bitext.pronouns.search import PronounSearch
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import AUTHOR, READER, Answer, Document
from taiyaku.storage.cache import cached_records, entry_path
from taiyaku.transfer.tagger import tagger_version

log = logging.getLogger(__name__)

_REFERENTS = {"I": AUTHOR, "we": AUTHOR, "you": READER}
_PERSONAL = re.compile(r"\b(i|me|we|us|you|let ?['’]s)\b", re.IGNORECASE)
# With these the pronoun may be an argument, but not of the case that its English role suggests.
_OTHER_CASE = {"no predicate", "stative", "receiving", "has a subject", "voices differ", "oblique"}
# English has these verbs' ニ as a direct object.
_TAKING_NI = re.compile(
    "会う|あう|逢う|電話|連絡|メール|言う|いう|話す|教える|伝える|知らせる|聞く"
    "|尋ねる|頼む|答える|感謝|約束|見せる|貸す|送る|くれる|あげる|質問|相談"
)


def _case(zero: ZeroPronoun) -> str:
    if zero.role == "subject":
        return "ガ"
    to_someone = _TAKING_NI.fullmatch(head_lemma(zero.sentence.phrases[zero.phrase]))
    return "ニ" if to_someone or "を" in particles_on(zero.sentence, zero.phrase) else "ヲ"


def _may_drop_a_person(pair: SentencePair) -> bool:
    """A sentence that names the speaker or the listener has that word as the antecedent."""
    names_one = any(WRITTEN[person].search(pair.ja) for person in _REFERENTS)
    return bool(_PERSONAL.search(pair.en)) and not names_one


def _documents(pronouns: Iterable[ZeroPronoun]) -> Iterator[Document]:
    """An argument that two pronouns claim for different people gets no label."""
    for line, zeros in groupby(pronouns, lambda zero: zero.line):
        claims = defaultdict(set)
        for zero in zeros:
            referent = _REFERENTS.get(person_of(zero.pronoun))
            is_other_case = any(map(zero.cues.get, _OTHER_CASE))
            if referent is not None and zero.confidence >= LEAST_CONFIDENCE and not is_other_case:
                claims[zero.phrase, _case(zero)].add(referent)
        relations = {key: Answer((*one,), (*one,)) for key, one in claims.items() if len(one) == 1}
        if relations:
            yield replace(zero.sentence, id=str(line), relations=relations)


def projected_documents(
    corpus: ParallelCorpus, most: int | None, cache_dir: str | None, device: str | None = None
) -> list[Document]:
    """The corpus's first Japanese sentences that get a label, each as a partial document.

    They are cached.
    """
    settings = AlignerSettings(device=device)

    def records() -> Iterator[list]:
        skipped = corpus.new_skipped()
        pronouns = PronounSearch(corpus, settings, _may_drop_a_person).in_order(skipped)
        yield from map(Document.to_record, islice(_documents(pronouns), most))
        log.info("Aligned %s; %s.", corpus.name, skipped)

    identity = tagger_version(), settings.identity, corpus.fingerprint, most
    stored = cached_records(entry_path(cache_dir, "pronouns", identity), records)
    documents = [replace(Document.from_record(record), partial=True) for record in stored]
    if not documents:
        raise TaiyakuError(
            f"{corpus.name} has no English I, we or you that its Japanese drops. Dialogue has many."
        )
    log.info("%s: %s sentences have a projected pronoun.", corpus.name, f"{len(documents):,}")
    return documents
