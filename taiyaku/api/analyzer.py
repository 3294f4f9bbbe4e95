"""Cohesion analysis of raw Japanese text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import torch

from taiyaku.api.text_analysis import Anaphor, Argument, Span, TextAnalysis
from taiyaku.cohesion.analysis import Analysis, analyze
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.reattachment import reattached
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.encoders.hardware import choose_device, fastest_dtype
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.memory import Budget
from taiyaku.language.corrections import shipped_corrections
from taiyaku.language.documents import CASES, EXOPHORA, Document
from taiyaku.language.juman import Word
from taiyaku.language.segmentation import SegmentedText
from taiyaku.shipped.models import ANALYZER, manifest_if
from taiyaku.workers import blocks_of

DOCUMENTS_IN_A_BLOCK = 64


def check_analyzer(name: str) -> None:
    if not manifest_if(name, KIND):
        hint = f"Use {Path(name, 'model')}" if Path(name, "model").is_dir() else f"Leave it out for {ANALYZER}"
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

    def __init__(self, folder: str | Path = ANALYZER, device: str | None = None, int8: bool | None = None) -> None:
        name = str(Path(folder).expanduser())
        check_analyzer(name)
        self._device = choose_device(device)
        self._budget = Budget(8 if self._device.type == "cpu" else 64, "windows")
        self._model = CAModel.load(name)
        in_integers = self._model.design == "compact" if int8 is None else int8
        self._model.freeze(self._device, fastest_dtype(self._device.type), in_integers and model_identity(name))

    @classmethod
    def load(
        cls, folder: str | Path = ANALYZER, device: str | None = None, int8: bool | None = None
    ) -> "CohesionAnalyzer":
        """Open an analyser that comes with Taiyaku, or the `RUN/model` of a `fit`.

        Args:
            folder: The model. `taiyaku:analyzer-large` is a little more accurate on web text, at half the speed.
            device: Where it runs; None is a GPU if there is one.
            int8: Whether an x86 CPU multiplies in 8-bit integers; None does so for the compact design.
        """
        return cls(folder, device, int8)

    def analyze(self, text: str) -> TextAnalysis:
        """Analyse one document of any length."""
        return next(self.analyze_many([text]))

    def analyze_many(self, texts: Iterable[str]) -> Iterator[TextAnalysis]:
        """Analyse documents in batches, in order."""
        if isinstance(texts, str):
            raise TypeError("analyze_many takes a list of documents; give one to analyze")
        return (describe(*result) for result in analyze_texts(self, texts))


def analyze_documents(analyzer: CohesionAnalyzer, documents: Iterable[Document]) -> list[Analysis]:
    device = analyzer._device.type
    dtype, windows = fastest_dtype(device), list(map(analyzer._model.collator().windows, documents))
    with torch.autocast(device, dtype, enabled=dtype != torch.float32):
        return analyzer._budget.within(lambda: analyze(analyzer._model, windows, analyzer._budget.size))


def analyze_texts(analyzer: CohesionAnalyzer, texts: Iterable[str]) -> Iterator[tuple[SegmentedText, Analysis]]:
    segmented = (SegmentedText.of(text, shipped_corrections()) for text in texts)
    for block in blocks_of(segmented, DOCUMENTS_IN_A_BLOCK):
        analyses = iter(analyze_documents(analyzer, (text.document for text in block if text.words)))
        for text in block:
            analysis = next(analyses) if text.words else Analysis(text.document)
            yield replace(text, document=reattached(analysis)), analysis


def _span(text: str, words: list[Word]) -> Span:
    return Span(text[words[0].start : words[-1].end], words[0].start, words[-1].end)


def _core(words: list[Word], head: int) -> list[Word]:
    """A base phrase without the particles and punctuation at its ends."""
    kept = [n for n, word in enumerate(words) if n == head or word.morpheme.pos not in ("助詞", "特殊")]
    return words[kept[0] : kept[-1] + 1]


def describe(segmented: SegmentedText, analysis: Analysis) -> TextAnalysis:
    text, document, groups = segmented.text, segmented.document, segmented.words
    cores = [
        _span(text, _core(words, head_index(phrase))) for words, phrase in zip(groups, document.phrases, strict=True)
    ]
    found: dict[tuple[bool, int], list[Argument]] = defaultdict(list)
    found.update({(True, index): [] for index, roles in enumerate(find_roles(analysis.document)) if roles.verbal})
    for (index, case), (referent, probability) in analysis.choices.items():
        if referent is not None:
            kind = kind_of(document, index, case, referent)
            name, start, end = (EXOPHORA[referent], None, None) if referent < 0 else vars(cores[referent]).values()
            omitted = case in CASES and kind in ZERO_KINDS
            found[case in CASES, index].append(Argument(case, name, start, end, kind, omitted, round(probability, 4)))
    predicates, mentions = (
        tuple(Anaphor(**vars(cores[n]), arguments=tuple(found[kind, n])) for kind, n in sorted(found) if kind == wanted)
        for wanted in (True, False)
    )
    sentences = groupby(range(len(groups)), lambda index: document.phrases[index].sentence)
    return TextAnalysis(
        text,
        tuple(_span(text, [word for index in members for word in groups[index]]) for _, members in sentences),
        tuple(_span(text, words) for words in groups),
        tuple(_span(text, [word]) for words in groups for word in words),
        predicates,
        mentions,
    )
