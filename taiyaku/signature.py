"""A score's signature, after sacreBLEU's: two scores can be compared if their signatures are the
same.
"""

from taiyaku.version import __version__


def signature(**settings: object) -> str:
    """`settings` are all that a score depends on but the system's answers."""
    return "|".join(
        f"{name}:{value}" for name, value in (settings | {"taiyaku": __version__}).items()
    )
