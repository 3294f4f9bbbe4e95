"""`align-documents` on documents that were made from corpora, and on real pages with and without a
section.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.measure import DATA
from scripts.made_documents import MadeDocument, Rows, documents_of, f_score, thinned
from taiyaku.alignment.sentences.documents import align_sentences
from taiyaku.alignment.sentences.layout import Sentences
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.prose.reading import read_prose


def made(split: str, news: Path | None) -> dict[str, list[MadeDocument]]:
    """Every second document is for `dev`. The weights learnt from none of them."""
    kyoto = list(documents_of(DATA / "kyoto-wikipedia.tsv.xz", most_rows=30))
    corpora: dict[str, list[Rows]] = {
        "BSD": list(documents_of(DATA / "bsd/dev.json")),
        "AMI": list(documents_of(DATA / "ami/test.json", most_rows=200)),
        "kyoto-wikipedia": random.Random(0).sample(kyoto[len(kyoto) // 2 :], 50),
    }
    corpora |= {"News": list(documents_of(news))} if news else {}
    chance = random.Random(0)
    return {
        name: [MadeDocument.of(thinned(rows, chance)) for rows in own[split == "test" :: 2]]
        for name, own in corpora.items()
    }


def real_pages(without_section: bool) -> Iterator[MadeDocument]:
    """Line n of a page translates line n of the other. The English may lose its second section."""
    for path in sorted((DATA / "documents/ja").iterdir()):
        sides = []
        origins = []
        for n, source in enumerate(
            own.read_text(encoding="utf-8") for own in (path, DATA / "documents/en" / path.name)
        ):
            if n and without_section:
                start, end = [match.start() for match in re.finditer("(?m)^## ", source)][1:3]
                source = source[:start] + "\n" * source.count("\n", start, end) + source[end:]
            prose = read_prose(source, "markdown")
            sides.append(Sentences.of(prose, japanese=not n))
            origins.append(
                [
                    frozenset([source.count("\n", 0, prose.starts[own.start])])
                    for own in sides[-1].blocks
                ]
            )
        yield MadeDocument(sides, origins)


def report(
    name: str, documents: Sequence[MadeDocument], vectors: Sequence[Sequence[np.ndarray]]
) -> list[tuple[float, bool]]:
    """Prints the scores, and gives each pair's score and whether it is right."""
    tally = Counter[str]()
    verdicts = []
    for document, own in zip(documents, vectors, strict=True):
        pairs = [step for step in align_sentences(document.sides, own) or () if step.is_pair]
        tally.update(document.count([pair[:2] for pair in pairs]))
        verdicts += [(pair.score, len(set(document.sources(pair[:2]))) == 1) for pair in pairs]
    others = zip(documents, documents[1:], vectors, vectors[1:], strict=False)
    taken = sum(
        bool(align_sentences([a.sides[0], b.sides[1]], [x[0], y[1]])) for a, b, x, y in others
    )
    print(
        f"{name}: F {f_score(tally):.3f} {dict(tally)}; {taken} of {len(documents) - 1} unrelated documents give pairs"
    )
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--news", type=Path, help="a further corpus with document ids")
    given = parser.parse_args()
    encode = SentenceEncoder(torch.device("cpu"))
    verdicts = []
    sets = made(given.split, given.news) | {
        "Pages": list(real_pages(False)),
        "Pages, cut": list(real_pages(True)),
    }
    for name, documents in sets.items():
        verdicts += report(
            name, documents, [[encode(side.texts) for side in one.sides] for one in documents]
        )
    scores, right = np.array(verdicts).T
    for low, high in ((0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.01)):
        chosen = (low <= scores) & (scores < high)
        print(
            f"From {low}: {chosen.sum()} pairs, mean {scores[chosen].mean():.3f}, {right[chosen].mean():.1%} right"
        )


if __name__ == "__main__":
    main()
