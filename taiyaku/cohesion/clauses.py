"""Where each predicate's clause begins, by the dependencies."""

from collections import defaultdict

from taiyaku.cohesion.targets import find_roles, head_word
from taiyaku.language.dependencies import last_word, modifies_noun
from taiyaku.language.documents import BasePhrase, Document

# A clause and one of these nouns are one predicate, as in 卒業する予定です.
_AFTER_CLAUSES = {"予定", "つもり", "はず", "わけ", "訳", "ところ", "所存", "次第", "もの", "こと"}
_LIGHT_VERBS = {"する", "なる", "いたす", "致す"}
_OPENINGS = {"また", "まず", "なお"}


class Clauses:
    """`phrases` have the mended dependencies, and `analysed` those that the model was given."""

    def __init__(self, phrases: tuple[BasePhrase, ...], analysed: Document) -> None:
        self._phrases = phrases
        self._is_verbal = [roles.verbal for roles in find_roles(analysed)]
        self._firsts: list[int] = []
        self.children: dict[int | None, list[int]] = defaultdict(list)
        for index, phrase in enumerate(phrases):
            self.children[phrase.parent].append(index)
            firsts = (self._firsts[child] for child in self.children[index])
            self._firsts.append(min(firsts, default=index))

    def takes_arguments(self, index: int) -> bool:
        """A verbal predicate does, but not in a compound, as a lone modifier or after a clause."""
        phrase = self._phrases[index]
        words = phrase.morphemes
        children = self.children[index]
        has_object = any(self._phrases[child].text.endswith("を") for child in children)
        is_inflected = any(word.form != "*" for word in words)
        if not (self._is_verbal[index] and (has_object or is_inflected)):
            return False
        if words[0].text in _AFTER_CLAUSES and children and self._is_verbal[children[-1]]:
            return False
        return (
            phrase.parent is None
            or last_word(words).pos == "助詞"
            or phrase.text.endswith("、")
            or all(word.pos != "形容詞" for word in words)
        )

    def _comes_first(self, child: int, case: str) -> bool:
        """Whether a dependent, such as a topic or a clause, stands before an argument."""
        text = self._phrases[child].text
        words = self._phrases[child].morphemes
        if words[0].pos in ("接続詞", "感動詞") or text in _OPENINGS or text.endswith("、"):
            return True
        if modifies_noun(words):
            return False
        last = last_word(words)
        is_plain_adjective = last.pos == "形容詞" and "条件" not in last.form
        is_manner = is_plain_adjective or last.text in ("と", "に", "ように")
        return (
            text.endswith(("」と", "」", "："))
            or (self._is_verbal[child] and not is_manner)
            or last.text == "は"
            or (last.text == "が" and "ガ" not in case)
        )

    def place(self, predicate: int, case: str) -> int:
        """The base phrase before which an argument goes.

        Only whole dependents are passed, so it is never inside a noun phrase or between a verb and
        its idiom. One with a verb in it would claim the argument, so it is passed only if it is a
        part of the predicate.
        """
        place = predicate
        head = head_word(self._phrases[predicate])
        for child in reversed(self.children[predicate]):
            phrase = self._phrases[child]
            first = self._firsts[child]
            completes_verb = head.lemma in _LIGHT_VERBS and place == predicate
            is_part = completes_verb or (head.pos == "名詞" and modifies_noun(phrase.morphemes))
            would_claim = not is_part and any(map(self.takes_arguments, range(first, child + 1)))
            stays_before = phrase.ends_phrase and (would_claim or self._comes_first(child, case))
            if child + 1 != place or stays_before:
                break
            place = first
        return place
