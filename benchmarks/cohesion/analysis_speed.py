"""Characters a second through `analyze_many`, for each of some analysers."""

from collections.abc import Iterator

from benchmarks.cohesion.segmentation import raw_text
from benchmarks.measure import Row, report, seconds_of
from taiyaku import CohesionAnalyzer
from taiyaku.corpora.knp.corpus import KnpCorpus


def characters_a_second(model: str, texts: list[str]) -> float:
    analyzer = CohesionAnalyzer.load(model, "cpu")
    list(analyzer.analyze_many(texts[:16]))
    return len("".join(texts)) / seconds_of(lambda: list(analyzer.analyze_many(texts)))


def main(kwdlc: str, models: list[str]) -> Iterator[Row]:
    """The first of `models` is the peer, such as one of the paper's design."""
    texts = list(map(raw_text, KnpCorpus(kwdlc).splits(None)["val"][:192]))
    rates = []
    for model in models:
        rates.append(characters_a_second(model, texts))
        yield {"Model": model, "Characters a second": rates[-1], "Ratio": rates[-1] / rates[0]}


if __name__ == "__main__":
    report(main)
