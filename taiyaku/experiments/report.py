"""The paper's tables from a grid's finished cells, as Markdown, CSV and LaTeX."""

import csv
from collections import defaultdict
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from taiyaku.cohesion.scores import ZERO_KINDS
from taiyaku.corpora.delimited import as_text
from taiyaku.experiments.figure import draw_setting_curve
from taiyaku.experiments.jobs import CellJob
from taiyaku.experiments.plan import BASELINE, Plan, Row
from taiyaku.experiments.statistics import f_scores, paired_interval
from taiyaku.storage.owned import LEDGER, OwnedFolder

_TITLE = "# Zero-anaphora F on the test splits"
_KINDS = ("all", *ZERO_KINDS)
_LATEX = str.maketrans({c: f"\\{c}" for c in "_&%#${}"} | {"±": r"$\pm$", "\\": "/", "^": r"\^{}", "~": r"\~{}"})


@dataclass(frozen=True)
class Estimate:
    """Zero-anaphora F in points. `spread` is the standard deviation over seeds; the rest is against the baseline."""

    corpus: str
    row: str
    kind: str
    seeds: int
    mean: float
    spread: float | None
    difference: float | None = None
    low: float | None = None
    high: float | None = None


def _estimates(cells: list[CellJob]) -> list[Estimate]:
    runs: dict[tuple[str, Row], list[np.ndarray]] = defaultdict(list)
    for cell in cells:
        for corpus, documents in (cell.result or {}).get("counts", {}).items():
            by_kind = np.array([documents[name] for name in sorted(documents)])
            runs[corpus, cell.row].append(np.concatenate([by_kind.sum(1, keepdims=True), by_kind], axis=1))
    estimates = []
    for (corpus, row), seeds in runs.items():
        for number, kind in enumerate(_KINDS):
            counts = np.array(seeds)[:, :, number]
            scores, compared = 100 * f_scores(counts.sum(1)), []
            if row.task != BASELINE and (corpus, Row(BASELINE)) in runs:
                baseline = np.array(runs[corpus, Row(BASELINE)])[:, :, number]
                difference = scores.mean() - 100 * f_scores(baseline.sum(1)).mean()
                compared = [difference, *(100 * end for end in paired_interval(counts, baseline))]
            spread = scores.std(ddof=1) if len(scores) > 1 else None
            estimates.append(Estimate(corpus, row.name, kind, len(scores), scores.mean(), spread, *compared))
    return estimates


def _table(estimates: list[Estimate]) -> list[list[str]]:
    table = [["Task", "Seeds", *_KINDS, "Difference in all (95% interval)"]]
    for row in dict.fromkeys(estimate.row for estimate in estimates):
        own = [estimate for estimate in estimates if estimate.row == row]
        overall, verdict = own[0], ""
        if overall.low is not None and overall.high is not None:
            finding = "gain" if overall.low > 0 else "loss" if overall.high < 0 else "no gain shown"
            verdict = f"{overall.difference:+.1f} ({overall.low:+.1f} to {overall.high:+.1f}): {finding}"
        scores = [
            f"{estimate.mean:.1f}" + ("" if estimate.spread is None else f" ± {estimate.spread:.1f}")
            for estimate in own
        ]
        table.append([row, str(overall.seeds), *scores, verdict])
    return table


def _markdown(table: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [table[0], ["---"] * len(table[0]), *table[1:]])


def _latex(corpus: str, table: list[list[str]]) -> str:
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table)
    opening = [rf"\begin{{table}}\caption{{{corpus.translate(_LATEX)}}}", r"\begin{tabular}{lrrrrrl}\hline"]
    return "\n".join([*opening, rf"{header} \hline", *rows, r"\hline\end{tabular}\end{table}", ""])


def report_folder(folder: Path, corpora: int) -> OwnedFolder:
    """Refuses a `folder` in which a user's file has the name of one of the report's."""
    markdown = folder / "report.md"
    # The first release kept no ledger.
    unlisted = (
        not (folder / LEDGER).exists() and markdown.is_file() and markdown.read_bytes().startswith(_TITLE.encode())
    )
    owned = OwnedFolder(folder, recognised=lambda _: unlisted)
    owned.check("report.md", "report.tex", "report.csv", *(f"figure-{number + 1}.png" for number in range(corpora)))
    return owned


def write_report(plan: Plan, cells: list[CellJob], folder: Path) -> str:
    """Write `report.md`, `.csv` and `.tex`, and a plot if one setting was varied. Gives the Markdown."""
    estimates, owned = _estimates(cells), report_folder(folder, len(plan.cohesion_corpus))
    corpora = dict.fromkeys(estimate.corpus for estimate in estimates)
    tables = {corpus: _table([estimate for estimate in estimates if estimate.corpus == corpus]) for corpus in corpora}
    parts = [
        _TITLE,
        "Mean ± standard deviation over seeds. Intervals are from a paired bootstrap over documents, and do not "
        "cover the spread over seeds.",
    ]
    for number, (corpus, table) in enumerate(tables.items(), 1):
        parts += [f"## {corpus}", _markdown(table)]
        means = {
            estimate.row: estimate.mean for estimate in estimates if (estimate.corpus, estimate.kind) == (corpus, "all")
        }
        if caption := draw_setting_curve(plan, cells, means, owned, f"figure-{number}.png"):
            parts += [f"![Accuracy and F against the setting](figure-{number}.png)", caption]
    for cell in cells:
        if cell.result is None:
            parts.append(f"`{cell.name}` has not finished, and is left out.")
        elif discarded := cell.result["discarded_seeds"]:
            parts.append(f"`{cell.name}` was repeated with a new seed: {discarded} never started to learn.")
    markdown = "\n\n".join(parts) + "\n"
    for suffix, text in (("md", markdown), ("tex", "".join(_latex(*item) for item in tables.items()))):
        with owned.replacing(f"report.{suffix}") as draft:
            draft.write_bytes(text.encode())
    with owned.replacing("report.csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
        rows = (
            [as_text(value) if isinstance(value, str) else value for value in astuple(estimate)]
            for estimate in estimates
        )
        csv.writer(file, lineterminator="\n").writerows([[column.name for column in fields(Estimate)], *rows])
    return markdown
