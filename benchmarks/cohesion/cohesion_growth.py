"""How the CPU time of `score-cohesion` grows with the length of one document."""

import argparse
import gc
import re
import tempfile
import time
from pathlib import Path
from statistics import median

from taiyaku import sample
from taiyaku.cohesion.corpus_scores import score_corpora
from taiyaku.corpora.knp.corpus import KnpCorpus

_NOUN = "彼 かれ 彼 名詞 6 普通名詞 1 * 0 * 0\nが が が 助詞 9 格助詞 1 * 0 * 0"
_VERB = "寝る ねる 寝る 動詞 2 * 0 母音動詞 1 基本形 2"


def repeated_sample(sentences: int) -> str:
    """The sample's documents, one after another as a single document."""
    originals = [
        f"{text}EOS\n" for text in sample.KNP.read_text(encoding="utf-8").split("EOS\n")[:-1]
    ]
    numbers = {name: n for n, name in enumerate(re.findall(r"S-ID:(\S+)", "".join(originals)))}

    def renamed(number: int) -> str:
        first = number - number % len(originals)
        text = originals[number % len(originals)]
        return re.sub(
            r'(S-ID:|sid=")([^\s"]+)',
            lambda match: f"{match[1]}long-{first + numbers[match[2]]}",
            text,
        )

    return "".join(map(renamed, range(sentences)))


def one_chain(sentences: int) -> str:
    """The hardest case: every sentence mentions the same person, and has him as an argument."""
    return "".join(
        f'# S-ID:long-{n}\n* 1D\n+ 1D <rel type="=" target="彼" sid="long-{max(n - 1, 0)}" id="0"/>\n{_NOUN}\n'
        f'* -1D\n+ -1D <rel type="ガ" target="彼" sid="long-{n}" id="0"/>\n{_VERB}\nEOS\n'
        for n in range(sentences)
    )


def cpu_seconds(path: Path) -> float:
    gc.collect()
    start = time.process_time()
    score_corpora(KnpCorpus(path), KnpCorpus(path))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, nargs="+", default=[70, 280, 1120])
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for make in (repeated_sample, one_chain):
            paths = [Path(folder, f"{sentences}.knp") for sentences in given.sentences]
            for path, sentences in zip(paths, given.sentences, strict=True):
                path.write_text(make(sentences), encoding="utf-8")
            # The sizes take turns, so a busy moment hits them alike.
            rounds = [list(map(cpu_seconds, paths)) for _ in range(given.rounds)]
            times = [median(own) for own in zip(*rounds, strict=True)]
            for sentences, seconds, before in zip(
                given.sentences, times, [None, *times], strict=False
            ):
                growth = f"{seconds / before:5.1f} times as long" if before else ""
                print(f"{make.__name__:<16}{sentences:>6,} sentences {seconds:7.3f} s {growth}")


if __name__ == "__main__":
    main()
