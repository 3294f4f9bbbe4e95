"""`align-documents` on documents made from corpora, and on real pages with and without a gap."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from benchmarks.measure import DATA, Row, report
from scripts.made_documents import MadeDocument, documents_of, f_score, thinned
from taiyaku.alignment.sentences.documents import align_sentences
from taiyaku.alignment.sentences.layout import Sentences
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.prose.reading import read_prose


def made(split: str, news: Path | None) -> dict[str, list[MadeDocument]]:
    """Every second document is for `dev`. The weights learnt from none of them."""
    kyoto = list(documents_of(DATA / "kyoto-wikipedia.tsv.xz", most_rows=30))
    corpora = {
        "BSD": list(documents_of(DATA / "bsd/dev.json")),
        "AMI": list(documents_of(DATA / "ami/test.json", most_rows=200)),
        "kyoto-wikipedia": random.Random(0).sample(kyoto[len(kyoto) // 2 :], 50),
    }
    if news:
        corpora["News"] = list(documents_of(news))
    chance = random.Random(0)
    first = int(split == "test")
    return {
        name: [MadeDocument.of(thinned(rows, chance)) for rows in documents[first::2]]
        for name, documents in corpora.items()
    }


def real_pages(without_section: bool) -> Iterator[MadeDocument]:
    """Line n of a page translates line n of the other. The English may lose its second section."""
    for path in sorted((DATA / "documents/ja").iterdir()):
        sides = []
        origins = []
        for language in ("ja", "en"):
            source = (DATA / "documents" / language / path.name).read_text("utf-8")
            if language == "en" and without_section:
                start, end = [match.start() for match in re.finditer("(?m)^## ", source)][1:3]
                source = source[:start] + "\n" * source.count("\n", start, end) + source[end:]
            prose = read_prose(source, "markdown")
            sides.append(Sentences.of(prose, japanese=language == "ja"))
            lines = (source.count("\n", 0, prose.starts[block.start]) for block in sides[-1].blocks)
            origins.append([frozenset([line]) for line in lines])
        yield MadeDocument(sides, origins)


def main(split: Literal["dev", "test"] = "test", news: Path | None = None) -> Iterator[Row]:
    """`news` is a further corpus with document ids."""
    encode = SentenceEncoder(torch.device("cpu"))
    verdicts = []
    pages = {"Pages": list(real_pages(False)), "Pages, cut": list(real_pages(True))}
    for name, documents in (made(split, news) | pages).items():
        tally = Counter[str]()
        encoded = []
        for document in documents:
            vectors = [encode(side.texts) for side in document.sides]
            encoded.append((document.sides, vectors))
            steps = align_sentences(document.sides, vectors) or ()
            pairs = [step for step in steps if step.is_pair]
            tally.update(document.count([pair[:2] for pair in pairs]))
            verdicts += [(pair.score, len(set(document.sources(pair[:2]))) == 1) for pair in pairs]
        unrelated = [
            bool(align_sentences([sides[0], next_sides[1]], [vectors[0], next_vectors[1]]))
            for (sides, vectors), (next_sides, next_vectors) in pairwise(encoded)
        ]
        yield {
            "Documents": name,
            "F": f_score(tally),
            "Unrelated": len(unrelated),
            "Of those, aligned": sum(unrelated),
        }
    scores, right = np.array(verdicts).T
    for low, high in pairwise((0, 0.5, 0.8, 0.95, 1.01)):
        band = (low <= scores) & (scores < high)
        mean = scores[band].mean()
        yield {"From": low, "Rows": band.sum(), "Mean score": mean, "Right": right[band].mean()}


if __name__ == "__main__":
    report(main)
