"""A damaged file is read, or gets a message. It never gets a traceback."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku import TaiyakuError, sample
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_predicted
from taiyaku.corpora.parallel.links import pharaoh, read_links
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.experiments.plan import read_plan
from taiyaku.paraphrase.evaluation.recall import read_references


def parallel(path):
    corpus = ParallelCorpus(path)
    return [tokenize_pair(pair, corpus.splitting) for pair in corpus]


RECORD = (
    '{"line": 1, "source": ["猫"], "target": ["cat"], "links": [[0, 0]], "probabilities": [0.5]}\n'
)
FILES = {
    "a.tsv": (parallel, "id\tja\ten\nd\t猫が寝る。\tThe cat sleeps.\nd\t犬\tdog\n"),
    "a.csv": (parallel, 'ja,en\n"猫,犬","cat, ""dog"""\n鳥,bird\n'),
    "quoted.tsv": (parallel, 'ja\ten\n"猫\n犬"\t"a ""cat"""\n鳥\tbird\n'),
    "columns.json": (parallel, '{"ja": {"0": "猫", "1": "犬"}, "en": {"0": "cat", "1": "dog"}}'),
    "a.txt": (parallel, "猫 が ||| the cat\n犬 ||| dog\n"),
    "a.jsonl": (
        parallel,
        '{"translation": {"ja": "猫", "en": "cat"}}\n{"ja": "犬", "en": "dog"}\n',
    ),
    "a.json": (
        parallel,
        json.dumps([{"id": 1, "conversation": [{"ja_sentence": "猫", "en_sentence": "cat"}]}]),
    ),
    "a.tmx": (
        parallel,
        '<tmx><tu><tuv lang="ja"><seg>猫</seg></tuv><tuv lang="en"><seg>cat</seg></tuv></tu></tmx>',
    ),
    "a.knp": (
        lambda path: list(map(read_document, KnpCorpus(path))),
        sample.KNP.read_text().split("# S-ID:sample03")[0],
    ),
    "a.align": (lambda path: list(read_links(path)), f"0-0 1p2\n\n{RECORD}"),
    "links.jsonl": (lambda path: list(read_predicted(path)), RECORD),
    "references.csv": (read_references, "query,paraphrase,domain\n車,自動車,news\n"),
    "a.yaml": (
        lambda path: read_plan(path, {}).rows,
        "tasks: [tlm]\nseeds: [0]\nencoder: x\nsettings: {a.b: [1, 2]}\n",
    ),
}
PIECES = [
    *'\t\n\r\0 ",;:{}[]<>&*+-#|\\=!9',
    "",
    "null",
    "EOS\n",
    "1e999",
    "\\ud800",
    "²",
    "9" * 5000,
    "2020-13-45",
    "\ufeff",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.integers(0, 12), st.sampled_from(PIECES)),
    min_size=1,
    max_size=4,
)


@settings(max_examples=150)
@given(EDITS)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, edits):
    for name, (read, text) in FILES.items():
        for place, length, piece in edits:
            place %= len(text) + 1
            text = text[:place] + piece + text[place + length :]
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(text.encode())
        try:
            outcome = read(path)
        except TaiyakuError as error:
            outcome = str(error)
        assert isinstance(outcome, list) or name in outcome or "config" in outcome, name


LINKS = st.frozensets(st.tuples(st.integers(0, 999), st.integers(0, 999)), max_size=3)


@given(
    st.lists(LINKS, min_size=1, max_size=4),
    st.sampled_from(["\n", " \r\n"]),
)
def test_links_are_read_back_as_they_were_written(tmp_path_factory, lines, ending):
    path = tmp_path_factory.getbasetemp() / "round-trip.align"
    path.write_bytes("".join(pharaoh(links) + ending for links in lines).encode("utf-8-sig"))
    assert [links.sure for links in read_links(path)] == lines
