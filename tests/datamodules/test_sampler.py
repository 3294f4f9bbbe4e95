import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.datamodules.sampler import StepSampler


@given(st.lists(st.integers(1, 9), min_size=1, max_size=40), st.integers(1, 16), st.integers(1, 5), st.integers(1, 5))
def test_each_step_has_the_same_examples_and_mean_on_any_number_of_ranks(counts, step_size, batch_size, ranks):
    targets = np.array(counts)
    steps = [share.indices for share in StepSampler(targets, step_size, step_size, seed=1)]
    assert sorted(index for step in steps for index in step) == list(range(len(counts)))
    samplers = [StepSampler(targets, step_size, batch_size, rank, ranks, seed=1) for rank in range(ranks)]
    dealt, passes = [list(sampler) for sampler in samplers], samplers[0].accumulation
    assert {len(shares) for shares in dealt} == {len(samplers[0])} == {len(steps) * passes}
    for number, step in enumerate(steps):
        shares = [share for own in dealt for share in own[number * passes : (number + 1) * passes]]
        assert sorted(index for share in shares if share.weight for index in share.indices) == sorted(step)
        assert all(1 <= len(share.indices) <= batch_size for share in shares)
        assert np.mean([share.weight * targets[share.indices].sum() for share in shares]) == pytest.approx(1)


def test_each_epoch_has_another_order():
    first, second = (next(iter(StepSampler(np.ones(30), 30, 30, seed=0, position=lambda n=n: (n, 0)))) for n in (0, 1))
    assert first.indices != second.indices
