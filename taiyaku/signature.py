"""A score's signature, after sacreBLEU's: scores with the same signature can be compared."""

from taiyaku.version import __version__


def signature(**settings: object) -> str:
    """`settings` are all that a score depends on but the system's answers."""
    settings["taiyaku"] = __version__
    return "|".join(f"{name}:{value}" for name, value in settings.items())
