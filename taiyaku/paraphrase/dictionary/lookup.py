"""Searching a dictionary."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.language.inflection import Conjugation, Form, form_of, inflect
from taiyaku.language.lemmas import dictionary_forms, lexeme_of
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.word_kinds import Role, is_bound, role_of
from taiyaku.paraphrase.dictionary.entries import Entries, Paraphrase, as_phrase, best_first
from taiyaku.paraphrase.dictionary.folder import KIND
from taiyaku.paraphrase.dictionary.reranker import spelling_score
from taiyaku.paraphrase.dictionary.senses import with_senses
from taiyaku.phrases.engine import parquet_path
from taiyaku.shipped.models import DICTIONARY, model_path
from taiyaku.storage.manifest import read_manifest

CONTEXT_ENCODER = "FacebookAI/xlm-roberta-base"
_FEWEST_TO_TRUST = 3
# In words. Each is tried as the start of an expression, which would make a very long query slow.
_LONGEST_ENDING = 10


class ParaphraseDictionary:
    """The shipped dictionary, or one that `paraphrase build` or `paraphrase import` made.

    >>> dictionary = ParaphraseDictionary.open("dict")
    >>> [(hit.paraphrase, hit.pivots) for hit in dictionary.lookup("不気味な", top=1)]
    [('奇妙な', ('eerie',))]
    >>> dictionary.lookup("知らない語")
    []
    """

    def __init__(self, folder: str | Path, examples: bool = True) -> None:
        self.folder = parquet_path(model_path(str(folder)))
        if not self.folder.exists():
            raise TaiyakuError(
                f"{self.folder} does not exist. Make a dictionary with `paraphrase build`."
            )
        self.settings: dict[str, Any] = read_manifest(self.folder, KIND)["settings"]
        self.entries = Entries(self.folder, examples)

    @classmethod
    def open(cls, folder: str | Path = DICTIONARY) -> "ParaphraseDictionary":
        """Open the dictionary in `folder`, or the one that comes with Taiyaku.

        Only its index is read.
        """
        return cls(folder)

    def _under_headword(self, spelling: str) -> list[Paraphrase]:
        """The entry of the word that `spelling` writes, best first."""
        hits = self.entries.find(spelling)
        if not hits and (normalised := lexeme_of(spelling).normalised) != spelling:
            hits = self.entries.find(normalised)
            if hits and hits[0].headword == normalised:
                # The corpus never had this spelling, so its headword is one more answer.
                count = hits[0].phrase_count
                word = Paraphrase(normalised, spelling_score(), (), True, normalised, count, count)
                return best_first([word, *hits])
        if hits and (pointer := hits[0]).headword == pointer.paraphrase:
            rest = [
                hit for hit in self.entries.find(pointer.paraphrase) if hit.paraphrase != spelling
            ]
            return best_first([replace(pointer, phrase_count=pointer.count), *rest])
        return hits

    def _as_inflection(self, text: str, with_particles: bool) -> list[Paraphrase]:
        """The entry of the first word that `text` is a form of, in that form.

        It may be a noun `with_particles`.
        """
        for lemma in dict.fromkeys([*_negative_forms(text), *dictionary_forms(text)]):
            conjugation = lexeme_of(lemma).conjugation
            form = form_of(text, lemma, conjugation)
            may_inflect = lemma != text and (with_particles or conjugation is not Conjugation.NONE)
            if not (form and may_inflect and _is_word_and_more(text, form, conjugation)):
                continue
            inflected = [
                replace(hit, paraphrase=answer)
                for hit in self._under_headword(lemma)
                if (answer := inflect(hit.paraphrase, lexeme_of(hit.paraphrase).conjugation, form))
            ]
            if inflected:
                return inflected
        return []

    def _as_expression(self, text: str) -> list[Paraphrase]:
        """`text` with another functional expression for its own, such as なければならない.

        The two must begin with the same word, so that both follow the same form of the verb.
        """
        tags = tag_text(text)
        for place in range(1, len(tags) - 1)[-_LONGEST_ENDING:]:
            tag = tags[place]
            if role_of(tag) >= Role.PREFIX and not is_bound(tag):
                continue
            stem = "".join(before.text for before in tags[:place])
            expression = text.removeprefix(stem)
            hits = self.entries.find(expression) or self._as_inflection(expression, False)
            whole = (replace(hit, paraphrase=stem + hit.paraphrase) for hit in hits)
            if fitting := [hit for hit in whole if _lemma_at(hit.paraphrase, place) == tag.lemma]:
                return fitting
        return []

    def _in_form_of(self, text: str) -> list[Paraphrase]:
        """A word of the dictionary is taken as it stands.

        One that is rare may be a slip of the tagger, and an adverb shares its meaning with its
        adjective, so those are also taken as inflections.
        """
        hits = self._under_headword(text)
        if not hits or (hits[0].phrase_count or 0) < _FEWEST_TO_TRUST or text.endswith("に"):
            expressions = self._as_expression(text)
            # In しなければならない, する only holds a verb's place, and has no meaning.
            is_bare = bool(expressions) and _lemma_at(text, 0) == "する"
            inflected = [] if is_bare else self._as_inflection(text, with_particles=not hits)
            hits = best_first([*hits, *inflected, *expressions])
        distinct: dict[str, Paraphrase] = {}
        for hit in hits:
            distinct.setdefault(hit.paraphrase, hit)
        return [
            hit for answer, hit in distinct.items() if answer != text and not is_stray_spelling(hit)
        ]

    def lookup(
        self,
        phrase: str,
        top: int = 10,
        *,
        context: str | None = None,
        encoder: str = CONTEXT_ENCODER,
    ) -> list[Paraphrase]:
        """The best paraphrases of `phrase`, up to as many as the build kept; none if it is unknown.

        With the default recipe, `phrase` may be in any inflection or spelling, and the answers are
        in its form. Spaces are ignored, and half-width kana or full-width letters are tried in
        their usual forms too. `context` is a sentence that holds the phrase: each score is then the
        probability that the answer fits there, by the masked language model `encoder`.
        """
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        spellings = dict.fromkeys(map(as_phrase, (phrase, unicodedata.normalize("NFKC", phrase))))
        find = self._in_form_of if self.entries.has_evidence else self.entries.find
        hits = with_senses(next(filter(None, map(find, spellings)), []))
        if context is not None:
            from taiyaku.paraphrase.dictionary.context import in_context

            hits = in_context(as_phrase(phrase), hits, context, encoder)
        return hits[:top]


def _negative_forms(text: str) -> Iterator[str]:
    """The negatives that `text` may be a form of, longest first: 足りない for 足りなかった."""
    tags = tag_text(text)
    for place in reversed(range(1, len(tags))[-_LONGEST_ENDING:]):
        if tags[place].lemma == "ない":
            yield "".join(tag.text for tag in tags[:place]) + "ない"


def _lemma_at(text: str, place: int) -> str | None:
    lemmas = [tag.lemma for tag in tag_text(text)]
    return lemmas[place] if place < len(lemmas) else None


def _is_word_and_more(text: str, form: Form, conjugation: Conjugation) -> bool:
    """申し訳ない is not 申し訳な and い, nor a noun and its ない.

    What follows must fit any word of the kind.
    """
    if not form.rest or form.name != "plain":
        return True
    tags = tag_text(text)
    starts = accumulate((len(tag.text) for tag in tags), initial=0)
    following = dict(zip(starts, tags, strict=False)).get(len(text) - len(form.rest))
    if conjugation is not Conjugation.NONE:
        return following is not None or form.rest.startswith(("の", "ん"))
    return following is not None and (following.pos == "助詞" or following.lemma in ("だ", "です"))


def is_stray_spelling(hit: Paraphrase) -> bool:
    """Whether it is a loanword with hiragana in it, such as すまホ, that was seen once or twice."""
    is_rare = hit.variant and hit.count is not None and hit.count < _FEWEST_TO_TRUST
    if not (is_rare and re.search("[ぁ-ゖ]", hit.paraphrase)):
        return False
    return bool(re.fullmatch("[ァ-ー]+", lexeme_of(hit.paraphrase).normalised))


def for_sharing(folder: Path, examples: bool) -> ParaphraseDictionary:
    """The corpus may be private, so an export or a page has its sentences only on request."""
    dictionary = ParaphraseDictionary(folder, examples)
    if examples and not dictionary.entries.has_examples:
        raise TaiyakuError(f"{folder} has no examples. Leave --examples out.")
    return dictionary
