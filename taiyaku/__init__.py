"""Zero anaphora, word alignment and paraphrases from Japanese-English parallel text."""

import importlib
from typing import TYPE_CHECKING, Any

from taiyaku.errors import TaiyakuError
from taiyaku.version import __version__

if TYPE_CHECKING:
    from taiyaku.api.aligner import Aligner
    from taiyaku.api.analyzer import CohesionAnalyzer
    from taiyaku.api.bitext import (
        build_glossary,
        filter_pairs,
        find_zero_pronouns,
        project,
        score_pairs,
    )
    from taiyaku.api.cohesion import analyze_file, prune_analyzer, score_cohesion
    from taiyaku.api.dictionaries import (
        adapt_dictionary,
        build_dictionary,
        export_dictionary,
        import_dictionary,
        sample_ratings,
        score_dictionary,
        score_ratings,
    )
    from taiyaku.api.documents import align_documents
    from taiyaku.api.links import align_corpus, align_statistical, score_links, tokenize
    from taiyaku.api.workflow import download, run_experiment, write_report
    from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary

_NAMES = {
    "api.aligner": ["Aligner"],
    "api.analyzer": ["CohesionAnalyzer"],
    "paraphrase.dictionary.lookup": ["ParaphraseDictionary"],
    "api.bitext": [
        "build_glossary",
        "filter_pairs",
        "find_zero_pronouns",
        "project",
        "score_pairs",
    ],
    "api.cohesion": ["analyze_file", "prune_analyzer", "score_cohesion"],
    "api.dictionaries": [
        "adapt_dictionary",
        "build_dictionary",
        "export_dictionary",
        "import_dictionary",
        "sample_ratings",
        "score_dictionary",
        "score_ratings",
    ],
    "api.documents": ["align_documents"],
    "api.links": ["align_corpus", "align_statistical", "score_links", "tokenize"],
    "api.workflow": ["download", "run_experiment", "write_report"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [
    "Aligner",
    "CohesionAnalyzer",
    "ParaphraseDictionary",
    "TaiyakuError",
    "__version__",
    "adapt_dictionary",
    "align_corpus",
    "align_documents",
    "align_statistical",
    "analyze_file",
    "build_dictionary",
    "build_glossary",
    "download",
    "export_dictionary",
    "filter_pairs",
    "find_zero_pronouns",
    "import_dictionary",
    "project",
    "prune_analyzer",
    "run_experiment",
    "sample_ratings",
    "score_cohesion",
    "score_dictionary",
    "score_links",
    "score_pairs",
    "score_ratings",
    "tokenize",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Each is imported on first use, so that `import taiyaku` stays quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"taiyaku.{_MODULES[name]}"), name)
