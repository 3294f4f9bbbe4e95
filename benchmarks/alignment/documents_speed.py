"""`align-documents` beside LaBSE's sentence vectors in float32, and on two sizes of document.

The peer's time is only that of encoding, in batches of like length. Ours has the search too. Both
are CPU time.
"""

import time
from collections.abc import Iterator

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.measure import DATA, SCRATCH, Row, kyoto_rows, report, seconds_of, taiyaku
from scripts.made_documents import MadeDocument
from taiyaku.alignment.sentences.documents import align_sentences
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.shipped.models import LABSE
from taiyaku.workers import blocks_of


@torch.inference_mode()
def beside_labse(document: MadeDocument) -> Row:
    model = AutoModel.from_pretrained(LABSE)
    tokenizer = AutoTokenizer.from_pretrained(LABSE)
    encode = SentenceEncoder(torch.device("cpu"))
    texts = [text for side in document.sides for text in side.texts]

    def ours() -> None:
        align_sentences(document.sides, [encode(side.texts) for side in document.sides])

    def peer() -> None:
        for batch in blocks_of(sorted(texts, key=lambda text: len(tokenizer.tokenize(text))), 16):
            model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    ours()
    seconds = seconds_of(ours, time.process_time)
    ratio = seconds_of(peer, time.process_time) / seconds
    return {"Sentences a CPU second": len(texts) / seconds, "Times LaBSE's": ratio}


def main() -> Iterator[Row]:
    kyoto = ParallelCorpus(kyoto_rows(SCRATCH / "rows.tsv", limit=100))
    yield beside_labse(MadeDocument.of([(pair.ja, pair.en) for pair in kyoto]))
    # Short sentences leave the search the largest share of the time.
    pairs = list(ParallelCorpus(DATA / "tatoeba.tsv.xz"))[::10]
    ja = SCRATCH / "ja.txt"
    en = SCRATCH / "en.txt"
    for size in (2000, 20_000):
        ja.write_text("\n\n".join(pair.ja for pair in pairs[:size]), "utf-8")
        en.write_text("\n\n".join(pair.en for pair in pairs[:size]), "utf-8")
        yield {"Rows": size, **vars(taiyaku("align-documents {} {}", ja, en))}


if __name__ == "__main__":
    report(main)
