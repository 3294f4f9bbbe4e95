"""Cohesion analysis of raw Japanese text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from taiyaku.api.description import describe
from taiyaku.api.text_analysis import TextAnalysis
from taiyaku.cohesion.analysis import Analysis, analyze, windows_in_a_batch
from taiyaku.cohesion.design import KIND, design_of
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.reading import Reading, turn_phrases, with_earlier_referents
from taiyaku.corpora.prose.passages import Passage
from taiyaku.corpora.prose.reading import Markup, read_prose
from taiyaku.encoders.hardware import choose_device, fastest_autocast
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.memory import Budget
from taiyaku.language.corrections import shipped_corrections
from taiyaku.language.documents import Document
from taiyaku.language.segmentation import SegmentedText
from taiyaku.shipped.models import ANALYZER, manifest_if
from taiyaku.workers import blocks_of

DOCUMENTS_IN_A_BLOCK = 64


def check_analyzer(name: str) -> None:
    if not manifest_if(name, KIND):
        inner = Path(name, "model")
        hint = f"Use {inner}" if inner.is_dir() else f"Leave it out for {ANALYZER}"
        raise TaiyakuError(f"{name} is not the model folder of a trained analyser. {hint}.")


@dataclass(eq=False, repr=False)
class CohesionAnalyzer:
    """Finds each predicate's arguments in raw Japanese text, the omitted ones too.

    >>> analyzer = CohesionAnalyzer.load()
    >>> predicate = analyzer.analyze("気が向いたら行くよ。").predicates[-1]
    >>> predicate.text, predicate.start, predicate.end
    ('行く', 6, 8)
    >>> [(argument.case, argument.text, argument.omitted) for argument in predicate.arguments][0]
    ('ガ', '著者', True)
    """

    _model: CAModel
    _budget: Budget

    @classmethod
    def load(
        cls, folder: str | Path = ANALYZER, device: str | None = None, int8: bool | None = None
    ) -> "CohesionAnalyzer":
        """Open an analyser that comes with Taiyaku, or the `RUN/model` of a `fit`.

        Args:
            folder: The model. The default is for research only, and `taiyaku:analyzer-open` allows
                commercial use.
            device: Where it runs; None is a GPU if there is one.
            int8: Whether an x86 CPU multiplies in 8-bit integers; None does so for the compact
                design.
        """
        name = str(Path(folder).expanduser())
        check_analyzer(name)
        if int8 is None:
            int8 = design_of(name, None) == "compact"
        model = CAModel.for_analysis(name, choose_device(device), int8)
        return cls(model, Budget(windows_in_a_batch(model.device), "windows"))

    def analyze(self, text: str, markup: Markup = "plain") -> TextAnalysis:
        """Analyse one document of any length.

        Its `markup` is plain, markdown, html or subtitles.
        """
        return next(self.analyze_many([text], markup))

    def analyze_many(
        self, texts: Iterable[str], markup: Markup = "plain"
    ) -> Iterator[TextAnalysis]:
        """Analyse documents in batches, in order."""
        if isinstance(texts, str):
            raise TypeError("analyze_many takes a list of documents; give one to analyze")
        return map(describe, read_texts(self, texts, markup))


def analyze_documents(
    analyzer: CohesionAnalyzer, documents: Iterable[Document], parts: Iterable[list[range]] = ()
) -> list[Analysis]:
    """Each of a document's `parts`, if it has any, is read as if it stood alone."""
    model = analyzer._model
    budget = analyzer._budget
    windows = list(map(model.collator.windows, documents, parts or repeat([])))
    with fastest_autocast(model.device):
        return budget.within(lambda: analyze(model, windows, budget.size))


def read_texts(
    analyzer: CohesionAnalyzer, texts: Iterable[str], markup: Markup = "plain"
) -> Iterator[Reading]:
    return read_passages(analyzer, (Passage.of(read_prose(text, markup)) for text in texts))


def read_passages(analyzer: CohesionAnalyzer, passages: Iterable[Passage]) -> Iterator[Reading]:
    """A dialogue is read twice: whole, and each turn alone."""
    for block in blocks_of(passages, DOCUMENTS_IN_A_BLOCK):
        texts = []
        work: list = []
        for passage in block:
            text = SegmentedText.of(passage.prose.text, shipped_corrections())
            turns = list(filter(None, turn_phrases(passage, text)))
            texts.append((passage, text, turns))
            if len(turns) > 1:
                work.append((text.document, []))
            work.append((text.document, turns))
        analyses = iter(analyze_documents(analyzer, *zip(*work, strict=True)))
        for passage, text, turns in texts:
            analysis = next(analyses)
            if len(turns) > 1:
                analysis = with_earlier_referents(next(analyses), analysis, turns)
            yield Reading(passage, text, analysis)
