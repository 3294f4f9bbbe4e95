import pytest

from taiyaku.cohesion.targets import find_roles, head_index, marked_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases
from taiyaku.corpora.knp.text import read_knp


@pytest.fixture(scope="module")
def held_out(unpacked):
    """The marked corpus's validation and test documents.

    The rules were written from the training ones.
    """
    corpus = KnpCorpus(unpacked("kwdlc-with-feature"))
    training = corpus.split_ids([])["train"]
    paths = [path for path in corpus.files if path.stem not in training]
    sources = [source for path in paths for source in read_knp(path, "utf-8")]
    assert len(sources) == 512 + 700
    return [(source, read_phrases(source)) for source in sources]


@pytest.fixture(scope="module")
def roles(held_out):
    """Those of each base phrase by the rules, and by the corpus's marks."""
    return [
        pair
        for _, document in held_out
        for pair in zip(find_roles(document), marked_roles(document), strict=True)
    ]


@pytest.mark.parametrize("role", ["verbal", "nominal_predicate", "noun"])
def test_parts_of_speech_reproduce_the_corpus_marks(roles, role):
    pairs = [(getattr(ours, role), getattr(marked, role)) for ours, marked in roles]
    assert 2 * pairs.count((True, True)) / sum(map(sum, pairs)) >= 0.985


def test_the_head_word_is_the_marked_one(held_out):
    agreements = []
    for source, document in held_out:
        words = (line for sentence in source.sentences for line in sentence.texts("m"))
        for phrase in document.phrases:
            agreements.append(
                "<基本句-主辞>" in [next(words) for _ in phrase.morphemes][head_index(phrase)]
            )
    assert sum(agreements) / len(agreements) >= 0.985
