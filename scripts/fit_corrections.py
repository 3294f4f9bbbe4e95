"""Fit the corrections to raw text's segmentation on the training splits of KNP corpora."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.corrections import SAME_FORM, Corrections, boundary_cues, tag_cues
from taiyaku.language.documents import Document, Morpheme
from taiyaku.language.juman import Word, split_words
from taiyaku.language.segmentation import continues_by_rule

_LEAST_EXAMPLES = 25


class Sentence(NamedTuple):
    """MeCab's words, the corpus's word at each character, and where its words end and its base
    phrases start.
    """

    words: list[Word]
    gold: list[Morpheme]
    ends: set[int]
    starts: set[int]


def sentences(documents: Iterable[Document]) -> Iterator[Sentence]:
    for document in documents:
        for _, own in groupby(document.phrases, lambda phrase: phrase.sentence):
            phrases = list(own)
            text = "".join(p.text for p in phrases)
            gold = [word for p in phrases for word in p.morphemes]
            yield Sentence(
                split_words(text, (0, len(text))),
                [word for word in gold for _ in word.text],
                set(accumulate(len(word.text) for word in gold)),
                set(accumulate((len(p.text) for p in phrases), initial=0)),
            )


def wanted_tag(word: Word, sentence: Sentence) -> str:
    """The tag that a word should be given, or "" to leave it."""
    ours = word.morpheme
    gold = sentence.gold[word.start]
    if any(end in sentence.ends for end in range(word.start + 1, word.end)):
        return ""
    if (
        gold.pos == "形容詞"
        and ours.text in ("な", "で")
        and word.end in sentence.ends
        and ours.pos != "判定詞"
    ):
        return "判定詞 * " + ("ダ列基本連体形" if ours.text == "な" else "ダ列タ系連用テ形")
    if gold.pos == ours.pos or ours.pos == "特殊":
        return ""
    if gold.form == "*" or (gold.pos, gold.text) == ("判定詞", ours.text):
        return f"{gold.pos} {gold.subpos} {gold.form}"
    return (
        f"{gold.pos} {gold.subpos} {SAME_FORM}"
        if gold.text == ours.text and ours.form != "*"
        else ""
    )


def fitted(
    rows: list[list[str]], answers: dict[str, list[bool]]
) -> Iterator[tuple[str, str, float]]:
    """The cue, name and weight of each question's sparse logistic model."""
    table = CountVectorizer(analyzer=list, min_df=2)
    values = table.fit_transform(rows).astype(float)
    names = table.get_feature_names_out()
    values.indices, values.indptr = values.indices.astype("int32"), values.indptr.astype("int32")
    for name, right in answers.items():
        model = LogisticRegression(
            C=1, l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-3, random_state=0
        )
        weights = model.fit(values, right).coef_[0].round(2)
        yield from ((names[n], name, float(weights[n])) for n in weights.nonzero()[0])


def fit(documents: Iterable[Document]) -> Corrections:
    data = list(sentences(documents))
    rows = []
    wanted = []
    for sentence in data:
        morphemes = [word.morpheme for word in sentence.words]
        rows += (tag_cues(morphemes, index) for index in range(len(morphemes)))
        wanted += (wanted_tag(word, sentence) for word in sentence.words)
    common = sorted(
        tag for tag, count in Counter(wanted).items() if tag and count >= _LEAST_EXAMPLES
    )
    tags: dict[str, dict[str, float]] = defaultdict(dict)
    for cue, tag, weight in fitted(rows, {tag: [own == tag for own in wanted] for tag in common}):
        tags[cue][tag] = weight
    rows = []
    joined = []
    tagger = Corrections(tags, {})
    for sentence in data:
        morphemes = [word.morpheme for word in tagger.retag(sentence.words)]
        rows += (
            boundary_cues(morphemes, n, continues_by_rule(morphemes, n))
            for n in range(1, len(morphemes))
        )
        joined += (word.start not in sentence.starts for word in sentence.words[1:])
    return Corrections(tags, {cue: weight for cue, _, weight in fitted(rows, {"": joined})})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the file to write")
    parser.add_argument("corpora", nargs="+")
    given = parser.parse_args()
    weights = vars(
        fit(
            document for name in given.corpora for document in KnpCorpus(name).splits(None)["train"]
        )
    )
    given.output.write_text(
        json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
