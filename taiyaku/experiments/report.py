"""The paper's tables from a grid's finished cells, as Markdown, CSV and LaTeX."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from taiyaku.cohesion.scores import ZERO_KINDS
from taiyaku.corpora.delimited import as_text
from taiyaku.experiments.figure import differences, setting_curve
from taiyaku.experiments.jobs import CellJob, Job
from taiyaku.experiments.plan import BASELINE, Plan, Row
from taiyaku.experiments.statistics import Estimate, f_scores, paired_interval
from taiyaku.storage.owned import OwnedFolder
from taiyaku.workers import blocks_of

_INTRODUCTION = """# Zero-anaphora F on the test splits

Mean ± standard deviation over seeds. Intervals cover the choice of documents and, with more than \
one, of seeds."""
_DIFFERENCES = "differences.png"
_KINDS = ("all", *ZERO_KINDS)
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "_&%#${}"} | {"±": r"$\pm$", "\\": "/", "^": r"\^{}", "~": r"\~{}"}
)

Table = list[list[str]]


def _spread(scores: np.ndarray) -> float | None:
    return scores.std(ddof=1) if len(scores) > 1 else None


def _mean_and_spread(mean: float, spread: float | None) -> str:
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"


def _verdict(estimate: Estimate) -> str:
    *_, difference, low, high = estimate
    if low is None or high is None:
        return ""
    direction = "gain" if low > 0 else "loss"
    finding = "no gain shown" if low <= 0 <= high else direction
    return f"{difference:+.1f} ({low:+.1f} to {high:+.1f}): {finding}"


def _markdown(table: Table) -> str:
    header, *rows = table
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _latex(corpus: str, table: Table) -> str:
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table)
    opening = [
        rf"\begin{{table}}\caption{{{corpus.translate(_LATEX)}}}",
        r"\begin{tabular}{lrrrrrl}\hline",
    ]
    return "\n".join([*opening, rf"{header} \hline", *rows, r"\hline\end{tabular}\end{table}", ""])


def _csv(estimates: list[Estimate]) -> str:
    text = io.StringIO()
    rows = ([as_text(corpus), as_text(row), *rest] for corpus, row, *rest in estimates)
    csv.writer(text, lineterminator="\n").writerows([Estimate._fields, *rows])
    return text.getvalue()


def _estimates(cells: list[CellJob], partly_labelled: list[str]) -> Iterator[Estimate]:
    """One for each row, corpus and kind."""
    runs = defaultdict(list)
    for cell in cells:
        for corpus, documents in cell.result.get("counts", {}).items():
            by_kind = np.array([documents[name] for name in sorted(documents)]).swapaxes(0, 1)
            if corpus in partly_labelled:
                # An answer without a label may be right. With as many answers as labels, F is
                # recall.
                by_kind[..., 1] = by_kind[..., 2]
            for kind, counts in zip(_KINDS, (by_kind.sum(0), *by_kind), strict=True):
                runs[corpus, cell.row, kind].append(counts)
    for (corpus, row, kind), seeds in runs.items():
        system = np.array(seeds)
        scores = 100 * f_scores(system.sum(1))
        compared = []
        baseline = np.array(runs.get((corpus, Row(BASELINE, share=row.share), kind), []))
        if baseline.size and row.task != BASELINE:
            low, high = paired_interval(system, baseline)
            difference = scores.mean() - 100 * f_scores(baseline.sum(1)).mean()
            compared = [difference, 100 * low, 100 * high]
        yield Estimate(
            corpus, row.name, kind, len(seeds), scores.mean(), _spread(scores), *compared
        )


def _table(estimates: Iterable[Estimate]) -> Table:
    """Of one corpus."""
    table = [["Task", "Seeds", *_KINDS, "Difference in all (95% interval)"]]
    for kinds in blocks_of(estimates, len(_KINDS)):
        overall = kinds[0]
        scores = (_mean_and_spread(kind.mean, kind.spread) for kind in kinds)
        table.append([overall.row, str(overall.seeds), *scores, _verdict(overall)])
    return table


def _points_by_row(scores: Iterable[tuple[Row, float | None]]) -> dict[Row, np.ndarray]:
    """Each row's scores in points, without those that are missing."""
    by_row = defaultdict(list)
    for row, score in scores:
        if score is not None:
            by_row[row].append(score)
    return {row: 100 * np.array(seeds) for row, seeds in by_row.items()}


class Report:
    """Making one refuses a `folder` in which a user's file has the name of one of the report's."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.folder = OwnedFolder(folder)
        plots = (f"figure-{number + 1}.png" for number in range(len(plan.scored_corpora)))
        self.folder.check("report.md", "report.tex", "report.csv", _DIFFERENCES, *plots)

    def write(self, jobs: Iterable[Job]) -> str:
        """Write `report.md`, `.csv` and `.tex`, and the plots. Gives the Markdown."""
        plan = self.plan
        cells = [job for job in jobs if isinstance(job, CellJob)]
        estimates = list(_estimates(cells, plan.partly_labelled))
        latex = ""
        parts = [_INTRODUCTION]
        if compared := [one for one in estimates if one.kind == "all" and one.low is not None]:
            self._save(differences(compared), _DIFFERENCES)
            parts.append(f"![Each row's difference from the baseline]({_DIFFERENCES})")
        for number, corpus in enumerate(dict.fromkeys(one.corpus for one in estimates), 1):
            of_corpus = [one for one in estimates if one.corpus == corpus]
            table = _table(of_corpus)
            latex += _latex(corpus, table)
            heading = f"{corpus} (recall)" if corpus in plan.partly_labelled else corpus
            parts += [f"## {heading}", _markdown(table)]
            parts += self._setting_curve(cells, of_corpus, f"figure-{number}.png")
        markdown = "\n\n".join([*parts, *_remarks(cells)]) + "\n"
        for suffix, text in {"md": markdown, "tex": latex, "csv": _csv(estimates)}.items():
            with self.folder.replacing(f"report.{suffix}") as draft:
                draft.write_bytes(text.encode())
        return markdown

    def _setting_curve(
        self, cells: list[CellJob], estimates: list[Estimate], name: str
    ) -> Iterator[str]:
        """The paper's Figure 3, if one setting was varied and two of its values are done."""
        accuracies = _points_by_row(
            (cell.row, cell.encoder.result.get("scores", {}).get("test/en_accuracy"))
            for cell in cells
            if cell.encoder and cell.result
        )
        if len(self.plan.settings) == len(self.plan.label_shares) == 1 and len(accuracies) > 1:
            means = {one.row: one.mean for one in estimates if one.kind == "all"}
            scores = {row: (fmean(seeds), means[row.name]) for row, seeds in accuracies.items()}
            plot, caption = setting_curve(min(self.plan.settings), scores)
            self._save(plot, name)
            yield f"![Accuracy and F against the setting]({name})\n\n{caption}."

    def _save(self, plot: Figure, name: str) -> None:
        with self.folder.replacing(name) as draft:
            plot.savefig(draft, dpi=150)


def _remarks(cells: list[CellJob]) -> Iterator[str]:
    """The scores on the validation splits, and the cells that did not go as planned."""
    validation = _points_by_row((cell.row, cell.result.get("validation")) for cell in cells)
    if validation:
        rows = (
            [row.name, _mean_and_spread(fmean(scores), _spread(scores))]
            for row, scores in validation.items()
        )
        yield "## Validation splits, by which to choose a task"
        yield _markdown([["Task", "all"], *rows])
    for cell in cells:
        if not cell.result:
            yield f"`{cell.name}` has not finished, and is left out."
        elif discarded := cell.result["discarded_seeds"]:
            yield f"`{cell.name}` was repeated with a new seed: {discarded} never started to learn."
