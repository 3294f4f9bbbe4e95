"""The paper's judgement of precision: a blind rating sheet, and scores from the filled copies."""

import csv
import json
import logging
import random
import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations, compress, islice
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

SCALE = (
    "1 not equivalent; 2 equivalent, but cannot replace it; 3 can replace it in some contexts; "
    "4 always can"
)
_RATING = re.compile("[1-4]([.,]0+)?")
_LOWEST_RIGHT = 3
Pair = tuple[str, str]
_KIND = "rating_key"
_COLUMNS = {"query": ("query",), "paraphrase": ("paraphrase",), "rating": ("rating", "評価")}


def write_sheet(
    folders: Sequence[Path], references: Sequence[Reference], sheet: Path, size: int, seed: int
) -> None:
    """Each distinct pair once, shuffled, for `size` queries that every dictionary answers.

    Which dictionary gave which pair is only in the key beside the sheet, which raters should not
    see.
    """
    key_path = sheet.with_suffix(".key.json")
    for path in (sheet, key_path):
        if path.exists() or path.is_symlink():
            raise TaiyakuError(
                f"{path} exists, and may belong to finished ratings. Name another --output."
            )
    dictionaries = {str(folder): ParaphraseDictionary.open(folder) for folder in folders}
    chance = random.Random(seed)
    queries = sorted({reference.query for reference in references})
    chance.shuffle(queries)
    answered = (q for q in queries if all(one.lookup(q) for one in dictionaries.values()))
    queries = list(islice(answered, size))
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
    with text_output(key_path) as key_file, text_output(sheet) as file:
        stored = {"format_version": FORMAT_VERSIONS[_KIND], "dictionaries": key}
        json.dump(stored, key_file, ensure_ascii=False)
        key_file.flush()  # A full disk must not leave a sheet without its key.
        file.write("\ufeff")  # Without it, Excel reads UTF-8 as the local code page.
        writer = csv.writer(file, delimiter="\t" if sheet.suffix.lower() == ".tsv" else ",")
        writer.writerows([list(_COLUMNS), *([*map(as_text, pair), ""] for pair in pairs)])
    message = "Wrote %d pairs for %d queries to %s. Keep %s from the raters."
    log.info(message, len(pairs), len(queries), sheet, key_path)
    log.info("Ratings: %s.", SCALE)


def _read_key(path: Path) -> dict[str, tuple[float, list[Pair]]]:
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


def _read_ratings(path: Path, pairs: list[Pair], encoding: str) -> list[int]:
    """One rater's rating of each pair. Rows are matched by their text, so they may be sorted."""
    ratings = dict.fromkeys(pairs, 0)
    for where, cells in read_sheet(path, _COLUMNS, 3, encoding):
        query, paraphrase, text = (cells[column] for column in _COLUMNS)
        pair = query.removeprefix("'"), paraphrase.removeprefix("'")
        a, b = pair
        if pair not in ratings:
            raise TaiyakuError(f"{where}: {a!r} → {b!r} is not in the key. Was the text changed?")
        if not _RATING.fullmatch(rating := unicodedata.normalize("NFKC", text)):
            raise TaiyakuError(f"{where}: the rating is {text!r}, but must be 1, 2, 3 or 4.")
        if ratings[pair] not in (0, int(rating[0])):
            raise TaiyakuError(f"{where}: {a} → {b} was given another rating above.")
        ratings[pair] = int(rating[0])
    if missing := [" → ".join(pair) for pair in pairs if not ratings[pair]]:
        raise TaiyakuError(
            f"{path} lacks {len(missing)} of the {len(pairs)} pairs, such as {missing[0]}."
        )
    return list(ratings.values())


def weighted_kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Cohen's kappa with quadratic weights; None if both gave one single rating throughout."""
    a, b = np.array([first, second], float)
    by_chance = a.var() + b.var() + (a.mean() - b.mean()) ** 2
    observed = np.square(a - b).mean()
    return float(1 - observed / by_chance) if by_chance else None


def score_ratings(sheets: Sequence[Path], key_file: Path, encoding: str) -> dict[str, Any]:
    """A pair is right if more than half of the raters give it 3 or 4."""
    key = _read_key(key_file)
    pairs = sorted({pair for _, listed in key.values() for pair in listed})
    ratings = [_read_ratings(sheet, pairs, encoding) for sheet in sheets]
    votes = np.greater_equal(ratings, _LOWEST_RIGHT).sum(0)
    right = set(compress(pairs, 2 * votes > len(sheets)))
    dictionaries = {}
    for name, (recall, listed) in key.items():
        precision = fmean(pair in right for pair in listed)
        f1 = 2 * precision * recall / (precision + recall or 1)
        dictionaries[name] = {
            "pairs": len(listed),
            "precision": precision,
            "recall_at_10": recall,
            "f1": f1,
        }
    kappas = [
        {"sheets": [str(first), str(second)], "kappa": weighted_kappa(a, b)}
        for (first, a), (second, b) in combinations(zip(sheets, ratings, strict=True), 2)
    ]
    return {"raters": len(sheets), "dictionaries": dictionaries, "weighted_kappa": kappas}
