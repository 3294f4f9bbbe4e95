"""What trained analysers believe about raw text, for another to learn (distillation, Hinton et al.)."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import TEMPERATURE, CAModel
from taiyaku.corpora.text import json_line, read_lines
from taiyaku.encoders.hardware import choose_device, fastest_dtype
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.corrections import shipped_corrections
from taiyaku.language.documents import CASES, NULL, Answer, Document, Referent
from taiyaku.language.segmentation import SegmentedText
from taiyaku.progress import progress
from taiyaku.shipped.models import manifest_if
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_DOCUMENTS_IN_A_BLOCK, _WINDOWS_IN_A_BATCH = 64, 12
_LEAST_BELIEF = 1e-3

Question = tuple[int, str, list[tuple[Referent, float]]]


@torch.no_grad()
def _questions(model: CAModel, documents: Sequence[Document]) -> list[list[Question]]:
    """For each document, its predicates' cases with the softened probabilities of their likely referents."""
    found: list[list[Question]] = [[] for _ in documents]
    collator, device = model.collator(), model.scorer.special_tokens.device
    work = [
        (replace(window, questions=questions), own)
        for document, own in zip(documents, found, strict=True)
        for window in collator.windows(document)
        if (questions := tuple(question for question in window.questions if question[1] in CASES))
    ]
    dtype = fastest_dtype(device)
    for block in blocks_of(sorted(work, key=lambda item: len(item[0].ids)), _WINDOWS_IN_A_BATCH):
        batch = CohesionBatch.of([window for window, _ in block])
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            beliefs = (model(batch.to(device)).float() / TEMPERATURE).softmax(1)
        asked = ((own, question) for window, own in block for question in window.questions)
        for (own, question), referents, row in zip(asked, batch.referents.tolist(), beliefs.tolist(), strict=True):
            likely = [(one, round(p, 4)) for one, p in zip(referents, row, strict=True) if p >= _LEAST_BELIEF]
            own.append((*question, likely))
    return found


def _records(teacher: str, texts: list[str], device: torch.device) -> Iterator[list]:
    model = CAModel.load(teacher)
    model.freeze(device, fastest_dtype(device), model_identity(teacher))
    segmented = (SegmentedText.of(text, shipped_corrections()).document for text in texts)
    for block in blocks_of(progress("Teaching", "documents", segmented, len(texts)), _DOCUMENTS_IN_A_BLOCK):
        yield from map(list, zip((one.to_record() for one in block), _questions(model, block), strict=True))


def _document(answers: Sequence[list]) -> Document:
    """From each teacher's record of one text. The beliefs are the mean of theirs."""
    beliefs: dict[tuple[int, str], dict[Referent, float]] = {}
    for index, case, likely in (question for _, questions in answers for question in questions):
        mean = beliefs.setdefault((index, case), {})
        for referent, probability in likely:
            mean[referent] = mean.get(referent, 0) + probability / len(answers)
    best = {question: max(likely, key=likely.__getitem__) for question, likely in beliefs.items()}
    relations = {key: Answer((), ()) if one == NULL else Answer((one,), (one,)) for key, one in best.items()}
    return replace(Document.from_record(answers[0][0]), relations=relations, partial=True, beliefs=beliefs)


def _cached_records(teacher: str, texts: list[str], cache_dir: str | None, device: str | None) -> Iterator[list]:
    def build(folder: Path) -> None:
        with (folder / "documents.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(map(json_line, _records(teacher, texts, choose_device(device))))

    entry = entry_path(cache_dir, "taught", (model_identity(teacher), texts))
    with (cached_folder(entry, build) / "documents.jsonl").open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def taught_documents(
    teachers: Sequence[str], path: Path, encoding: str, cache_dir: str | None, device: str | None = None
) -> list[Document]:
    """Each Japanese line of a file as a partial document, with the teachers' beliefs. Each one's are cached."""
    for teacher in teachers:
        if not manifest_if(teacher, KIND):
            raise TaiyakuError(f"data.teacher must be the model folder of a trained analyser, which {teacher} is not.")
    texts = [line for line in read_lines(path, encoding) if JAPANESE.search(line)]
    if not texts:
        raise TaiyakuError(f"{path} holds no Japanese text. Check the file and data.encoding.")
    records = [_cached_records(teacher, texts, cache_dir, device) for teacher in teachers]
    documents = list(map(_document, zip(*records, strict=True)))
    log.info("%s: %s documents are labelled by %s.", path.name, f"{len(documents):,}", " and ".join(teachers))
    return documents
