"""The neural rows of the paraphrase paper's Table 1, and English-French, through `predict`."""

from collections.abc import Iterator

from benchmarks.measure import DATA, MBERT, SCRATCH, XLMR, Row, report, scores, taiyaku

# The corpus, its gold links, and how to read those.
KFTT = "kftt-gold/test", "kftt-gold/test.align"
FRENCH = "en-fr-gold/enfr.src-tgt", "en-fr-gold/enfr.gold", "--one-based"


def main() -> Iterator[Row]:
    links = SCRATCH / "links"
    for config, (corpus, gold, *reading) in (
        (f"align_simalign --model.encoder {MBERT}", KFTT),
        (f"align_simalign --model.encoder {XLMR}", KFTT),
        (f"align_pmi --model.encoder {MBERT}", KFTT),
        (f"align_pmi --model.encoder {XLMR}", KFTT),
        ("align", FRENCH),
        ("align_pmi", FRENCH),
    ):
        taiyaku("predict --data.corpus {} --output {} --config " + config, DATA / corpus, links)
        scored = scores("score-links", DATA / gold, links, *reading)
        yield {
            "Corpus": corpus,
            "Config": config,
            "Links": scored["links"],
            "F": scored["per_sentence"]["f1"],
            "Pooled F": scored["f1"],
        }


if __name__ == "__main__":
    report(main)
