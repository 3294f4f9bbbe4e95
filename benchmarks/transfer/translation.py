"""Held-out BLEU of a short `mt_mlm` run on Tanaka, beside the same run with shuffled sources."""

import json
import lzma
import random
from collections.abc import Iterator

from benchmarks.measure import DATA, SCRATCH, Row, report, taiyaku

OPTIONS = """
    --config mt_mlm --config laptop --model.frozen_share 0.9
    --model.decoder_layers 2 --model.decoder_width 256
    --data.lines_per_document 1 --data.held_out [0.002,0.01] --data.batch_size 32
    --optimizer.effective_batch_size 32 --optimizer.new_layer_learning_rate 0.0015
    --trainer.max_epochs 1 --data.corpus {} --output {}
"""


def main(steps: int = 900) -> Iterator[Row]:
    ja = lzma.decompress((DATA / "tanaka/train.ja.xz").read_bytes()).splitlines()
    en = lzma.decompress((DATA / "tanaka/train.en.xz").read_bytes()).splitlines()
    scores = SCRATCH / "scores.json"
    for name, sources in (("real", ja), ("shuffled", random.Random(0).sample(ja, len(ja)))):
        corpus = SCRATCH / f"{name}.tsv"
        corpus.write_bytes(b"".join(b"%s\t%s\n" % pair for pair in zip(sources, en, strict=True)))
        taiyaku(f"fit {OPTIONS} --trainer.limit_train_batches {steps}", corpus, SCRATCH / name)
        taiyaku(f"test {OPTIONS} --model.encoder {{}}", corpus, scores, SCRATCH / name / "model")
        yield {"Sources": name} | json.loads(scores.read_text())


if __name__ == "__main__":
    report(main)
