"""The paper's judgement of precision: a blind rating sheet, and scores from the filled copies."""

import csv
import json
import logging
import random
import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from taiyaku.corpora.delimited import as_text
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.evaluation.recall import TOP, Reference, score_dictionary
from taiyaku.paraphrase.evaluation.sheets import read_sheet
from taiyaku.storage.atomic import text_output
from taiyaku.storage.manifest import FORMAT_VERSIONS, check_version

log = logging.getLogger(__name__)

SCALE = "1 not equivalent; 2 equivalent, but cannot replace it; 3 can replace it in some contexts; 4 always can"
_RATING = re.compile(r"([1-4])(?:[.,]0+)?")
_LOWEST_RIGHT = 3
_KIND = "rating_key"
_COLUMNS = {"query": ("query",), "paraphrase": ("paraphrase",), "rating": ("rating", "評価")}


def key_path(sheet: Path) -> Path:
    return sheet.with_suffix(".key.json")


def write_sheet(
    folders: Sequence[Path], references: Sequence[Reference], sheet: Path, size: int, seed: int
) -> None:
    """Each distinct pair once, shuffled, for `size` queries that every dictionary answers.

    Which dictionary gave which pair is only in the key beside the sheet, which raters should not
    see.
    """
    for path in (sheet, key_path(sheet)):
        if path.exists() or path.is_symlink():
            raise TaiyakuError(
                f"{path} exists, and may belong to finished ratings. Name another --output."
            )
    dictionaries = {str(folder): ParaphraseDictionary.open(folder) for folder in folders}
    chance = random.Random(seed)
    queries = sorted({reference.query for reference in references})
    chance.shuffle(queries)
    queries = [
        query for query in queries if all(d.lookup(query, 1) for d in dictionaries.values())
    ][:size]
    if not queries:
        raise TaiyakuError("No query of the references is in all of these dictionaries.")
    key = {
        name: {
            "recall_at_10": score_dictionary(dictionary, references)["recall_at_10"],
            "pairs": [
                (query, hit.paraphrase)
                for query in queries
                for hit in dictionary.lookup(query, TOP)
            ],
        }
        for name, dictionary in dictionaries.items()
    }
    pairs = sorted({pair for entry in key.values() for pair in entry["pairs"]})
    chance.shuffle(pairs)
    with text_output(key_path(sheet)) as key_file, text_output(sheet) as file:
        json.dump(
            {"format_version": FORMAT_VERSIONS[_KIND], "dictionaries": key},
            key_file,
            ensure_ascii=False,
        )
        key_file.flush()  # A full disk must not leave a sheet without its key.
        file.write("\ufeff")  # Without it, Excel reads UTF-8 as the local code page.
        writer = csv.writer(file, delimiter="\t" if sheet.suffix.lower() == ".tsv" else ",")
        writer.writerows([list(_COLUMNS), *([*map(as_text, pair), ""] for pair in pairs)])
    log.info(
        "Wrote %d pairs for %d queries to %s. Keep %s from the raters.",
        len(pairs),
        len(queries),
        sheet,
        key_path(sheet),
    )
    log.info("Ratings: %s.", SCALE)


def _read_key(path: Path) -> dict[str, tuple[float, list[tuple[str, str]]]]:
    try:
        key = json.loads(path.read_text(encoding="utf-8-sig"))
        check_version(path, _KIND, key["format_version"])
        entries = key["dictionaries"].items()
        return {
            name: (entry["recall_at_10"], [(a, b) for a, b in entry["pairs"]])
            for name, entry in entries
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise TaiyakuError(
            f"{path} is not the key that `paraphrase sample` wrote beside the sheet."
        ) from None


def _read_ratings(path: Path, pairs: list[tuple[str, str]], encoding: str) -> list[int]:
    """One rater's rating of each pair.

    Rows are matched by their text, so they may have been sorted.
    """
    wanted = set(pairs)
    ratings = dict[tuple[str, str], int]()
    for row in read_sheet(path, _COLUMNS, 3, encoding):
        pair = row.cells["query"].removeprefix("'"), row.cells["paraphrase"].removeprefix("'")
        rating = _RATING.fullmatch(unicodedata.normalize("NFKC", row.cells["rating"]))
        where = f"{path}, line {row.line}"
        if pair not in wanted:
            raise TaiyakuError(
                f"{where}: {pair[0]!r} → {pair[1]!r} is not in the key. Was the text changed?"
            )
        if not rating:
            raise TaiyakuError(
                f"{where}: the rating is {row.cells['rating']!r}, but must be 1, 2, 3 or 4."
            )
        if ratings.setdefault(pair, int(rating[1])) != int(rating[1]):
            raise TaiyakuError(f"{where}: {pair[0]} → {pair[1]} was given another rating above.")
    if missing := sorted(wanted - ratings.keys()):
        raise TaiyakuError(
            f"{path} lacks {len(missing)} of the {len(pairs)} pairs, such as {' → '.join(missing[0])}."
        )
    return [ratings[pair] for pair in pairs]


def weighted_kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Cohen's kappa with quadratic weights; None where both raters gave one and the same rating
    throughout.
    """
    a = np.array(first, float)
    b = np.array(second, float)
    by_chance = a.var() + b.var() + (a.mean() - b.mean()) ** 2
    return float(1 - ((a - b) ** 2).mean() / by_chance) if by_chance else None


def score_ratings(
    sheets: Sequence[Path], key_file: Path, encoding: str = "utf-8"
) -> dict[str, Any]:
    """A pair is right if more than half of the raters give it 3 or 4."""
    key = _read_key(key_file)
    pairs = sorted({pair for _, own in key.values() for pair in own})
    ratings = [_read_ratings(sheet, pairs, encoding) for sheet in sheets]
    votes = (np.array(ratings) >= _LOWEST_RIGHT).sum(0)
    right = {pair for pair, count in zip(pairs, votes, strict=True) if 2 * count > len(sheets)}
    dictionaries = {}
    for name, (recall, own) in key.items():
        precision = fmean(pair in right for pair in own)
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        dictionaries[name] = {
            "pairs": len(own),
            "precision": precision,
            "recall_at_10": recall,
            "f1": f1,
        }
    kappas = [
        {
            "sheets": [str(sheets[a]), str(sheets[b])],
            "kappa": weighted_kappa(ratings[a], ratings[b]),
        }
        for a, b in combinations(range(len(sheets)), 2)
    ]
    return {"raters": len(sheets), "dictionaries": dictionaries, "weighted_kappa": kappas}
