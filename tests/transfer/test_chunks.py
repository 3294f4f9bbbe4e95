import numpy as np
import spacy
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.splits import split_by_document
from taiyaku.transfer.chunks import Chunk, join_sentences, with_documents
from taiyaku.transfer.pronouns import pronoun_spans, tag_sentences


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 12), st.integers(1, 12)), max_size=20)
)
def test_chunks_are_full_runs_of_neighbours_from_one_document(rows):
    sentences = [
        Chunk(n, name, np.full(ja, n), np.full(en, n), np.ones(en, int))
        for n, (name, ja, en) in enumerate(rows)
    ]
    chunks = list(join_sentences([one if one.fits(12) else None for one in sentences], 12))
    fitting = [n for n, (_, ja, en) in enumerate(rows) if max(ja, en) <= 10]
    assert [n for chunk in chunks for n in np.unique(chunk.ja)] == fitting
    for chunk in chunks:
        members = np.unique(chunk.ja).tolist()
        assert members == np.unique(chunk.en).tolist() == list(range(members[0], members[-1] + 1))
        assert {rows[n][0] for n in members} == {chunk.document}
        assert max(len(chunk.ja), len(chunk.en)) <= 10
        assert len(set(chunk.pronouns)) == len(members)
        for name, ja, en in rows[members[-1] + 1 :][:1]:
            assert name != chunk.document or max(len(chunk.ja) + ja, len(chunk.en) + en) > 10


def test_without_ids_a_document_ends_at_an_empty_line_or_a_length():
    pairs = [SentencePair.of(n, text, text) for n, text in enumerate(["a", "", "a", "a", "a"], 1)]
    documents = [pair.document for pair in with_documents(pairs, 2) if not pair.problem]
    assert documents == ["line 1", "line 3", "line 3", "line 5"]


def test_the_split_is_by_document_in_the_papers_shares():
    documents = np.array([f"d{row % 200}" for row in range(1000)])
    splits = [
        set(documents[rows])
        for rows in split_by_document(list(documents), (0.05, 0.05), 0).values()
    ]
    assert [len(split) for split in splits] == [180, 10, 10]
    assert len(set.union(*splits)) == 200


def test_pronouns_follow_appendix_a():
    text = "She gave this book to me, and that is her gift."
    assert [text[start:end] for start, end in pronoun_spans(tag_sentences([text])[0])] == [
        "She",
        "me",
        "that",
    ]


def test_tagging_only_likely_sentences_finds_nearly_all_that_tagging_every_one_does(kyoto):
    sentences = [row.rstrip("\n").split("\t")[2] for row in kyoto[::400]]
    expected = {
        (n, token.idx)
        for n, tokens in enumerate(
            spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"]).pipe(sentences)
        )
        for token in tokens
        if token.tag_ == "PRP" or (token.pos_, token.tag_) == ("PRON", "DT")
    }
    found = {
        (n, start)
        for n, tokens in enumerate(tag_sentences(sentences))
        for start, _ in pronoun_spans(tokens)
    }
    assert found <= expected
    assert len(found) >= 0.97 * len(expected) > 400
