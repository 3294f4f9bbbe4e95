"""How many rows of `zero-pronouns` are right, of the labelled ones that it was not fitted on."""

from collections.abc import Iterator

from benchmarks.measure import Row, report
from scripts.fit_pronouns import labelled
from taiyaku.bitext.pronouns.cues import LEAST_CONFIDENCE


def main() -> Iterator[Row]:
    listed = [right for zero, right in labelled("check") if zero.confidence >= LEAST_CONFIDENCE]
    yield {"Listed": len(listed), "Right": sum(listed)}


if __name__ == "__main__":
    report(main)
