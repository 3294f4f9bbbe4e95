"""Held-out BLEU of a short `mt_mlm` run on the Tanaka pairs, beside the same run with shuffled
sources.
"""

import argparse
import json
import lzma
import random
import tempfile
from pathlib import Path

from benchmarks.measure import DATA, TAIYAKU, run

OPTIONS = (
    *("--config", "mt_mlm", "--config", "laptop", "--model.frozen_share", 0.9),
    *("--model.decoder_layers", 2, "--model.decoder_width", 256),
    *("--data.lines_per_document", 1, "--data.held_out", "[0.002, 0.01]", "--data.batch_size", 32),
    *("--optimizer.effective_batch_size", 32, "--optimizer.new_layer_learning_rate", 1.5e-3),
    *("--trainer.max_epochs", 1),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=900)
    parser.add_argument("--only", choices=("real", "shuffled"))
    given = parser.parse_args()
    ja, en = (
        lzma.decompress((DATA / f"tanaka/train.{side}.xz").read_bytes()).splitlines()
        for side in ("ja", "en")
    )
    for name, sources in (("real", ja), ("shuffled", random.Random(0).sample(ja, len(ja)))):
        if given.only not in (None, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "pairs.tsv")
            scores = Path(folder, "scores.json")
            model = Path(folder, "run/model")
            corpus.write_bytes(
                b"".join(b"%s\t%s\n" % pair for pair in zip(sources, en, strict=True))
            )
            shared = (*OPTIONS, "--data.corpus", corpus)
            cost = run(
                *TAIYAKU,
                "fit",
                *shared,
                "--trainer.limit_train_batches",
                given.steps,
                "--output",
                model.parent,
            )
            run(*TAIYAKU, "test", *shared, "--model.encoder", model, "--output", scores)
            found = json.loads(scores.read_text())
        bleu = 100 * found["test/bleu"]
        loss = found["test/mt_loss"]
        print(
            f"{name} sources: BLEU {bleu:.1f}, translation loss {loss:.2f}, trained in {cost.seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
