"""The learning curves and scores of a `fit`, and the table of an experiment."""

import base64
import csv
import io
from collections import defaultdict
from pathlib import Path

from markupsafe import Markup

from taiyaku.corpora.text import read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.reports.page import section

Curve = dict[int, float]


def read_curves(run: Path) -> dict[str, Curve]:
    """Each metric by step. A resumed run has several logs, and the later one holds."""
    curves: dict[str, Curve] = defaultdict(dict)
    for path in sorted(run.glob("logs/*/metrics.csv"), key=lambda path: (len(str(path)), path)):
        try:
            for row in csv.DictReader(read_lines(path)):
                for name, value in row.items():
                    if value and name not in ("epoch", "step"):
                        curves[name][int(row["step"]) + 1] = float(value)
        except (ValueError, KeyError, TypeError, csv.Error):
            raise TaiyakuError(f"{path} is not the log that fit wrote.") from None
    return curves


def _plot(curves: dict[str, Curve], label: str) -> str:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="step", ylabel=label)
    for name, curve in curves.items():
        steps = sorted(curve)
        axes.plot(
            steps, [curve[step] for step in steps], "o-" if len(curve) < 30 else "-", label=name
        )
    axes.legend(fontsize="small")
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return base64.b64encode(image.getvalue()).decode()


def run_section(run: Path) -> Markup:
    curves = read_curves(run)
    plotted: dict[str, dict[str, Curve]] = {"loss": {}, "score": {}}
    for name, curve in curves.items():
        if name.endswith("loss"):
            plotted["loss"][name] = curve
        # A corpus's own scores have its name in them, which may need fonts that matplotlib lacks.
        # They are in the table.
        elif name.count("/") == 1:
            plotted["score"][name] = curve
    plots = {label: _plot(group, label) for label, group in plotted.items() if group}
    shown = {
        name.removeprefix("val/"): curves[name]
        for name in sorted(curves)
        if name.startswith("val/") and not name[4:].endswith(("/precision", "/recall"))
    }
    steps = sorted({step for curve in shown.values() for step in curve})[-12:]
    config = "\n".join(read_lines(run / "config.yaml"))
    return section(
        "run", name=run.resolve().name, plots=plots, steps=steps, scores=shown, config=config
    )


def experiment_section(folder: Path) -> Markup:
    return section(
        "experiment",
        name=folder.resolve().name,
        rows=list(csv.reader(read_lines(folder / "report.csv"))),
    )
