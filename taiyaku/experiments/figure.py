"""A report's plots: each row's difference from the baseline, and the paper's Figure 3."""

from collections import defaultdict
from statistics import StatisticsError, correlation, fmean

from taiyaku.experiments.jobs import CellJob
from taiyaku.experiments.plan import Plan, Row
from taiyaku.experiments.statistics import Estimate
from taiyaku.storage.owned import OwnedFolder

_ACCURACY = "test/en_accuracy"


def draw_differences(estimates: list[Estimate], owned: OwnedFolder, name: str) -> None:
    """A panel for each corpus, with each row's difference and its interval."""
    from matplotlib.figure import Figure

    corpora = list(dict.fromkeys(estimate.corpus for estimate in estimates))
    rows = list(dict.fromkeys(estimate.row for estimate in estimates))
    figure = Figure(figsize=(2 + 2.2 * len(corpora), 1.2 + 0.35 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(corpora), sharey=True, squeeze=False)[0]
    for panel, corpus in zip(panels, corpora, strict=True):
        panel.set_title(corpus, parse_math=False)
        panel.axvline(0, color="grey", linewidth=1)
    for estimate in estimates:
        panel = panels[corpora.index(estimate.corpus)]
        height = rows.index(estimate.row)
        panel.plot([estimate.low, estimate.high], [height, height], color="C0")
        panel.plot(estimate.difference, height, "o", color="C0")
    panels[0].set_yticks(range(len(rows)), rows)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel("Points over the baseline, with a 95% interval", fontsize="medium")
    with owned.replacing(name) as draft:
        figure.savefig(draft, dpi=150)


def draw_setting_curve(
    plan: Plan, cells: list[CellJob], f_by_row: dict[str, float], owned: OwnedFolder, name: str
) -> str | None:
    """Plot accuracy and F against the setting and give a caption, if only one was varied and two
    values are done.
    """
    accuracies: dict[Row, list[float]] = defaultdict(list)
    for cell in cells:
        scores = (
            (cell.encoder.result or {}).get("scores", {}) if cell.encoder and cell.result else {}
        )
        if _ACCURACY in scores:
            accuracies[cell.row].append(100 * scores[_ACCURACY])
    if len(plan.settings) != 1 or len(plan.label_shares) > 1 or len(accuracies) < 2:
        return None
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    left = figure.add_subplot(xlabel=next(iter(plan.settings)), ylabel="Zero-anaphora F")
    right = left.twinx()
    right.set_ylabel("English masked-word accuracy (%)")
    for task in dict.fromkeys(row.task for row in accuracies):
        rows = [row for row in accuracies if row.task == task]
        values = [str(row.setting[0][1]) for row in rows]
        (line,) = left.plot(values, [f_by_row[row.name] for row in rows], "o-", label=f"{task}: F")
        accuracy = [fmean(accuracies[row]) for row in rows]
        right.plot(
            values,
            accuracy,
            "s--",
            color=line.get_color(),
            fillstyle="none",
            label=f"{task}: accuracy",
        )
    try:
        r = f"{correlation(list(map(fmean, accuracies.values())), [f_by_row[row.name] for row in accuracies]):.3f}"
    except StatisticsError:
        r = "undefined"
    caption = f"Correlation of accuracy and F over {len(accuracies)} settings: {r}"
    left.set_title(caption)
    figure.legend(loc="outside lower center", ncols=2)
    with owned.replacing(name) as draft:
        figure.savefig(draft, dpi=150)
    return f"{caption}."
