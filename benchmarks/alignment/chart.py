"""The README's chart, from what `neural_speed` and `statistical_speed` last measured."""

import json

from matplotlib.figure import Figure

from benchmarks.measure import ALIGNERS


def main() -> None:
    points = json.loads(ALIGNERS.read_text())
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(
        xscale="log",
        xlabel="Sentence pairs a second on two CPU cores",
        ylabel="Pooled F, KFTT test set",
    )
    for ours, label, marker, colour in (
        (True, "Taiyaku", "o", "#2166ac"),
        (False, "Peers", "s", "#7a828e"),
    ):
        group = {name: point for name, point in points.items() if name.startswith("align") == ours}
        axes.scatter(*zip(*group.values(), strict=True), label=label, marker=marker, color=colour)
        for name, point in group.items():
            below = name in ("align_simalign", "fast_align")
            axes.annotate(
                name,
                point,
                (0, -14 if below else 7),
                textcoords="offset points",
                ha="center",
                color=colour,
            )
    axes.margins(0.12)
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left")
    figure.savefig("docs/aligners.png", dpi=110)


if __name__ == "__main__":
    main()
