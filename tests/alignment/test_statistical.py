from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate import AlignedSent, IBMModel1

from taiyaku.alignment.statistical import files, training
from taiyaku.alignment.statistical.expectation import pair_batches
from taiyaku.alignment.statistical.hmm import NEAR, NULL_PROBABILITY, REACH, hmm_posteriors
from taiyaku.alignment.statistical.lexicon import entries, partner_counts, partners
from taiyaku.alignment.statistical.spelling import shared_numbers, shared_words, twins
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS, symmetrize
from taiyaku.alignment.statistical.training import Schedule, initial_parameters, train
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.workers import OneMachine


def corpora(unique):
    sentence = st.lists(st.integers(0, 5), min_size=1, max_size=5, unique=unique)
    return st.lists(st.tuples(sentence, sentence), min_size=1, max_size=8)


def iterations(pairs, schedule):
    source, target = (Ragged.of(side) for side in zip(*pairs, strict=True))
    lexicon = partners(source, target, partner_counts(source, target, 6, 6), 6)
    return list(
        train(
            initial_parameters(lexicon, 6), [pair_batches(source, target)], schedule, OneMachine(2)
        )
    )


@given(corpora(unique=False), st.sampled_from(list(training.SCHEDULES.values())))
@settings(max_examples=20)
def test_the_counts_are_the_same_to_the_bit_however_the_corpus_is_shared(pairs, schedule):
    *_, (model, _) = iterations(pairs, schedule)
    batches = [pair_batches(Ragged.of([a]), Ragged.of([b]))[0] for a, b in pairs]
    whole, *parts = (
        training._expected(model, schedule.agreement, 1, own)[:-1]
        for own in (batches, batches[1::2], batches[::2])
    )
    assert all(np.array_equal(total, a + b) for total, a, b in zip(whole, *parts, strict=True))


@given(corpora(unique=False))
@pytest.mark.slow
def test_em_never_lowers_the_likelihood_of_models_1_and_2(pairs):
    likelihoods = [both for _, both in iterations(pairs, Schedule(5, ibm2=5))]
    assert all((later >= earlier - 1e-4).all() for earlier, later in pairwise(likelihoods))
    assert (likelihoods[-1] > likelihoods[0] - 1e-4).all()


@given(corpora(unique=True))
def test_model_1_has_nltks_probabilities_in_both_directions(pairs):
    # NLTK counts a word that is repeated in a sentence only once, so these sentences have none.
    sources, targets, probabilities = entries(iterations(pairs, Schedule(3))[-1][0].lexicon)
    forward = IBMModel1([AlignedSent(b, a) for a, b in pairs], 3).translation_table
    backward = IBMModel1([AlignedSent(a, b) for a, b in pairs], 3).translation_table
    expected = [(forward[b][a], backward[a][b]) for a, b in zip(sources, targets, strict=True)]
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


def test_model_2_learns_positions_that_model_1_cannot():
    pairs = [([0], [0]), ([1], [1]), ([0, 1], [1, 0]), ([1, 0], [0, 1]), ([2, 3], [2, 3])]
    for schedule, least, most in ((Schedule(10), 0.49, 0.51), (Schedule(5, ibm2=5), 0.9, 1)):
        sources, targets, probabilities = entries(iterations(pairs, schedule)[-1][0].lexicon)
        assert least <= probabilities[(sources == 2) & (targets == 3), 0].item() <= most


@pytest.mark.parametrize(("steps", "states"), [(1, 1), (3, 4), (3, 11)])
def test_forward_backward_equals_a_sum_over_every_path(steps, states):
    random = np.random.default_rng(states)
    cells = random.random((steps, states), np.float32)
    null = random.random(steps, np.float32)
    jumps = np.append(1 + 9 * random.random(NEAR), 1).astype(np.float32)

    def bucket(jump):
        return REACH + jump if abs(jump) <= REACH else NEAR

    total = 0
    links = defaultdict(float)
    made = np.zeros(NEAR + 1)
    for at, *path in product(range(states), *[[*range(states), None]] * steps):
        weight = 1 / states
        taken = []
        for j, i in enumerate(path):
            if i is None:
                weight *= NULL_PROBABILITY * null[j]
                continue
            choices = sum(jumps[bucket(other - at)] for other in range(states))
            weight *= (1 - NULL_PROBABILITY) * jumps[bucket(i - at)] / choices * cells[j, i]
            taken.append(bucket(i - at))
            at = i
        total += float(weight)
        np.add.at(made, taken, weight)
        for j, i in enumerate(path):
            links[j, i] += float(weight)
    counts = np.zeros((2, NEAR + 1))
    assert hmm_posteriors(cells, null, jumps, counts) == pytest.approx(np.log(total), abs=1e-4)
    expected = (
        np.array([[links[j, i] for i in (*range(states), None)] for j in range(steps)]) / total
    )
    np.testing.assert_allclose(np.column_stack([cells, null]), expected, atol=1e-4)
    np.testing.assert_allclose(counts[0], made / total, atol=1e-4)


def links_of(source_of, target_of, name):
    found = symmetrize(np.array(source_of), np.array(target_of), SYMMETRIZATIONS.index(name))
    return set(map(tuple, np.argwhere(found).tolist()))


def test_each_symmetrisation_adds_what_koehn_describes():
    source_of = [0, 0, -1, -1, 3, -1, 0]
    target_of = [0, -1, -1, -1]
    assert {name: links_of(source_of, target_of, name) - {(0, 0)} for name in SYMMETRIZATIONS} == {
        "intersection": set(),
        "grow-diag": {(0, 1)},
        "grow-diag-final-and": {(0, 1), (3, 4)},
        "grow-diag-final": {(0, 1), (3, 4), (0, 6)},
        "union": {(0, 1), (3, 4), (0, 6)},
    }


@given(*[st.lists(st.integers(-1, 5), min_size=6, max_size=6)] * 2)
def test_growing_starts_from_the_intersection_and_stops_only_when_nothing_can_be_added(
    source_of, target_of
):
    forward = {(i, j) for j, i in enumerate(source_of) if i >= 0}
    backward = {(i, j) for i, j in enumerate(target_of) if j >= 0}
    both, either, grown, final, final_and = (
        links_of(source_of, target_of, name) for name in SYMMETRIZATIONS
    )
    assert (both, either) == (forward & backward, forward | backward)
    assert both <= grown <= final & final_and <= final | final_and <= either

    def free_ends(links, i, j):
        return all(i != row for row, _ in links) + all(j != column for _, column in links)

    for i, j in either:
        assert free_ends(final, i, j) == 0
        assert free_ends(final_and, i, j) < 2
        assert not (
            free_ends(grown, i, j) and any(max(abs(i - a), abs(j - b)) == 1 for a, b in grown)
        )


@pytest.mark.parametrize("model", ["ibm2", "hmm"])
def test_links_are_the_same_on_any_threads_and_from_the_saved_model(
    cli, kyoto, write, tmp_path, model
):
    corpus = write("corpus.tsv", "".join(kyoto[:2500]))
    saved = tmp_path / "model"
    links = cli(
        "align-statistical", corpus, "--model", model, "--threads", 1, "--save-model", saved
    ).lines
    assert sum(map(bool, links)) > 2400
    assert cli("align-statistical", corpus, "--model", model, "--threads", 3).lines == links
    assert (
        cli(
            "align-statistical", write("part.tsv", "".join(kyoto[900:1000])), "--load-model", saved
        ).lines
        == links[900:1000]
    )
    (new,) = cli(
        "align-statistical",
        write("new.txt", "未見語 京都 ||| Kyoto unseen\n"),
        "--load-model",
        saved,
    ).lines
    assert "1-0" in new.split()
    (saved / "words.json").write_text('{"source": [], "target": []}')
    assert "damaged" in cli.error("align-statistical", corpus, "--load-model", saved)


def test_bad_lines_keep_their_places(cli, inputs):
    result = cli(
        "align-statistical",
        inputs / "awkward-pairs.txt",
        "--symmetrize",
        "union",
        "--model",
        "ibm2",
    )
    assert [number for number, line in enumerate(result.lines, 1) if not line] == [2, 3, 8]
    assert len(result.lines) == 11


def test_a_users_folder_is_not_taken_for_a_model(cli, inputs, write):
    folder = write("mine/notes.txt", "keep").parent
    assert "new or empty" in cli.error(
        "align-statistical", inputs / "documents.tsv", "--save-model", folder
    )
    assert (folder / "notes.txt").read_text() == "keep"


def test_the_default_reaches_eflomals_accuracy_on_kftt(cli, data, kyoto, write):
    sides = (
        (data / f"kftt-gold/test.{side}").read_text().split("\n")[:-1] for side in ("ja", "en")
    )
    test = "".join(f"{ja} ||| {en}\n" for ja, en in zip(*sides, strict=True))
    corpus = write(
        "corpus.txt", test + cli("tokenize", write("quarter.tsv", "".join(kyoto[::4]))).out
    )
    links = write("links", "\n".join(cli("align-statistical", corpus).lines[:582]) + "\n")
    assert cli("score-links", data / "kftt-gold/test.align", links, "--json").json["f1"] >= 0.49


def test_a_model_that_outgrows_the_memory_is_cut_down_and_keeps_its_links(
    cli, kyoto, write, monkeypatch
):
    corpus = write("corpus.tsv", "".join(kyoto[:6000]))
    sizes = []
    start = training.initial_parameters

    def measured(lexicon, target_words):
        sizes.append(len(entries(lexicon)[0]))
        return start(lexicon, target_words)

    monkeypatch.setattr(files, "_PAIRS_IN_A_BLOCK", 256)
    for module in ("candidates", "model"):
        monkeypatch.setattr(f"taiyaku.alignment.statistical.{module}.initial_parameters", measured)
    whole, bounded = (
        {
            (n, link)
            for n, line in enumerate(cli("align-statistical", corpus, *limit).lines)
            for link in line.split()
        }
        for limit in ((), ("--memory", "30MB"))
    )
    assert 45 * max(sizes[1:]) <= 30e6 < 45 * sizes[0]
    assert 2 * len(whole & bounded) / (len(whole) + len(bounded)) > 0.85


def test_training_repeats_to_the_last_bit_wherever_its_arrays_lie(cli, kyoto, write, tmp_path):
    corpus = write("corpus.tsv", "".join(kyoto[:1500]))
    models = set()
    for _ in range(4):
        cli("align-statistical", corpus, "--threads", 2, "--save-model", tmp_path / "model")
        models.add((tmp_path / "model/model.safetensors").read_bytes())
    assert len(models) == 1


def test_words_that_differ_only_in_width_are_linked(cli, inputs):
    corpus = inputs / "cases/widths-and-placeholders.tsv"
    linked = set()
    for line, links in zip(
        cli("tokenize", corpus).lines, cli("align-statistical", corpus).lines, strict=True
    ):
        ja, en = (side.split(" ") for side in line.split(" ||| "))
        linked |= {(ja[int(i)], en[int(j)]) for i, j in (link.split("-") for link in links.split())}
    assert linked >= {
        ("ＡＢＣ", "ABC"),
        ("１２８", "128"),
        ("１６", "16"),
        ("%1$s", "%1$s"),
        ("1,500", "1,500"),
    }


def test_five_pairs_are_said_to_be_too_few(cli, inputs):
    assert "5 pairs is too small" in cli("align-statistical", inputs / "cases/five-pairs.txt").err


WORDS = ["a", "on", "7", "nhk", "。", "寺", "x2"]


@given(st.lists(st.tuples(*[st.lists(st.integers(0, 5), max_size=6)] * 2), min_size=1, max_size=8))
def test_shared_words_are_the_same_by_number_as_by_spelling(pairs):
    source = WORDS[:-1]
    target = WORDS[:0:-1]
    expected = [shared_words([source[n] for n in a], [target[n] for n in b]) for a, b in pairs]
    found = shared_numbers(*map(Ragged.of, zip(*pairs, strict=True)), twins(source, target))
    assert list(map(sorted, found.lists())) == list(map(sorted, expected))
