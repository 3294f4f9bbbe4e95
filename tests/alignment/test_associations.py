import math

import pytest
import torch

from taiyaku.alignment.associations import (
    Associations,
    count_associations,
    shipped_associations,
    spelling,
)


def views(table, source, target):
    spellings = (torch.tensor([list(map(spelling, side))]) for side in (source, target))
    return table(*spellings)[0].permute(1, 2, 0)


def test_a_strength_is_the_root_of_a_words_share_and_one_link_is_not_enough():
    cats = [(["猫", "が"], ["Cat"], [(0, 0)])] * 3
    table = Associations(1)
    pairs = [*cats, (["猫"], ["kitten"], [(0, 0)]), (["猫"], ["cat"], [])]
    table.load_state_dict(count_associations(pairs))
    found = views(table, ["猫", "が", "ＡＢＣ"], ["cat", "kitten", "abc"])
    # 猫 occurs five times and "cat" four, and each count is smoothed by one.
    assert found[0, 0].tolist() == pytest.approx([math.sqrt(3 / 6), math.sqrt(3 / 5), 0], abs=0.003)
    assert found.nonzero().tolist() == [[0, 0, 0], [0, 0, 1], [2, 2, 2]]


def test_the_shipped_table_knows_names_and_everyday_words():
    found = views(
        shipped_associations(), ["親鸞", "昨日", "会議"], ["meeting", "Shinran", "yesterday"]
    )[..., 0]
    assert (found > 0.3).nonzero().tolist() == [[0, 1], [1, 2], [2, 0]]
