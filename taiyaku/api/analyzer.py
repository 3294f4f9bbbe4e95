"""Cohesion analysis of raw Japanese text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from taiyaku.api.description import describe
from taiyaku.api.text_analysis import TextAnalysis
from taiyaku.cohesion.analysis import Analysis, analyze
from taiyaku.cohesion.batches import windows_in_a_batch
from taiyaku.cohesion.design import KIND, design_of
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.reading import Reading, alone, joined, turn_phrases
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
        hint = (
            f"Use {Path(name, 'model')}"
            if Path(name, "model").is_dir()
            else f"Leave it out for {ANALYZER}"
        )
        raise TaiyakuError(f"{name} is not the model folder of a trained analyser. {hint}.")


class CohesionAnalyzer:
    """Finds each predicate's arguments in raw Japanese text, the omitted ones too.

    >>> analyzer = CohesionAnalyzer.load()
    >>> predicate = analyzer.analyze("気が向いたら行くよ。").predicates[-1]
    >>> predicate.text, predicate.start, predicate.end
    ('行く', 6, 8)
    >>> [(argument.case, argument.text, argument.omitted) for argument in predicate.arguments][0]
    ('ガ', '著者', True)
    """

    def __init__(
        self, folder: str | Path = ANALYZER, device: str | None = None, int8: bool | None = None
    ) -> None:
        name = str(Path(folder).expanduser())
        check_analyzer(name)
        self._device = choose_device(device)
        self._budget = Budget(windows_in_a_batch(self._device), "windows")
        in_integers = design_of(name, None) == "compact" if int8 is None else int8
        self._model = CAModel.for_analysis(name, self._device, in_integers)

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
        return cls(folder, device, int8)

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


def analyze_documents(analyzer: CohesionAnalyzer, documents: Iterable[Document]) -> list[Analysis]:
    windows = list(map(analyzer._model.collator().windows, documents))
    with fastest_autocast(analyzer._device):
        return analyzer._budget.within(
            lambda: analyze(analyzer._model, windows, analyzer._budget.size)
        )


def read_texts(
    analyzer: CohesionAnalyzer, texts: Iterable[str], markup: Markup = "plain"
) -> Iterator[Reading]:
    return read_passages(analyzer, (Passage.of(read_prose(text, markup)) for text in texts))


def read_passages(analyzer: CohesionAnalyzer, passages: Iterable[Passage]) -> Iterator[Reading]:
    for block in blocks_of(passages, DOCUMENTS_IN_A_BLOCK):
        texts = [SegmentedText.of(passage.prose.text, shipped_corrections()) for passage in block]
        turns = [list(filter(None, turn_phrases(*own))) for own in zip(block, texts, strict=True)]
        documents = []
        for text, own in zip(texts, turns, strict=True):
            documents += [text.document] * (len(own) > 1) + [
                alone(text.document, phrases) for phrases in own
            ]
        analyses = iter(analyze_documents(analyzer, documents))
        for passage, text, own in zip(block, texts, turns, strict=True):
            whole = next(analyses) if len(own) > 1 else Analysis(text.document)
            yield Reading.of(
                passage, text, joined(whole, [(phrases, next(analyses)) for phrases in own])
            )
