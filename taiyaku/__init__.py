"""Zero anaphora, word alignment and paraphrases from Japanese-English parallel text."""

import importlib
from typing import TYPE_CHECKING, Any

from taiyaku.errors import TaiyakuError
from taiyaku.version import __version__

if TYPE_CHECKING:
    from taiyaku.api.aligner import Aligner
    from taiyaku.api.analyzer import CohesionAnalyzer
    from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary

__all__ = ["Aligner", "CohesionAnalyzer", "ParaphraseDictionary", "TaiyakuError", "__version__"]
_MODULES = {
    "Aligner": "api.aligner",
    "CohesionAnalyzer": "api.analyzer",
    "ParaphraseDictionary": "paraphrase.dictionary.lookup",
}


def __getattr__(name: str) -> Any:
    """Classes are imported on first use, so that `import taiyaku` stays quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"taiyaku.{_MODULES[name]}"), name)
