"""Write the unlabelled pairs that the shipped aligners learn from: tokenised, shuffled and of
several kinds.
"""

import argparse
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.language.parts_of_speech import Tag, tag_words
from taiyaku.storage.atomic import text_output

PAIRS = {
    ("kyoto-wikipedia.tsv.xz",): 190_000,
    ("tatoeba.tsv.xz",): 40_000,
    ("wordnet-ja/pairs.tsv",): 50_000,
    ("python-docs.tsv.xz",): 15_000,
    ("libreoffice-help.tsv.xz",): 12_000,
    ("libreoffice-ui.tsv.xz",): 6_000,
    ("ami/dev.json", "ami/test.json"): 4_000,
}
_MOST_WORDS = 70
_FINER_SHARE = 0.4
_ENDING = re.compile("(.+?)(かっ|けれ|[うくぐすつぬぶむるっんいかがさたなばまらわきしちにびみり])")
_UNSPLIT = {"する", "くる", "来る", "だ", "た", "です", "ぬ"}


def _parts(word: str, tags: Sequence[Tag]) -> Sequence[str]:
    if (
        len(tags) != 1
        or tags[0].pos not in ("動詞", "形容詞", "助動詞")
        or tags[0].lemma in _UNSPLIT
    ):
        return [word]
    is_bare_stem = tags[0].lemma == f"{word}る"
    return found.groups() if not is_bare_stem and (found := _ENDING.fullmatch(word)) else [word]


def finer(words: Sequence[str]) -> list[str]:
    """Endings stand apart from their stems, as in あ る. KyTea and KFTT split them so, and MeCab
    does not.
    """
    return [
        part
        for word, tags in zip(words, tag_words(words), strict=True)
        for part in _parts(word, tags)
    ]


def sample(files: Sequence[Path], count: int, chance: random.Random) -> Iterator[str]:
    corpus = ParallelCorpus(list(map(str, files)))
    records = list(corpus)
    for record in chance.sample(records, min(count, len(records))):
        pair = tokenize_pair(record, corpus.splitting)
        ja = finer(pair.ja) if chance.random() < _FINER_SHARE else pair.ja
        if not pair.problem and max(len(ja), len(pair.en)) <= _MOST_WORDS:
            yield barred_line(ja, pair.en)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder of the corpora, with wordnet-ja unpacked"
    )
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    chance = random.Random(0)
    sources = (
        sample([given.data / name for name in names], count, chance)
        for names, count in PAIRS.items()
    )
    lines = sorted({line for source in sources for line in source})
    chance.shuffle(lines)
    with text_output(given.output) as output:
        output.writelines(f"{line}\n" for line in lines)


if __name__ == "__main__":
    main()
