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
