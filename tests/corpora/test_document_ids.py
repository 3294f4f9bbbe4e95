"""Which column of a table, if any, holds the ids of its documents."""

import json

import pytest

from taiyaku import TaiyakuError
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.transfer.chunks import with_documents

PAIRS = [
    ("本を買った。", "I bought a book."),
    ("家で読んだ。", "I read it at home."),
    ("友達に貸した。", "I lent it to a friend."),
    ("まだ戻らない。", "It has not come back."),
]
TITLES = ["My new book", "My new book", "On lending", "What was lost"]


def table(header, ids):
    rows = zip(ids, PAIRS, strict=True)
    return header + "".join(f"{name}\t{ja}\t{en}\n" for name, (ja, en) in rows)


def documents(path, **options):
    return [pair.document for pair in ParallelCorpus(path, ReadOptions(**options))]


def test_numbered_rows_are_one_document(inputs):
    pairs = list(with_documents(ParallelCorpus(inputs / "tables/row-numbers.tsv"), 20))
    assert len(pairs) == 4
    assert len({pair.document for pair in pairs}) == 1


@pytest.mark.parametrize("header", ["", "id\tja\ten\n"])
@pytest.mark.parametrize("ids", ["0123", "1212", ["s1", "s2", "s3", "s4"]])
def test_ids_of_single_rows_are_not_documents_unless_an_option_says_so(write, header, ids):
    path = write("a.tsv", table(header, ids))
    assert documents(path) == [None] * 4
    assert documents(path, document_column=1) == list(ids)


@pytest.mark.parametrize("header", ["", "id\tja\ten\n"])
@pytest.mark.parametrize("ids", ["1123", ["a", "", "b", ""], ["d1", "d2", "d1", "d2"]])
def test_ids_that_rows_share_are_documents(write, header, ids):
    assert documents(write("a.tsv", table(header, ids))) == list(ids)


def test_the_ids_of_documents_are_found_beside_those_of_rows(write):
    path = write("a.tsv", table("", ["s1\td1", "s2\td1", "s3\td2", "s4\td2"]))
    assert documents(path) == ["d1", "d1", "d2", "d2"]


def test_numbered_records_are_not_documents(write):
    records = [{"id": n, "translation": {"ja": ja, "en": en}} for n, (ja, en) in enumerate(PAIRS)]
    assert documents(write("a.jsonl", "\n".join(map(json.dumps, records)))) == [None] * 4


def test_a_header_that_says_document_is_believed(write):
    assert documents(write("a.tsv", table("document\tja\ten\n", "abcd"))) == list("abcd")


@pytest.mark.parametrize("name", ["document", "Doc ID", "article"])
@pytest.mark.parametrize("suffix", ["tsv", "jsonl"])
def test_the_titles_of_documents_do_not_stand_in_for_missing_english(write, name, suffix):
    records = [{name: title, "ja": ja} for title, (ja, _) in zip(TITLES, PAIRS, strict=True)]
    rows = [f"{name}\tja", *("\t".join(record.values()) for record in records)]
    path = write(f"a.{suffix}", "\n".join(rows if suffix == "tsv" else map(json.dumps, records)))
    with pytest.raises(TaiyakuError, match="cannot tell which"):
        ParallelCorpus(path)
    assert [pair.en for pair in ParallelCorpus(path, ReadOptions(en_column=name))] == TITLES


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("speaker\tja", "Taro\t{ja}"),
        ("document\ttitle\tja", "d1\tMy new book\t{ja}"),
        ("文書\ten", "本の話\t{en}"),
    ],
)
def test_repeated_names_do_not_stand_in_for_a_missing_side(write, header, row):
    rows = [header, *(row.format(ja=ja, en=en) for ja, en in PAIRS)]
    with pytest.raises(TaiyakuError, match="cannot tell which"):
        ParallelCorpus(write("a.tsv", "\n".join(rows)))


@pytest.mark.parametrize("header", ["ja_title\ten_title", "記事\t英訳", "日本語訳\tcomment"])
def test_sentences_are_a_side_under_a_name_that_could_be_a_notes(write, header):
    path = write("a.tsv", "\n".join([header, *map("\t".join, PAIRS)]))
    assert [(pair.ja, pair.en) for pair in ParallelCorpus(path)] == PAIRS
