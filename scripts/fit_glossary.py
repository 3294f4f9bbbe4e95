"""Fit the glossary's weights on the tuning half of the Kyoto lexicon, with the HMM's links.

First those of the spans, from a few uses of each term. Then the corpus is read with them, for those
of the ranking.
"""

import hashlib
import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from jsonargparse import auto_cli
from scipy import sparse

from scripts.corpora import DATA
from scripts.softmax import fit_softmax
from taiyaku.bitext.glossary.files import Selection
from taiyaku.bitext.glossary.pipeline import word_stages
from taiyaku.bitext.glossary.ranking import CANDIDATES, FEATURES, write_translations
from taiyaku.bitext.glossary.sightings import Batch, Sighting, write_sightings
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
MEMORY = 4 * 10**9
Lexicon = dict[str, set[str]]


def plain(english: str) -> str:
    """Without case, a leading article, and punctuation, which is read as a space."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", english).lower())
    return re.sub("^(a|an|the) ", "", " ".join(words))


def lexicon_half(tuning: bool) -> Lexicon:
    """Each term's translations, as `plain` has them. What a side holds in brackets is dropped."""
    half = defaultdict(set)
    for line in (DATA / "kyoto-lexicon.tsv").read_text("utf-8").splitlines():
        sides = line.split("\t")
        term, english = (re.sub("[(（][^()（）]*[)）]", "", side).strip() for side in sides)
        if term and hashlib.sha256(term.encode()).digest()[0] % 2 != tuning:
            half[term].add(plain(english))
    return half


def fit(
    names: list[str], rows: sparse.sparray, texts: pa.Table, groups: np.ndarray, lexicon: Lexicon
) -> LinearModel:
    """Each group also has the choice of none, without features, which is right if no other is."""
    right = [plain(row["en"]) in lexicon[row["ja"]] for row in texts.to_pylist()]
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    none = np.bincount(groups, right) == 0
    order = np.argsort(np.append(groups, np.arange(len(none))), kind="stable")
    rows = sparse.vstack([rows, sparse.csr_array((len(none), len(names)))], "csr", np.float32)
    weights = fit_softmax(rows[order], np.append(right, none)[order], sizes + 1, PENALTY)
    return LinearModel(dict(zip(names, weights * (abs(weights) >= 0.01), strict=True)))


def fit_spans(task: Sighting, lexicon: Lexicon) -> LinearModel:
    uses = Counter[str]()
    matrices = []
    texts = []
    groups = []
    for number in range(0, count_tasks(task.sentences), EVERY_TASK):
        batch = Batch(task, number)
        ((places, numbers, choices),) = batch.spans
        table = pa.table(batch.texts(*places))
        chosen = []
        for term, ja in dict(zip(places[0], table["ja"].to_pylist(), strict=True)).items():
            uses[ja] += 1
            if ja in lexicon and uses[ja] <= USES_OF_A_TERM:
                chosen.append(term)
        kept = np.isin(places[0], chosen)
        blocks = [sparse.eye_array(len(names), format="csr")[one[kept]] for names, one in choices]
        matrices.append(sparse.hstack([np.column_stack(list(numbers.values()))[kept], *blocks]))
        texts.append(table.filter(kept))
        groups += [f"{number} {term}" for term in places[0, kept]]
    names = [*numbers, *(name for choice in choices for name in choice.names)]
    return fit(names, sparse.vstack(matrices), pa.concat_tables(texts), np.array(groups), lexicon)


def fit_ranking(translations: Path, lexicon: Lexicon, engine: DuckDBEngine) -> LinearModel:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, ROWS)
        engine.query(CANDIDATES, {"translations": translations / ROWS}, folder)
        table = pq.read_table(folder, filters=[("ja", "in", list(lexicon))]).sort_by("key")
    rows = sparse.csr_array(np.column_stack([table[name] for name in FEATURES]))
    return fit(list(FEATURES), rows, table, table["ja"].to_numpy(), lexicon)


def main(corpus: Path, stages: Path, output: Path) -> None:
    """Fit the glossary's weights.

    Args:
        corpus: kyoto-wikipedia.
        stages: A folder for the stages, as for `glossary --stages`.
        output: The folder for the two files.
    """
    workspace = Workspace(stages.absolute())
    lexicon = lexicon_half(tuning=True)
    threads = available_cores()
    engine = DuckDBEngine(workspace.folder / ".spill", MEMORY, threads)
    words = word_stages(workspace, ParallelCorpus(corpus), {"statistical": HMM}, MEMORY, threads)
    *sides, (links,) = words
    task = Sighting(*(stage.folder for stage in sides), [links.folder], LinearModel({}), Path())
    spans = fit_spans(task, lexicon)
    spans.save(output / "term_spans.json")
    sightings = workspace.stage("sightings", write_sightings, *words, spans, engine=engine)
    translations = workspace.stage(
        "translations", write_translations, sightings, Selection.min_count, engine=engine
    )
    fit_ranking(translations.folder, lexicon, engine).save(output / "term_ranking.json")


if __name__ == "__main__":
    auto_cli(main)
