"""Fit the confidence of `zero-pronouns` on model-labelled rows."""

import argparse
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from benchmarks.bitext.zero_pronouns import labelled
from taiyaku.shipped.linear import LinearModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the file to write")
    output = parser.parse_args().output
    (_, zeros, right) = zip(*labelled("fit"), strict=True)
    model = LogisticRegression(fit_intercept=False).fit(
        [list(zero.cues.values()) for zero in zeros], right
    )
    LinearModel(dict(zip(zeros[0].cues, model.coef_[0], strict=True))).save(output)


if __name__ == "__main__":
    main()
