"""A report's plots: each row's difference from the baseline, and the paper's Figure 3."""

from itertools import groupby
from statistics import StatisticsError, correlation

from matplotlib.figure import Figure

from taiyaku.experiments.plan import Row
from taiyaku.experiments.statistics import Estimate


def differences(estimates: list[Estimate]) -> Figure:
    """A panel for each corpus, with each row's difference and its interval."""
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
        panel.plot([estimate.low, estimate.high], [height, height], "C0")
        panel.plot(estimate.difference, height, "C0o")
    panels[0].set_yticks(range(len(rows)), rows)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel("Points over the baseline, with a 95% interval", fontsize="medium")
    return figure


def setting_curve(setting: str, scores: dict[Row, tuple[float, float]]) -> tuple[Figure, str]:
    """Each row's accuracy and F against the one `setting` that was varied, and a caption."""
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    left = figure.add_subplot(xlabel=setting, ylabel="Zero-anaphora F")
    right = left.twinx()
    right.set_ylabel("English masked-word accuracy (%)")
    for task, members in groupby(scores, lambda row: row.task):
        points = ((str(row.setting[0][1]), *scores[row]) for row in members)
        values, accuracies, f_scores = zip(*points, strict=True)
        (line,) = left.plot(values, f_scores, "o-", label=f"{task}: F")
        label = f"{task}: accuracy"
        right.plot(values, accuracies, "s--", color=line.get_color(), fillstyle="none", label=label)
    try:
        r = f"{correlation(*zip(*scores.values(), strict=True)):.3f}"
    except StatisticsError:
        r = "undefined"
    caption = f"Correlation of accuracy and F over {len(scores)} settings: {r}"
    left.set_title(caption)
    figure.legend(loc="outside lower center", ncols=2)
    return figure, caption
