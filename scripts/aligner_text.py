"""The unlabelled pairs that the shipped aligners learn from."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from jsonargparse import auto_cli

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
_INFLECTED = re.compile(
    "(?P<stem>.+?)(?P<ending>かっ|けれ|[うくぐすつぬぶむるっんいかがさたなばまらわきしちにびみり])"
)
_UNSPLIT = {"する", "くる", "来る", "だ", "た", "です", "ぬ"}


def _has_ending(word: str, tag: Tag) -> bool:
    """A bare stem, such as 見 of 見る, has none."""
    return tag.pos in ("動詞", "形容詞", "助動詞") and tag.lemma not in (*_UNSPLIT, f"{word}る")


def finer(words: Sequence[str]) -> list[str]:
    """Endings stand apart from their stems, as in あ る. KyTea splits so, and MeCab does not."""
    parts: list[str] = []
    for word, tags in zip(words, tag_words(words), strict=True):
        match = len(tags) == 1 and _has_ending(word, tags[0]) and _INFLECTED.fullmatch(word)
        parts += match.groups() if match else [word]
    return parts


def main(data: Path, output: Path) -> None:
    """Write pairs of several kinds, tokenised and shuffled.

    Args:
        data: The folder of the corpora, with wordnet-ja unpacked.
    """
    chance = random.Random(0)
    lines = set()
    for names, count in PAIRS.items():
        corpus = ParallelCorpus([data / name for name in names])
        records = list(corpus)
        for record in chance.sample(records, min(count, len(records))):
            pair = tokenize_pair(record, corpus.splitting)
            ja = finer(pair.ja) if chance.random() < _FINER_SHARE else pair.ja
            if not pair.problem and max(len(ja), len(pair.en)) <= _MOST_WORDS:
                lines.add(barred_line(ja, pair.en))
    shuffled = sorted(lines)
    chance.shuffle(shuffled)
    with text_output(output) as file:
        file.writelines(f"{line}\n" for line in shuffled)


if __name__ == "__main__":
    auto_cli(main)
