"""What trained analysers believe about raw text, for another to learn (distillation, Hinton et
al.).
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import torch
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch, windows_in_a_batch
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import TEMPERATURE, CAModel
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

Beliefs = list[tuple[int, str, list[tuple[Referent, float]]]]
"""Each predicate of a document and each case, with the softened probabilities of the likely
referents.
"""


@torch.no_grad()
def _beliefs(model: CAModel, documents: Sequence[Document]) -> list[Beliefs]:
    found: list[Beliefs] = [[] for _ in documents]
    collator = model.collator()
    device = model.scorer.special_tokens.device
    work = [
        (replace(window, questions=questions), beliefs)
        for document, beliefs in zip(documents, found, strict=True)
        for window in collator.windows(document)
        if (questions := tuple(question for question in window.questions if question[1] in CASES))
    ]
    work.sort(key=lambda item: len(item[0].ids))
    for block in blocks_of(work, windows_in_a_batch(device)):
        batch = CohesionBatch.of([window for window, _ in block]).to(device)
        with fastest_autocast(device):
            softened = (model(batch).float() / TEMPERATURE).softmax(1)
        best = softened.topk(min(_MOST_BELIEFS, softened.shape[1]))
        referents = batch.referents.gather(1, best.indices).tolist()
        probabilities = F.normalize(best.values.double(), p=1).round(decimals=4).tolist()
        asked = ((beliefs, question) for window, beliefs in block for question in window.questions)
        for (beliefs, question), *row in zip(asked, referents, probabilities, strict=True):
            likely = [belief for belief in zip(*row, strict=True) if belief[1] >= _LEAST_BELIEF]
            beliefs.append((*question, likely))
    return found


def _with_beliefs(document: Document, teachers: Sequence[Beliefs]) -> Document:
    """The beliefs are the mean of the teachers'."""
    beliefs: dict[tuple[int, str], dict[Referent, float]] = {}
    for index, case, likely in chain.from_iterable(teachers):
        mean = beliefs.setdefault((index, case), {})
        for referent, probability in likely:
            mean[referent] = mean.get(referent, 0) + probability / len(teachers)
    best = {question: max(likely, key=likely.__getitem__) for question, likely in beliefs.items()}
    relations = {
        key: Answer((), ()) if one == NULL else Answer((one,), (one,)) for key, one in best.items()
    }
    return replace(document, relations=relations, partial=True, beliefs=beliefs)


def segmented_lines(path: Path, encoding: str, cache_dir: str | None) -> list[Document]:
    """Each Japanese line of a file as a document. They are cached."""
    texts = [line for line in read_lines(path, encoding) if JAPANESE.search(line)]
    if not texts:
        raise TaiyakuError(f"{path} holds no Japanese text. Check the file and its encoding.")

    def records() -> Iterator[list]:
        for text in progress("Segmenting", "documents", texts, len(texts)):
            yield SegmentedText.of(text, shipped_corrections()).document.to_record()

    return list(
        map(
            Document.from_record, cached_records(entry_path(cache_dir, "segmented", texts), records)
        )
    )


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
                f"data.teacher must be the model folder of a trained analyser, which {teacher} is not."
            )

    @cache
    def load(teacher: str) -> CAModel:
        return CAModel.for_analysis(teacher, choose_device(device), int8=True)

    def beliefs_of(teacher: str, block: list[Document]) -> Iterator[Beliefs]:
        texts = [[phrase.text for phrase in document.phrases] for document in block]
        entry = entry_path(cache_dir, "taught", (model_identity(teacher), texts))
        return cached_records(entry, lambda: _beliefs(load(teacher), block))

    documents = segmented_lines(path, encoding, cache_dir)
    taught: list[Document] = []
    for block in blocks_of(
        progress("Teaching", "documents", documents, len(documents)), _DOCUMENTS_IN_A_BLOCK
    ):
        answers = zip(*(beliefs_of(teacher, block) for teacher in teachers), strict=True)
        taught += map(_with_beliefs, block, answers)
    log.info(
        "%s: %s documents are labelled by %s.",
        path.name,
        f"{len(taught):,}",
        " and ".join(teachers),
    )
    return taught
