"""What trained analysers believe about raw text, for another to learn (Hinton's distillation)."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from taiyaku.cohesion.analysis import analyze, windows_in_a_batch
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import TEMPERATURE, CAModel
from taiyaku.cohesion.windows import Window
from taiyaku.corpora.text import read_lines
from taiyaku.encoders.hardware import choose_device, fastest_autocast
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.corrections import shipped_corrections
from taiyaku.language.documents import CASES, NULL, Answer, Document, Referent
from taiyaku.language.segmentation import SegmentedText
from taiyaku.progress import progress
from taiyaku.shipped.models import manifest_if
from taiyaku.storage.cache import cached_records, entry_path
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_DOCUMENTS_IN_A_BLOCK = 256
_MOST_BELIEFS = 10
_LEAST_BELIEF = 2e-3

Beliefs = list[tuple[int, str, Referent, float]]
"""A document's predicates and cases, with each likely referent and its softened probability."""


def _only_cases(window: Window) -> Window:
    questions = tuple(question for question in window.questions if question[1] in CASES)
    return replace(window, questions=questions)


def _beliefs(model: CAModel, documents: Sequence[Document]) -> Iterator[Beliefs]:
    windows = [list(map(_only_cases, model.collator.windows(document))) for document in documents]
    with fastest_autocast(model.device):
        analyses = analyze(model, windows, windows_in_a_batch(model.device), _MOST_BELIEFS)
    for analysis in analyses:
        beliefs = []
        for (index, case), likeliest in analysis.likeliest.items():
            total = sum(probability ** (1 / TEMPERATURE) for probability in likeliest.values())
            for referent, probability in likeliest.items():
                belief = round(probability ** (1 / TEMPERATURE) / total, 4)
                if belief >= _LEAST_BELIEF:
                    beliefs.append((index, case, referent, belief))
        yield beliefs


def _with_beliefs(document: Document, *teachers: Beliefs) -> Document:
    """The beliefs are the mean of the teachers'."""
    beliefs: dict = defaultdict(dict)
    for teacher in teachers:
        for index, case, referent, belief in teacher:
            mean = beliefs[index, case]
            mean[referent] = mean.get(referent, 0) + belief / len(teachers)
    relations = {}
    for question, mean in beliefs.items():
        best = max(mean, key=mean.get)
        referents = () if best == NULL else (best,)
        relations[question] = Answer(referents, referents)
    return replace(document, relations=relations, partial=True, beliefs=dict(beliefs))


def japanese_lines(path: Path, encoding: str) -> list[str]:
    lines = list(filter(JAPANESE.search, read_lines(path, encoding)))
    if not lines:
        raise TaiyakuError(f"{path} holds no Japanese text. Check the file and its encoding.")
    return lines


def segment(text: str) -> Document:
    return SegmentedText.of(text, shipped_corrections()).document


def taught_documents(
    teachers: Sequence[str],
    path: Path,
    encoding: str,
    cache_dir: str | None,
    device: str | None = None,
) -> list[Document]:
    """Each Japanese line of a file as a partial document, with the teachers' beliefs.

    These are cached block by block, so labelling that was stopped goes on from there.
    """
    for teacher in teachers:
        if not manifest_if(teacher, KIND):
            raise TaiyakuError(
                "data.teacher must be the model folder of a trained analyser, "
                f"which {teacher} is not."
            )

    @cache
    def load(teacher: str) -> CAModel:
        return CAModel.for_analysis(teacher, choose_device(device), int8=True)

    def taught(texts: list[str]) -> Iterator[Document]:
        entry = entry_path(cache_dir, "segmented", texts)
        records = list(cached_records(entry, lambda: map(Document.to_record, map(segment, texts))))
        block = list(map(Document.from_record, records))

        def beliefs_of(teacher: str) -> Iterator[Beliefs]:
            entry = entry_path(cache_dir, "taught", (model_identity(teacher), records))
            return cached_records(entry, lambda: _beliefs(load(teacher), block))

        return map(_with_beliefs, block, *map(beliefs_of, teachers))

    lines = progress("Teaching", "documents", japanese_lines(path, encoding))
    documents = [
        document for texts in blocks_of(lines, _DOCUMENTS_IN_A_BLOCK) for document in taught(texts)
    ]
    names = " and ".join(teachers)
    log.info(f"{path.name}: {len(documents):,} documents are labelled by {names}.")
    return documents
