import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.datamodules.sampler import StepSampler


@given(
    st.lists(st.integers(1, 9), min_size=1, max_size=40),
    st.integers(1, 16),
    st.integers(1, 5),
    st.integers(1, 5),
)
def test_each_step_has_the_same_examples_and_mean_on_any_number_of_ranks(
    counts, step_size, batch_size, ranks
):
    targets = np.array(counts)
    steps = [part.indices for part in StepSampler(targets, step_size, step_size, shuffle_seed=1)]
    assert sorted(index for step in steps for index in step) == list(range(len(counts)))
    samplers = [
        StepSampler(targets, step_size, batch_size, rank, ranks, shuffle_seed=1)
        for rank in range(ranks)
    ]
    by_rank = [list(sampler) for sampler in samplers]
    passes = samplers[0].accumulation
    assert {len(parts) for parts in by_rank} == {len(samplers[0])} == {len(steps) * passes}
    for number, step in enumerate(steps):
        parts = [part for rank in by_rank for part in rank[number * passes : (number + 1) * passes]]
        assert sorted(index for part in parts if part.weight for index in part.indices) == sorted(
            step
        )
        assert all(1 <= len(part.indices) <= batch_size for part in parts)
        assert np.mean(
            [part.weight * targets[part.indices].sum() for part in parts]
        ) == pytest.approx(1)


def test_each_epoch_has_another_order():
    first, second = (
        next(iter(StepSampler(np.ones(30), 30, 30, shuffle_seed=0, position=lambda n=n: (n, 0))))
        for n in (0, 1)
    )
    assert first.indices != second.indices


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=40).filter(any),
    st.integers(1, 3),
    st.integers(0, 9),
)
def test_an_epoch_has_each_example_in_proportion_to_its_weight_on_any_number_of_ranks(
    weights, ranks, seed
):
    count = len(weights)
    samplers = [
        StepSampler(np.ones(count), 6, 2, rank, ranks, seed, weights=np.array(weights, float))
        for rank in range(ranks)
    ]
    drawn = [
        index for sampler in samplers for part in sampler if part.weight for index in part.indices
    ]
    assert len(drawn) == count
    assert (
        np.abs(np.bincount(drawn, minlength=count) - np.array(weights) * count / sum(weights)).max()
        < 1 + 1e-9
    )
    assert all(weights[index] for index in drawn)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(1, 8), st.integers(0, 9))
def test_steps_of_one_kind_still_hold_each_example_once(kinds, step_size, seed):
    sampler = StepSampler(
        np.ones(len(kinds)), step_size, step_size, shuffle_seed=seed, kinds=np.array(kinds)
    )
    steps = [part.indices for part in sampler]
    assert sorted(index for step in steps for index in step) == list(range(len(kinds)))
    mixed = [
        step
        for step in steps
        if len(step) == step_size and len({kinds[index] for index in step}) > 1
    ]
    assert len(mixed) < len(set(kinds))
