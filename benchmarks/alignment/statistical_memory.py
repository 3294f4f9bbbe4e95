"""Peak memory and F of `align-statistical` on one thread, under two values of `--memory`."""

from collections.abc import Iterator
from itertools import islice

from benchmarks.measure import DATA, SCRATCH, Row, report, taiyaku
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import read_links

GOLD = "kftt-gold/dev", "kftt-gold/test"


def main() -> Iterator[Row]:
    output = SCRATCH / "links"
    files = []
    for source in (*GOLD, "kyoto-wikipedia.tsv.xz", "tatoeba.tsv.xz"):
        files.append(SCRATCH / f"{len(files)}.txt")
        taiyaku("tokenize {} --output {}", DATA / source, files[-1])
    for limit in ("1GB", "4GB"):
        command = "align-statistical {} {} {} {} --tokenized --threads 1 --memory {} --output {}"
        row: Row = {"--memory": limit, **vars(taiyaku(command, *files, limit, output))}
        links = read_links(output)
        for source in GOLD:
            gold = list(read_links(DATA / f"{source}.align"))
            row[source] = score_links(gold, list(islice(links, len(gold)))).f1
        yield row


if __name__ == "__main__":
    report(main)
