"""How well raw text's base phrases and predicates agree with KNP corpora's. --fit first makes corrections.json."""

import argparse
import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.corrections import SAME_FORM, WEIGHTS, Corrections, boundary_cues, shipped_corrections, tag_cues
from taiyaku.language.documents import Document, Morpheme
from taiyaku.language.juman import Word, split_words
from taiyaku.language.segmentation import SegmentedText, continues_by_rule

_LEAST_EXAMPLES = 25


class Sentence(NamedTuple):
    """MeCab's words, the corpus's word at each character, and where its words end and its base phrases start."""

    words: list[Word]
    gold: list[Morpheme]
    ends: set[int]
    starts: set[int]


def sentences(documents: Iterable[Document]) -> Iterator[Sentence]:
    for document in documents:
        for _, own in groupby(document.phrases, lambda phrase: phrase.sentence):
            phrases = list(own)
            text, gold = "".join(p.text for p in phrases), [word for p in phrases for word in p.morphemes]
            yield Sentence(
                split_words(text, (0, len(text))),
                [word for word in gold for _ in word.text],
                set(accumulate(len(word.text) for word in gold)),
                set(accumulate((len(p.text) for p in phrases), initial=0)),
            )


def wanted_tag(word: Word, sentence: Sentence) -> str:
    """The tag that a word should be given, or "" to leave it."""
    ours, gold = word.morpheme, sentence.gold[word.start]
    if any(end in sentence.ends for end in range(word.start + 1, word.end)):
        return ""
    if gold.pos == "形容詞" and ours.text in ("な", "で") and word.end in sentence.ends and ours.pos != "判定詞":
        return "判定詞 * " + ("ダ列基本連体形" if ours.text == "な" else "ダ列タ系連用テ形")
    if gold.pos == ours.pos or ours.pos == "特殊":
        return ""
    if gold.form == "*" or (gold.pos, gold.text) == ("判定詞", ours.text):
        return f"{gold.pos} {gold.subpos} {gold.form}"
    return f"{gold.pos} {gold.subpos} {SAME_FORM}" if gold.text == ours.text and ours.form != "*" else ""


def fitted(rows: list[list[str]], answers: dict[str, list[bool]]) -> Iterator[tuple[str, str, float]]:
    """The cue, name and weight of each question's sparse logistic model."""
    table = CountVectorizer(analyzer=list, min_df=2)
    values, names = table.fit_transform(rows).astype(float), table.get_feature_names_out()
    values.indices, values.indptr = values.indices.astype("int32"), values.indptr.astype("int32")
    for name, right in answers.items():
        model = LogisticRegression(C=1, l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-3, random_state=0)
        weights = model.fit(values, right).coef_[0].round(2)
        yield from ((names[n], name, float(weights[n])) for n in weights.nonzero()[0])


def fit(documents: Iterable[Document]) -> Corrections:
    data, rows, wanted = list(sentences(documents)), [], []
    for sentence in data:
        morphemes = [word.morpheme for word in sentence.words]
        rows += (tag_cues(morphemes, index) for index in range(len(morphemes)))
        wanted += (wanted_tag(word, sentence) for word in sentence.words)
    common = sorted(tag for tag, count in Counter(wanted).items() if tag and count >= _LEAST_EXAMPLES)
    tags: dict[str, dict[str, float]] = defaultdict(dict)
    for cue, tag, weight in fitted(rows, {tag: [own == tag for own in wanted] for tag in common}):
        tags[cue][tag] = weight
    rows, joined, tagger = [], [], Corrections(tags, {})
    for sentence in data:
        morphemes = [word.morpheme for word in tagger.retag(sentence.words)]
        rows += (boundary_cues(morphemes, n, continues_by_rule(morphemes, n)) for n in range(1, len(morphemes)))
        joined += (word.start not in sentence.starts for word in sentence.words[1:])
    return Corrections(tags, {cue: weight for cue, _, weight in fitted(rows, {"": joined})})


def gold_places(gold: Document, text: SegmentedText) -> list[int]:
    """For each base phrase of `text`, the gold one that holds the last character of its head."""
    ends = list(accumulate(len(phrase.text) for phrase in gold.phrases))
    phrases = zip(text.words, text.document.phrases, strict=True)
    return [bisect_right(ends, words[head_index(phrase)].end - 1) for words, phrase in phrases]


def agreement(documents: Iterable[Document], corrections: Corrections | None) -> tuple[float, float]:
    """F of the starts of base phrases, and of verbal predicates, which are matched by their heads."""
    right, total = Counter[str](), Counter[str]()
    for gold in documents:
        ours = SegmentedText.of("".join(phrase.text for phrase in gold.phrases), corrections)
        starts = set(accumulate((len(phrase.text) for phrase in gold.phrases[:-1]), initial=0))
        places = zip(gold_places(gold, ours), find_roles(ours.document), strict=True)
        heads = [place for place, roles in places if roles.verbal]
        for name, found, expected in (
            ("starts", [words[0].start for words in ours.words], starts),
            ("predicates", heads, {n for n, roles in enumerate(find_roles(gold)) if roles.verbal}),
        ):
            right[name] += 2 * len(expected.intersection(found))
            total[name] += len(found) + len(expected)
    return right["starts"] / total["starts"], right["predicates"] / total["predicates"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--fit", action="store_true", help="on their training splits")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    given = parser.parse_args()
    corpora = {corpus.name: corpus.splits(None) for corpus in map(KnpCorpus, given.corpora)}
    if given.fit:
        weights = vars(fit(document for splits in corpora.values() for document in splits["train"]))
        WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    for name, splits in corpora.items():
        for method, corrections in (("rules", None), ("corrected", shipped_corrections())):
            starts, predicates = agreement(splits[given.split], corrections)
            print(f"{name}, {method}: F {starts:.3f} for base phrases, {predicates:.3f} for predicates")


if __name__ == "__main__":
    main()
