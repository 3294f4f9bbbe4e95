"""Write the corpus of the shipped dictionary: several corpora as one, without their markup."""

import argparse
import html
import re
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.storage.atomic import text_output

# HTML's tags, and the roles, quotes and stars of reStructuredText.
_MARKUP = re.compile(r"</?[a-z][^<>]*>|:[a-z:]+:(?=`)|[`*]")


def plain(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", text)).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    records = (record for path in options.corpora for record in ParallelCorpus(path))
    pairs = dict.fromkeys((plain(record.ja), plain(record.en)) for record in records)
    with text_output(options.output) as output:
        output.writelines(f"{ja}\t{en}\n" for ja, en in pairs if ja and en and ja != en)


if __name__ == "__main__":
    main()
