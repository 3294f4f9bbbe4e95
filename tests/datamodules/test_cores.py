import pytest

from taiyaku.datamodules.cores import share_of_cores


@pytest.mark.parametrize(
    ("everyone", "expected"),
    [
        pytest.param(
            [("a", range(12 * n, 12 * n + 12)) for n in range(8)], 12, id="bound by SLURM"
        ),
        pytest.param([("a", range(96))] * 8, 12, id="torchrun"),
        pytest.param([("a", range(9))] * 3 + [("b", range(9))] * 3, 3, id="two nodes"),
        pytest.param(
            [("a", range(48))] * 4 + [("a", range(48, 96))] * 4, 12, id="bound to sockets"
        ),
        pytest.param([("a", range(2))] * 8, 1, id="fewer cores than ranks"),
    ],
)
def test_a_rank_counts_the_cores_that_are_left_for_it(everyone, expected):
    assert share_of_cores(everyone[0], everyone) == expected
