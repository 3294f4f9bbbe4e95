import pytest

from taiyaku.cohesion.targets import find_roles, head_index, marked_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases


@pytest.fixture(scope="module")
def held_out(unpacked):
    """The marked corpus's validation and test documents.

    The rules were written from the training ones.
    """
    corpus = KnpCorpus(unpacked("kwdlc-with-feature"))
    training = corpus.split_ids([])["train"]
    return [source for source in corpus if source.id not in training]


@pytest.mark.parametrize("role", ["verbal", "nominal_predicate", "noun"])
def test_parts_of_speech_reproduce_the_corpus_marks(held_out, role):
    documents = map(read_phrases, held_out)
    pairs = [
        (getattr(ours, role), getattr(marked, role))
        for document in documents
        for ours, marked in zip(find_roles(document), marked_roles(document), strict=True)
    ]
    assert 2 * pairs.count((True, True)) / sum(map(sum, pairs)) >= 0.985


def test_the_head_word_is_the_marked_one(held_out):
    agreements = []
    for source in held_out:
        words = (
            line.text
            for sentence in source.sentences
            for line in sentence.lines
            if line.kind == "m"
        )
        for phrase in read_phrases(source).phrases:
            agreements.append(
                "<基本句-主辞>" in [next(words) for _ in phrase.morphemes][head_index(phrase)]
            )
    assert sum(agreements) / len(agreements) >= 0.985
