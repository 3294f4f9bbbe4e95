"""The paper's tables from a grid's finished cells, as Markdown, CSV and LaTeX."""

import csv
from collections import defaultdict
from dataclasses import astuple, fields
from pathlib import Path
from statistics import fmean

import numpy as np

from taiyaku.cohesion.scores import ZERO_KINDS
from taiyaku.corpora.delimited import as_text
from taiyaku.experiments.figure import draw_differences, draw_setting_curve
from taiyaku.experiments.jobs import CellJob
from taiyaku.experiments.plan import BASELINE, Plan, Row
from taiyaku.experiments.statistics import Estimate, f_scores, paired_interval
from taiyaku.storage.owned import LEDGER, OwnedFolder

_TITLE = "# Zero-anaphora F on the test splits"
_DIFFERENCES = "differences.png"
_KINDS = ("all", *ZERO_KINDS)
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "_&%#${}"} | {"±": r"$\pm$", "\\": "/", "^": r"\^{}", "~": r"\~{}"}
)


def _counts_by_row(plan: Plan, cells: list[CellJob]) -> dict[tuple[str, Row], np.ndarray]:
    """For each corpus and row, `[seeds, documents, kinds, 3]`."""
    runs = defaultdict(list)
    for cell in cells:
        for corpus, documents in (cell.result or {}).get("counts", {}).items():
            counts = np.array([documents[name] for name in sorted(documents)])
            if corpus in plan.partly_labelled:
                # An answer without a label may be right. With as many answers as labels, F is
                # recall.
                counts[..., 1] = counts[..., 2]
            runs[corpus, cell.row].append(
                np.concatenate([counts.sum(1, keepdims=True), counts], axis=1)
            )
    return {key: np.array(seeds) for key, seeds in runs.items()}


def _estimates(plan: Plan, cells: list[CellJob]) -> list[Estimate]:
    runs = _counts_by_row(plan, cells)
    estimates = []
    for (corpus, row), by_kind in runs.items():
        baseline = (
            None if row.task == BASELINE else runs.get((corpus, Row(BASELINE, share=row.share)))
        )
        for number, kind in enumerate(_KINDS):
            counts = by_kind[:, :, number]
            scores = 100 * f_scores(counts.sum(1))
            compared = []
            if baseline is not None:
                difference = scores.mean() - 100 * f_scores(baseline[:, :, number].sum(1)).mean()
                compared = [
                    difference,
                    *(100 * end for end in paired_interval(counts, baseline[:, :, number])),
                ]
            estimates.append(
                Estimate(
                    corpus, row.name, kind, len(scores), scores.mean(), _spread(scores), *compared
                )
            )
    return estimates


def _spread(scores: np.ndarray) -> float | None:
    return scores.std(ddof=1) if len(scores) > 1 else None


def _mean_and_spread(mean: float, spread: float | None) -> str:
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"


def _validation_table(cells: list[CellJob]) -> list[list[str]]:
    by_row = defaultdict(list)
    for cell in cells:
        if (score := (cell.result or {}).get("validation")) is not None:
            by_row[cell.row.name].append(100 * score)
    return [
        [row, _mean_and_spread(fmean(scores), _spread(np.array(scores)))]
        for row, scores in by_row.items()
    ]


def _table(estimates: list[Estimate]) -> list[list[str]]:
    table = [["Task", "Seeds", *_KINDS, "Difference in all (95% interval)"]]
    for row in dict.fromkeys(estimate.row for estimate in estimates):
        own = [estimate for estimate in estimates if estimate.row == row]
        overall = own[0]
        verdict = ""
        if overall.low is not None and overall.high is not None:
            finding = "gain" if overall.low > 0 else "loss" if overall.high < 0 else "no gain shown"
            verdict = (
                f"{overall.difference:+.1f} ({overall.low:+.1f} to {overall.high:+.1f}): {finding}"
            )
        scores = [_mean_and_spread(estimate.mean, estimate.spread) for estimate in own]
        table.append([row, str(overall.seeds), *scores, verdict])
    return table


def _markdown(table: list[list[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [table[0], ["---"] * len(table[0]), *table[1:]]
    )


def _latex(corpus: str, table: list[list[str]]) -> str:
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table)
    opening = [
        rf"\begin{{table}}\caption{{{corpus.translate(_LATEX)}}}",
        r"\begin{tabular}{lrrrrrl}\hline",
    ]
    return "\n".join([*opening, rf"{header} \hline", *rows, r"\hline\end{tabular}\end{table}", ""])


def report_folder(folder: Path, plan: Plan) -> OwnedFolder:
    """Refuses a `folder` in which a user's file has the name of one of the report's."""
    markdown = folder / "report.md"
    # The first release kept no ledger.
    unlisted = (
        not (folder / LEDGER).exists()
        and markdown.is_file()
        and markdown.read_bytes().startswith(_TITLE.encode())
    )
    owned = OwnedFolder(folder, recognised=lambda _: unlisted)
    figures = (f"figure-{number + 1}.png" for number in range(len(plan.scored_corpora)))
    owned.check("report.md", "report.tex", "report.csv", _DIFFERENCES, *figures)
    return owned


def write_report(plan: Plan, cells: list[CellJob], folder: Path) -> str:
    """Write `report.md`, `.csv` and `.tex`, and the plots. Gives the Markdown."""
    estimates = _estimates(plan, cells)
    owned = report_folder(folder, plan)
    corpora = dict.fromkeys(estimate.corpus for estimate in estimates)
    tables = {
        corpus: _table([estimate for estimate in estimates if estimate.corpus == corpus])
        for corpus in corpora
    }
    parts = [
        _TITLE,
        "Mean ± standard deviation over seeds. Intervals cover the choice of documents and, with more than one, of "
        "seeds.",
    ]
    if compared := [
        estimate for estimate in estimates if estimate.kind == "all" and estimate.low is not None
    ]:
        draw_differences(compared, owned, _DIFFERENCES)
        parts.append(f"![Each row's difference from the baseline]({_DIFFERENCES})")
    for number, (corpus, table) in enumerate(tables.items(), 1):
        parts += [f"## {corpus}" + " (recall)" * (corpus in plan.partly_labelled), _markdown(table)]
        means = {
            estimate.row: estimate.mean
            for estimate in estimates
            if (estimate.corpus, estimate.kind) == (corpus, "all")
        }
        if caption := draw_setting_curve(plan, cells, means, owned, f"figure-{number}.png"):
            parts += [f"![Accuracy and F against the setting](figure-{number}.png)", caption]
    if validation := _validation_table(cells):
        parts += [
            "## Validation splits, by which to choose a task",
            _markdown([["Task", "all"], *validation]),
        ]
    for cell in cells:
        if cell.result is None:
            parts.append(f"`{cell.name}` has not finished, and is left out.")
        elif discarded := cell.result["discarded_seeds"]:
            parts.append(
                f"`{cell.name}` was repeated with a new seed: {discarded} never started to learn."
            )
    markdown = "\n\n".join(parts) + "\n"
    for suffix, text in (
        ("md", markdown),
        ("tex", "".join(_latex(*item) for item in tables.items())),
    ):
        with owned.replacing(f"report.{suffix}") as draft:
            draft.write_bytes(text.encode())
    with (
        owned.replacing("report.csv") as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        rows = (
            [as_text(value) if isinstance(value, str) else value for value in astuple(estimate)]
            for estimate in estimates
        )
        csv.writer(file, lineterminator="\n").writerows(
            [[column.name for column in fields(Estimate)], *rows]
        )
    return markdown
