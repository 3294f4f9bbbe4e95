import json


def test_pronouns_without_a_counterpart_are_listed_with_their_predicates(cli, write):
    rows = {
        "本を読んだ。\tI read a book.": "0-3 2-1",
        "私は走る。\tI run.": "0-0 2-1",
        "\tEmpty, it is.": "",
        "とても面白かった。\tIt was very interesting.": "0-2 1-3",
        "彼が説明しました。\tHe explained it.": "0-0 2-1 3-1",
    }
    files = write("corpus.tsv", "\n".join(rows)), "--links", write("links", "\n".join(rows.values()))
    found = list(map(json.loads, cli("zero-pronouns", *files, "--format", "jsonl").lines))
    assert [
        [row[key] for key in ("line", "pronoun", "role", "verb", "predicate", "pronoun_index")] for row in found
    ] == [
        [1, "I", "subject", "read", "読んだ", 0],
        [4, "It", "subject", "was", "面白かった", 0],
        [5, "it", "object", "explained", "説明しました", 2],
    ]


def test_the_default_aligner_finds_them_and_a_spreadsheet_gets_no_formula(cli, write):
    corpus = write(
        "corpus.tsv", "=昨日、本を借りた。\tI borrowed a book yesterday.\n彼女は医者です。\tShe is a doctor.\n"
    )
    header, row = (line.split("\t") for line in cli("zero-pronouns", corpus).lines)
    assert (row[1:5], row[header.index("ja")]) == (["I", "subject", "borrowed", "借りた"], "'=昨日、本を借りた。")


def test_a_verb_that_starts_with_an_apostrophe_gets_no_second_one(cli, write):
    files = write("corpus.tsv", "面白い。\tIt's interesting.\n"), "--links", write("links", "0-2\n")
    assert cli("zero-pronouns", *files).lines[1].split("\t")[1:5] == ["It", "subject", "'s", "面白い"]


def test_links_that_count_other_words_than_the_default_ones_find_the_same_predicate(cli, write):
    corpus = write("corpus.tsv", "1,500冊読んだ。\tI read 1,500 books.\n")
    words = {"source": ["1,500冊", "読んだ", "。"], "target": ["I", "read", "1,500 books", "."], "links": [[1, 1]]}
    for links, index in (("2-1 4-4", 2), ("4-1 6-4", 4), (json.dumps(words), 1)):
        (line,) = cli("zero-pronouns", corpus, "--links", write("links", links), "--format", "jsonl").lines
        assert (json.loads(line)["predicate"], json.loads(line)["predicate_index"]) == ("読んだ", index)
