"""Fit the glossary's weights on the tuning half of the Kyoto lexicon, from kyoto-wikipedia and the
HMM's links.

First those of the spans, from a few uses of each term. Then the corpus is read with them, for those
of the ranking.
"""

import argparse
import logging
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from benchmarks.bitext.lexicon import lexicon_half, plain
from scripts.softmax import fit_softmax
from taiyaku.bitext.glossary.files import Selection
from taiyaku.bitext.glossary.pipeline import word_stages
from taiyaku.bitext.glossary.ranking import CANDIDATES, FEATURES, write_translations
from taiyaku.bitext.glossary.sightings import Sighting, write_sightings
from taiyaku.bitext.glossary.spans import Evidence
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.phrases.engine import ROWS
from taiyaku.phrases.sentences import count_tasks
from taiyaku.phrases.stages.aligners import HMM
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.phrases.stages.workspace import Workspace
from taiyaku.shipped.linear import LinearModel
from taiyaku.workers import available_cores

USES_OF_A_TERM = 4
EVERY_TASK = 4
PENALTY = 2.0
Lexicon = dict[str, set[str]]


def fit(
    names: list[str], rows: sparse.csr_array, right: np.ndarray, groups: np.ndarray
) -> LinearModel:
    """Each group also has the choice of none, without features, which is right if no other is."""
    groups = np.unique(groups, return_inverse=True)[1]
    none = np.bincount(groups, right) == 0
    order = np.argsort(np.append(groups, np.arange(len(none))), kind="stable")
    rows = sparse.vstack([rows, sparse.csr_array((len(none), len(names)))], "csr", np.float32)[
        order
    ]
    weights = fit_softmax(
        rows, np.append(right, none)[order], (np.bincount(groups) + 1).tolist(), PENALTY
    )
    print(f"{len(none):,} choices, of which {1 - none.mean():.3f} have a right answer")
    return LinearModel(dict(zip(names, weights * (abs(weights) >= 0.01), strict=True)))


def as_matrix(evidence: Evidence, kept: np.ndarray) -> tuple[list[str], sparse.csr_array]:
    names = [*evidence.numbers]
    blocks = [sparse.csr_array(np.stack([values[kept] for values in evidence.numbers.values()], 1))]
    for question, (answers, given) in evidence.choices.items():
        names += evidence.answers[question]
        blocks.append(sparse.eye_array(len(answers), format="csr")[given[kept]])
    return names, sparse.hstack(blocks, "csr")


def is_right(texts: dict[str, pa.Array], lexicon: Lexicon) -> np.ndarray:
    pairs = zip(texts["ja"].to_pylist(), texts["en"].to_pylist(), strict=True)
    return np.array([plain(en) in lexicon[ja] for ja, en in pairs], bool)


def fit_spans(task: Sighting, lexicon: Lexicon) -> LinearModel:
    uses = Counter[str]()
    matrices = []
    right = []
    groups = []
    for number in range(0, count_tasks(task.sentences), EVERY_TASK):
        batch = task.batch(number)
        ((spans, evidence),) = batch.found
        firsts = np.unique(spans.term, return_index=True)[1]
        chosen = []
        for row, term in zip(
            firsts,
            task.texts(batch, *(own[firsts] for own in spans[:3]))["ja"].to_pylist(),
            strict=True,
        ):
            if term in lexicon and uses[term] < USES_OF_A_TERM:
                uses[term] += 1
                chosen.append(spans.term[row])
        kept = np.flatnonzero(np.isin(spans.term, chosen))
        names, matrix = as_matrix(evidence, kept)
        matrices.append(matrix)
        right.append(is_right(task.texts(batch, *(own[kept] for own in spans[:3])), lexicon))
        groups.append(spans.term[kept].astype(np.int64) + (number << 32))
    return fit(names, sparse.vstack(matrices), np.concatenate(right), np.concatenate(groups))


def fit_ranking(translations: Path, lexicon: Lexicon, engine: DuckDBEngine) -> LinearModel:
    with tempfile.TemporaryDirectory() as scratch:
        engine.query(CANDIDATES, {"translations": translations / ROWS}, Path(scratch, ROWS))
        table = pq.read_table(Path(scratch, ROWS), filters=[("ja", "in", list(lexicon))]).sort_by(
            "key"
        )
    rows = sparse.csr_array(np.stack([table[name].to_numpy() for name in FEATURES], 1))
    return fit([*FEATURES], rows, is_right(table, lexicon), table["ja"].to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="kyoto-wikipedia")
    parser.add_argument(
        "stages", type=Path, help="a folder for the stages, as for `glossary --stages`"
    )
    parser.add_argument("output", type=Path, help="the folder for the two files")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    workspace = Workspace(given.stages.absolute())
    lexicon = lexicon_half(tuning=True)
    threads = available_cores()
    engine = DuckDBEngine(workspace.folder / ".spill", 3 * 10**9, threads)
    words = word_stages(
        workspace, ParallelCorpus(given.corpus), {"statistical": HMM}, 4 * 10**9, threads
    )
    sentences, written, lemmas, (links,) = words
    task = Sighting(
        sentences.folder, written.folder, lemmas.folder, [links.folder], LinearModel({}), Path()
    )
    (spans := fit_spans(task, lexicon)).save(given.output / "term_spans.json")
    sightings = workspace.stage("sightings", write_sightings, *words, spans, engine=engine)
    translations = workspace.stage(
        "translations", write_translations, sightings, Selection.min_count, engine=engine
    )
    fit_ranking(translations.folder, lexicon, engine).save(given.output / "term_ranking.json")


if __name__ == "__main__":
    main()
