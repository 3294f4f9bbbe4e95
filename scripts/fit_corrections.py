"""Fit the corrections to raw text's segmentation on the training splits of KNP corpora."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate, groupby
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.corrections import SAME_FORM, Corrections, boundary_cues, tag_cues
from taiyaku.language.documents import BasePhrase, Document
from taiyaku.language.juman import Word, split_words
from taiyaku.language.segmentation import continues_by_rule

_LEAST_EXAMPLES = 25
_COPULAS = {"な": "判定詞 * ダ列基本連体形", "で": "判定詞 * ダ列タ系連用テ形"}


class Sentence:
    """MeCab's `words`, and the corpus's `gold` word at each character."""

    def __init__(self, phrases: list[BasePhrase]) -> None:
        text = "".join(phrase.text for phrase in phrases)
        gold = [word for phrase in phrases for word in phrase.morphemes]
        self.words = split_words(text, (0, len(text)))
        self.gold = [word for word in gold for _ in word.text]
        self.word_ends = set(accumulate(len(word.text) for word in gold))
        self.phrase_starts = {0, *accumulate(len(phrase.text) for phrase in phrases)}

    def wanted_tag(self, word: Word) -> str:
        """The tag that a word should be given, or "" to leave it."""
        text, _, pos, _, form = word.morpheme
        gold = self.gold[word.start]
        if self.word_ends.intersection(range(word.start + 1, word.end)):
            return ""
        ends_adjective = gold.pos == "形容詞" and word.end in self.word_ends
        if ends_adjective and text in _COPULAS and pos != "判定詞":
            return _COPULAS[text]
        if pos in (gold.pos, "特殊"):
            return ""
        if gold.form == "*" or (gold.pos == "判定詞" and gold.text == text):
            return f"{gold.pos} {gold.subpos} {gold.form}"
        return f"{gold.pos} {gold.subpos} {SAME_FORM}" if gold.text == text and form != "*" else ""


def fitted(rows: list[list[str]], answers: dict[str, list[bool]]) -> dict[str, dict[str, float]]:
    """Each cue's weight in the sparse logistic model of each question."""
    table = CountVectorizer(analyzer=list, min_df=2)
    values = table.fit_transform(rows).astype(float)
    cues = table.get_feature_names_out()
    values.indices = values.indices.astype("int32")
    values.indptr = values.indptr.astype("int32")
    model = LogisticRegression(
        l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-3, random_state=0
    )
    by_cue = defaultdict(dict)
    for question, right in answers.items():
        weights = model.fit(values, right).coef_[0].round(2)
        for n in weights.nonzero()[0]:
            by_cue[cues[n]][question] = float(weights[n])
    return by_cue


def fit(documents: Iterable[Document]) -> Corrections:
    sentences = [
        Sentence(list(phrases))
        for document in documents
        for _, phrases in groupby(document.phrases, lambda phrase: phrase.sentence)
    ]
    rows = []
    wanted = []
    for sentence in sentences:
        morphemes = [word.morpheme for word in sentence.words]
        rows += (tag_cues(morphemes, n) for n in range(len(morphemes)))
        wanted += map(sentence.wanted_tag, sentence.words)
    common = [tag for tag, count in Counter(wanted).items() if tag and count >= _LEAST_EXAMPLES]
    tags = fitted(rows, {tag: [one == tag for one in wanted] for tag in sorted(common)})
    rows = []
    joined = []
    for sentence in sentences:
        morphemes = [word.morpheme for word in Corrections(tags, {}).retag(sentence.words)]
        for n, word in enumerate(sentence.words[1:], 1):
            rows.append(boundary_cues(morphemes, n, continues_by_rule(morphemes, n)))
            joined.append(word.start not in sentence.phrase_starts)
    joining = fitted(rows, {"joined": joined})
    return Corrections(tags, {cue: joining[cue]["joined"] for cue in joining})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("corpora", type=KnpCorpus, nargs="+")
    options = parser.parse_args()
    splits = (corpus.splits(None)["train"] for corpus in options.corpora)
    weights = fit(document for split in splits for document in split)
    text = json.dumps(vars(weights), ensure_ascii=False, separators=(",", ":"))
    options.output.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
