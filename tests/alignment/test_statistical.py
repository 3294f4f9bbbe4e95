from collections import defaultdict
from copy import deepcopy
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate import AlignedSent, IBMModel1
from safetensors.numpy import load_file, save_file

from taiyaku import TaiyakuError
from taiyaku.alignment.statistical import candidates, files, training
from taiyaku.alignment.statistical.candidates import Candidates
from taiyaku.alignment.statistical.hmm import (
    NEAR,
    NULL_PROBABILITY,
    REACH,
    hmm_posteriors,
    reestimate_jumps,
)
from taiyaku.alignment.statistical.lexicon import entries
from taiyaku.alignment.statistical.model import StatisticalAligner
from taiyaku.alignment.statistical.spelling import shared_numbers, shared_words, twins
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS, symmetrize
from taiyaku.alignment.statistical.training import SCHEDULES, Schedule, train
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.workers import OneMachine


def corpora(unique):
    sentence = st.lists(st.integers(0, 5), min_size=1, max_size=5, unique=unique)
    return st.lists(st.tuples(sentence, sentence), min_size=1, max_size=8)


def block_of(pairs):
    return tuple(map(Ragged.of, zip(*pairs, strict=True)))


def iterations(pairs, schedule):
    """The model before training, and after each iteration."""
    blocks = [block_of(pairs)]
    first = Candidates([6, 6], 10**6, 1).first_model(blocks, OneMachine(1))
    return [deepcopy(first), *map(deepcopy, train(first, [blocks], schedule, OneMachine(2)))]


@pytest.fixture(scope="module")
def tokenized(quiet_cli, kyoto, tmp_path_factory):
    """The first 2,000 rows of kyoto-wikipedia."""
    folder = tmp_path_factory.mktemp("tokenized")
    (folder / "raw.tsv").write_text("".join(kyoto[:2000]))
    quiet_cli("tokenize", folder / "raw.tsv", "--output", folder / "words.txt")
    return [f"{line}\n" for line in (folder / "words.txt").read_text().split("\n")[:-1]]


@given(corpora(unique=False), st.sampled_from(list(SCHEDULES.values())))
@settings(max_examples=20)
def test_the_counts_are_the_same_to_the_bit_however_the_corpus_is_shared(pairs, schedule):
    model = iterations(pairs, schedule)[-1]
    blocks = [block_of([pair]) for pair in pairs]
    whole, *parts = (
        training._expected(model, schedule.agreement, 1, share)
        for share in (blocks, blocks[1::2], blocks[::2])
    )
    assert all(np.array_equal(total, a + b) for total, a, b in zip(whole, *parts, strict=True))


def log_likelihoods(model, pairs):
    """Brown et al.'s Σ_j log Σ_i t(f_j | e_i) a(i | j, S), in each direction."""
    sources, targets, probabilities = entries(model.lexicon)
    table = np.zeros((6, 6, 2))
    table[sources, targets] = probabilities
    totals = np.zeros(2)
    for source, target in pairs:
        cells = table[source][:, target]
        forward = np.c_[cells[..., 0].T, model.null_target[target]]
        backward = np.c_[cells[..., 1], model.null_source[source]]
        for direction, t in enumerate((forward, backward)):
            words, choices = t.shape
            a = 1 / choices
            if model.positions.size:
                a = model.positions[direction, choices - 1, :words, :choices]
            totals[direction] += np.log((t * a).sum(1)).sum()
    return totals


@given(corpora(unique=False))
@settings(max_examples=30)
@pytest.mark.slow
def test_em_never_lowers_the_likelihood_of_models_1_and_2(pairs):
    # The last iteration also prunes the lexicon.
    models = iterations(pairs, SCHEDULES["ibm2"])[:-1]
    likelihoods = [log_likelihoods(model, pairs) for model in models]
    assert all((later >= earlier - 1e-4).all() for earlier, later in pairwise(likelihoods))
    assert (likelihoods[-1] > likelihoods[0] - 1e-4).all()


@given(corpora(unique=True))
def test_model_1_has_nltks_probabilities_in_both_directions(pairs):
    # NLTK counts a word that is repeated in a sentence only once, so these sentences have none.
    sources, targets, probabilities = entries(iterations(pairs, Schedule(["ibm1"] * 3))[-1].lexicon)
    forward = IBMModel1([AlignedSent(b, a) for a, b in pairs], 3).translation_table
    backward = IBMModel1([AlignedSent(a, b) for a, b in pairs], 3).translation_table
    expected = [(forward[b][a], backward[a][b]) for a, b in zip(sources, targets, strict=True)]
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


def test_model_2_learns_positions_that_model_1_cannot():
    pairs = [([0], [0]), ([1], [1]), ([0, 1], [1, 0]), ([1, 0], [0, 1]), ([2, 3], [2, 3])]
    for schedule, least, most in (
        (Schedule(["ibm1"] * 10), 0.49, 0.51),
        (SCHEDULES["ibm2"], 0.9, 1),
    ):
        sources, targets, probabilities = entries(iterations(pairs, schedule)[-1].lexicon)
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
    hmm_posteriors(cells, null, jumps, counts)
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
    cli, tokenized, write, tmp_path, monkeypatch, model
):
    monkeypatch.setattr(files, "_PAIRS_IN_A_BLOCK", 800)
    corpus = write("corpus.txt", "".join(tokenized[:1000]))
    saved = tmp_path / "model"
    command = ("align-statistical", corpus, "--model", model)
    links = cli(*command, "--threads", 1, "--save-model", saved).lines
    assert sum(map(bool, links)) > 960
    assert cli(*command, "--threads", 3).lines == links

    def applied(text):
        return cli("align-statistical", write("new.txt", text), "--load-model", saved).lines

    assert applied("".join(tokenized[900:1000])) == links[900:1000]
    (new,) = applied("未見語 京都 ||| Kyoto unseen\n")
    assert "1-0" in new.split()
    (saved / "words.json").write_text('{"source": [], "target": []}')
    assert "damaged" in cli.error("align-statistical", corpus, "--load-model", saved)


def test_bad_lines_keep_their_places(cli, inputs):
    result = cli(
        "align-statistical", inputs / "awkward-pairs.txt", "--symmetrize=union", "--model=ibm2"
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
    # eflomal's F is from five times as many rows.
    sides = (
        (data / f"kftt-gold/test.{side}").read_text().split("\n")[:-1] for side in ("ja", "en")
    )
    test = "".join(f"{ja} ||| {en}\n" for ja, en in zip(*sides, strict=True))
    corpus = write(
        "corpus.txt", test + cli("tokenize", write("rows.tsv", "".join(kyoto[::20]))).out
    )
    links = write("links", "\n".join(cli("align-statistical", corpus).lines[:582]) + "\n")
    assert cli("score-links", data / "kftt-gold/test.align", links, "--json").json["f1"] >= 0.49


def test_a_model_that_outgrows_the_memory_is_cut_down_and_keeps_its_links(
    cli, tokenized, write, monkeypatch
):
    corpus = write("corpus.txt", "".join(tokenized))
    sizes = []

    def measured(sources, *rest):
        sizes.append(len(sources))
        return training.initial_parameters(sources, *rest)

    monkeypatch.setattr(files, "_PAIRS_IN_A_BLOCK", 256)
    monkeypatch.setattr(candidates, "initial_parameters", measured)
    whole, bounded = (
        {
            (n, link)
            for n, line in enumerate(cli("align-statistical", corpus, *limit).lines)
            for link in line.split()
        }
        for limit in ((), ("--memory", "12MB"))
    )
    assert 45 * max(sizes[1:]) <= 12e6 < 45 * sizes[0]
    assert 2 * len(whole & bounded) / (len(whole) + len(bounded)) > 0.85


def test_training_repeats_to_the_last_bit_wherever_its_arrays_lie(cli, tokenized, write, tmp_path):
    corpus = write("corpus.txt", "".join(tokenized[:600]))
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
    spelled = [([source[n] for n in a], [target[n] for n in b]) for a, b in pairs]
    expected = [
        [
            i << 16 | j
            for i, word in enumerate(ja)
            for j, other in enumerate(en)
            if word == other in ("7", "nhk") and ja.count(word) == en.count(word) == 1
        ]
        for ja, en in spelled
    ]
    by_number = shared_numbers(*block_of(pairs), twins(source, target))
    assert list(map(sorted, by_number.lists())) == expected
    assert [sorted(shared_words(*pair)) for pair in spelled] == expected


def test_a_jumps_weight_is_its_rate_beside_that_of_a_far_one():
    made = np.full(NEAR + 1, 100.0)
    occasions = np.full(NEAR + 1, 10_000.0)
    made[:3] = 600, 600, 10
    occasions[1] = 20_000
    weights = reestimate_jumps(np.stack([made, occasions]))
    assert weights[:4] == pytest.approx([6, 3, 1, 1], rel=1e-3)


def test_a_model_with_a_short_table_or_an_index_out_of_range_is_refused(cli, tmp_path):
    cli("align-statistical", "taiyaku:sample", "--save-model", tmp_path)
    tables = load_file(tmp_path / "model.safetensors")
    shortened = [{name: table[:-1]} for name, table in tables.items()]
    moved = [
        {name: tables[name].astype(np.int32) + shift}
        for name, shift in product(("sources", "targets"), (-100_000, 100_000))
    ]
    for damage in shortened + moved:
        save_file(tables | damage, tmp_path / "model.safetensors")
        with pytest.raises(TaiyakuError, match="do not match its words"):
            StatisticalAligner.load(tmp_path)
