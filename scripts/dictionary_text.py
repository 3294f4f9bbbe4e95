"""Write the corpus of the shipped dictionary: five corpora without their markup, and each pair once."""

import argparse
import html
import re
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.storage.atomic import text_output

CORPORA = ("libreoffice-ui", "libreoffice-help", "python-docs", "tatoeba", "kyoto-wikipedia")
# HTML's tags, and the roles, quotes and stars of reStructuredText.
_MARKUP = re.compile(r"</?[a-z][^<>]*>|:[a-z:]+:(?=`)|[`*]")


def plain(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", text)).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    records = (record for name in CORPORA for record in ParallelCorpus([str(given.data / f"{name}.tsv.xz")]))
    pairs = dict.fromkeys((plain(record.ja), plain(record.en)) for record in records)
    with text_output(given.output) as output:
        output.writelines(f"{ja}\t{en}\n" for ja, en in pairs if ja and en and ja != en)


if __name__ == "__main__":
    main()
