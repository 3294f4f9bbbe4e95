"""`align-documents` beside LaBSE's sentence vectors in float32, and on two sizes of document.

The peer's time is only that of encoding, in batches of like length. Ours has the search too. Both
are CPU time.
"""

import tempfile
import time
from itertools import chain, islice
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.measure import DATA, TAIYAKU, run
from scripts.made_documents import MadeDocument, documents_of
from taiyaku.alignment.sentences.documents import align_sentences
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.shipped.models import LABSE
from taiyaku.workers import blocks_of


@torch.inference_mode()
def beside_labse(document: MadeDocument) -> None:
    model = AutoModel.from_pretrained(LABSE)
    tokenizer = AutoTokenizer.from_pretrained(LABSE)
    encode = SentenceEncoder(torch.device("cpu"))
    texts = [text for side in document.sides for text in side.texts]

    def ours() -> None:
        align_sentences(document.sides, [encode(side.texts) for side in document.sides])

    def peer() -> None:
        for batch in blocks_of(sorted(texts, key=lambda text: len(tokenizer.tokenize(text))), 16):
            model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    times = []
    for work in (ours, ours, peer):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    print(
        f"{len(texts) / times[1]:.0f} sentences a CPU second, {times[2] / times[1]:.1f} times LaBSE's",
        flush=True,
    )


def main() -> None:
    beside_labse(
        MadeDocument.of(
            list(islice(chain.from_iterable(documents_of(DATA / "kyoto-wikipedia.tsv.xz")), 100))
        )
    )
    # Short sentences leave the search the largest share of the time.
    rows = [(pair.ja, pair.en) for pair in ParallelCorpus(DATA / "tatoeba.tsv.xz")][::10]
    with tempfile.TemporaryDirectory() as folder:
        for size in (2000, 20_000):
            paths = Path(folder, "ja.txt"), Path(folder, "en.txt")
            for side, path in enumerate(paths):
                path.write_text(
                    "".join(f"{row[side]}\n\n" for row in rows[:size]), encoding="utf-8"
                )
            print(size, run(*TAIYAKU, "align-documents", *paths), flush=True)


if __name__ == "__main__":
    main()
