"""The size that `--memory` names."""

import re

from taiyaku.errors import TaiyakuError

_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12, "MI": 2**20, "GI": 2**30, "TI": 2**40}


def parse_memory(text: str) -> int:
    """Bytes, from a size such as `4GB` or `512MiB`."""
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([MGT]I?)B?", text.strip().upper())
    if not match:
        raise TaiyakuError(f"--memory {text} is not a size. Write it like 4GB or 500MB.")
    return int(float(match[1]) * _UNITS[match[2]])
