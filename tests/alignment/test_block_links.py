import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.alignment.block_links import BlockLinks

WORD = st.integers(0, 40) | st.integers(0, 120_000)


@given(
    st.lists(
        st.dictionaries(st.tuples(WORD, WORD), st.floats(0, 1, width=32), max_size=5),
        min_size=1,
        max_size=6,
    )
)
def test_arrays_are_spelled_as_python_would_spell_each_link(pairs):
    pairs = [dict(sorted(links.items())) for links in pairs]
    keys = np.array(
        [n * 2**40 + i * 2**20 + j for n, links in enumerate(pairs) for i, j in links], np.int64
    )
    block = BlockLinks(
        len(pairs), keys, np.array([p for links in pairs for p in links.values()], np.float32)
    )
    assert block.by_pair() == pairs
    assert block.pharaoh().decode() == "".join(
        " ".join(f"{i}-{j}" for i, j in links) + "\n" for links in pairs
    )
    assert [[f"[{item.decode()}]" for item in items] for items in block.json_items()] == [
        [json.dumps(list(links)) for links in pairs],
        [json.dumps([round(p, 3) for p in links.values()]) for links in pairs],
    ]
