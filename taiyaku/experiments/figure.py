"""The paper's Figure 3: masked-word accuracy and zero-anaphora F against one varied setting."""

from collections import defaultdict
from statistics import StatisticsError, correlation, fmean

from taiyaku.experiments.jobs import CellJob
from taiyaku.experiments.plan import Plan, Row
from taiyaku.storage.owned import OwnedFolder

_ACCURACY = "test/en_accuracy"


def draw_setting_curve(
    plan: Plan, cells: list[CellJob], f_by_row: dict[str, float], owned: OwnedFolder, name: str
) -> str | None:
    """Plot it and give its caption, if exactly one setting was varied and two of its values have finished."""
    accuracies: dict[Row, list[float]] = defaultdict(list)
    for cell in cells:
        scores = (cell.encoder.result or {}).get("scores", {}) if cell.encoder and cell.result else {}
        if _ACCURACY in scores:
            accuracies[cell.row].append(100 * scores[_ACCURACY])
    if len(plan.settings) != 1 or len(accuracies) < 2:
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
        right.plot(values, accuracy, "s--", color=line.get_color(), fillstyle="none", label=f"{task}: accuracy")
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
