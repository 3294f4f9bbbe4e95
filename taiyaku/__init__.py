"""Zero anaphora, word alignment and paraphrases from Japanese-English parallel text."""

from typing import TYPE_CHECKING, Any

from taiyaku.errors import TaiyakuError
from taiyaku.version import __version__

if TYPE_CHECKING:
    from taiyaku.paraphrase.dictionary import ParaphraseDictionary

__all__ = ["ParaphraseDictionary", "TaiyakuError", "__version__"]


def __getattr__(name: str) -> Any:
    """Classes are imported on first use, so that `import taiyaku` stays quick."""
    if name == "ParaphraseDictionary":
        from taiyaku.paraphrase.dictionary import ParaphraseDictionary

        return ParaphraseDictionary
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
