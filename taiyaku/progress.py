"""Progress bars that stay readable in a log file."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress(
    description: str,
    unit: str,
    items: Iterable | None = None,
    total: int | None = None,
    initial: int = 0,
    shown: bool = True,
) -> tqdm:
    """A bar on stderr with the rate in `unit`s. Off a terminal it is redrawn twice a minute."""
    return tqdm(
        items,
        desc=description,
        unit=f" {unit}",
        total=total,
        initial=initial,
        disable=not shown,
        smoothing=0,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
    )
