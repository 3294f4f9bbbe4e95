from dataclasses import replace
from itertools import compress

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import sample
from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.questions import candidate_cells, labels
from taiyaku.cohesion.targets import find_roles
from taiyaku.cohesion.windows import SPECIAL_REFERENTS, WindowMaker
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.documents import (
    AUTHOR,
    NA,
    NULL,
    READER,
    RELATIONS,
    SOMEONE,
    Answer,
    BasePhrase,
    Document,
    Morpheme,
)

CAT = Morpheme("猫", "猫", "名詞", "普通名詞", "*")
GA = Morpheme("が", "が", "助詞", "格助詞", "*")


def candidates(window, anaphor, relation):
    (row,) = candidate_cells(replace(window, questions=((anaphor, relation),)))
    return list(compress((*window.phrases, *SPECIAL_REFERENTS), row))


def document_of(sentences, relations=None):
    """Each sentence is a list of how many particles its base phrases have."""
    phrases = [
        BasePhrase((CAT, *[GA] * n), number, None, True)
        for number, sizes in enumerate(sentences)
        for n in sizes
    ]
    return Document("d", tuple(phrases), relations or {})


@pytest.mark.parametrize("design", ["paper", "compact"])
@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, 2, 90]), min_size=1, max_size=25), min_size=1, max_size=6
    )
)
def test_every_question_is_asked_once_in_a_window_that_the_encoder_takes(
    sentencepiece, design, sentences
):
    document = document_of(sentences)
    windows = WindowMaker(sentencepiece, 40, 24, design).windows(document)
    asked = [
        (index, relation)
        for index, roles in enumerate(find_roles(document))
        for relation in roles.relations
    ]
    assert [
        question for window in windows for question in window.questions if question[1] in RELATIONS
    ] == asked
    for window in windows:
        assert len(window.ids) <= 40
        heads, tails = window.ends[:-5].T
        assert {
            piece[0] for piece in sentencepiece.tokenizer.convert_ids_to_tokens(window.ids[heads])
        } == {"猫"}
        assert candidate_cells(window).any(1).all()
        assert (heads <= tails).all()
        assert all(index in window.phrases for index, _ in window.questions)


def test_a_window_ends_at_its_sentence_and_holds_as_many_earlier_ones_as_fit(sentencepiece):
    windows = WindowMaker(sentencepiece, 512, 7 + 12).windows(document_of([[1, 1]] * 5))
    assert [window.phrases for window in windows] == [
        (*range(6),),
        (*range(2, 8),),
        (*range(4, 10),),
    ]
    assert sentencepiece.word_start not in windows[0].ids


def test_candidates_are_earlier_phrases_and_later_ones_of_the_sentence(sentencepiece):
    (window,) = WindowMaker(sentencepiece, 512).windows(document_of([[0], [0, 0], [0]]))
    assert candidates(window, 1, "ガ") == [0, 2, AUTHOR, READER, SOMEONE, NULL]
    assert candidates(window, 1, "=") == [0, AUTHOR, READER, SOMEONE, NA]


def test_an_argument_outside_the_window_is_not_taught_as_null(sentencepiece):
    relations = {(2, "ガ"): Answer((0,), (0,)), (2, "ヲ"): Answer((0,), (0, 1))}
    window = WindowMaker(sentencepiece, 512, 7 + 4).windows(document_of([[1]] * 3, relations))[-1]
    assert [labels(window, 2, case) for case in ("ガ", "ヲ", "ニ")] == [[], [1], [NULL]]


def test_probabilities_and_gradients_follow_equations_1_and_2(tiny_bert):
    torch.manual_seed(0)
    model = CAModel.load(tiny_bert)
    subwords = Subwords(load_tokenizer(tiny_bert))
    windows = [
        WindowMaker(subwords, 512).windows(read_document(source))[0]
        for source in KnpCorpus(sample.KNP)
    ]
    scorer = model.scorer
    expected = []
    for window in windows:
        words = model.transformer.get_input_embeddings()(torch.tensor(window.ids))
        words = torch.cat([words[:-6], scorer.special_tokens, words[-1:]])
        states = model.transformer(inputs_embeds=words[None]).last_hidden_state[0]
        t = dict(
            zip(
                (*window.phrases, *SPECIAL_REFERENTS),
                [*states[window.ends[:-5, 0]], *states[-6:-1]],
                strict=True,
            )
        )
        for i, relation in window.questions:
            c = RELATIONS.index(relation)
            choices = candidates(window, i, relation)
            w = scorer.candidate(torch.stack([t[j] for j in choices])).chunk(6, -1)[c]
            scores = scorer.score(torch.tanh(w + scorer.anaphor(t[i]).chunk(6)[c]))[:, 0]
            expected += [
                scores.log_softmax(0)[choices.index(j)]
                for j in sorted(labels(window, i, relation), key=choices.index)
            ]
    batch = CohesionBatch.of(windows)
    assert (batch.candidates >= 0).sum() > 1000
    ours = model(batch)[batch.labels]
    plain = torch.stack(expected)
    assert ours.tolist() == pytest.approx(plain.tolist(), abs=1e-5)
    gradients = (
        torch.autograd.grad(values.mean(), list(model.parameters())) for values in (ours, plain)
    )
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_sentence_that_the_encoder_cannot_hold_is_cut_into_pieces_of_half_its_length(tiny_bert):
    maker = WindowMaker(Subwords(load_tokenizer(tiny_bert)), 7 + 16, 7 + 8)
    # Three sentences of 16 subwords, and one of 24.
    windows = maker.windows(document_of([[1] * 8] * 3 + [[1] * 12]))
    analysed = [{index for index, _ in window.questions} for window in windows]
    assert list(map(len, analysed)) == [8, 8, 8, 4, 4, 4]
