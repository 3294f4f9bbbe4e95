import json

import pytest

from taiyaku.bitext.pronouns.projection import projected_documents
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.language.documents import EXOPHORA

ALL = ("--min-confidence", 0)


def test_pronouns_without_a_counterpart_are_listed_with_their_predicates(cli, write):
    rows = {
        "本を読んだ。\tI read a book.": "0-3 2-1",
        "私は走る。\tI run.": "0-0 2-1",
        "\tEmpty, it is.": "",
        "とても面白かった。\tIt was very interesting.": "0-2 1-3",
        "彼が説明しました。\tHe explained it.": "0-0 2-1 3-1",
    }
    files = (
        write("corpus.tsv", "\n".join(rows)),
        "--links",
        write("links", "\n".join(rows.values())),
    )
    found = list(map(json.loads, cli("zero-pronouns", *files, "--format", "jsonl", *ALL).lines))
    assert [
        [row[key] for key in ("line", "pronoun", "role", "verb", "predicate", "pronoun_index")]
        for row in found
    ] == [
        [1, "I", "subject", "read", "読んだ", 0],
        [4, "It", "subject", "was", "面白かった", 0],
        [5, "it", "object", "explained", "説明しました", 2],
    ]


@pytest.mark.slow
def test_the_default_aligner_finds_them_and_a_spreadsheet_gets_no_formula(cli, write):
    corpus = write(
        "corpus.tsv",
        "=昨日、本を借りた。\tI borrowed a book yesterday.\n彼女は医者です。\tShe is a doctor.\n",
    )
    header, row = (line.split("\t") for line in cli("zero-pronouns", corpus).lines)
    assert (row[1:5], row[header.index("ja")]) == (
        ["I", "subject", "borrowed", "借りた"],
        "'=昨日、本を借りた。",
    )


def test_a_verb_that_starts_with_an_apostrophe_gets_no_second_one(cli, write):
    files = write("corpus.tsv", "面白い。\tIt's interesting.\n"), "--links", write("links", "0-2\n")
    assert cli("zero-pronouns", *files, *ALL).lines[1].split("\t")[1:5] == [
        "It",
        "subject",
        "'s",
        "面白い",
    ]


def test_links_that_count_other_words_than_the_default_ones_find_the_same_predicate(cli, write):
    corpus = write("corpus.tsv", "1,500冊読んだ。\tI read 1,500 books.\n")
    words = {
        "source": ["1,500冊", "読んだ", "。"],
        "target": ["I", "read", "1,500 books", "."],
        "links": [[1, 1]],
    }
    for links, index in (("2-1 4-4", 2), ("4-1 6-4", 4), (json.dumps(words), 1)):
        (line,) = cli(
            "zero-pronouns", corpus, "--links", write("links", links), "--format", "jsonl"
        ).lines
        assert (json.loads(line)["predicate"], json.loads(line)["predicate_index"]) == (
            "読んだ",
            index,
        )


def test_a_dummy_it_is_left_out_unless_doubtful_rows_are_asked_for(cli, write):
    corpus = write(
        "corpus.tsv",
        "document\tja\ten\n007\t逃げるのは難しい。\tIt is hard to escape.\n"
        "b\t本を読んだ。\tI read a book.\n",
    )
    files = corpus, "--links", write("links", "3-2\n2-1\n"), "--format", "jsonl"
    dummy, real = map(json.loads, cli("zero-pronouns", *files, *ALL).lines)
    assert (dummy["document"], dummy["confidence"] < 0.5, real["confidence"] > 0.9) == (
        "007",
        True,
        True,
    )
    assert list(map(json.loads, cli("zero-pronouns", *files).lines)) == [real]
    assert "less than or equal to 1" in cli.error("zero-pronouns", *files, "--min-confidence", 70)


@pytest.fixture(scope="module")
def dialogue(tmp_path_factory):
    path = tmp_path_factory.mktemp("dialogue") / "talk.tsv"
    rows = (
        "昨日、本を借りた。\tI borrowed a book yesterday.",
        "もう昼食を食べましたか？\tDid you eat lunch already?",
        "A社と取引がある。\tWe have dealings with Company A.",
        "私は本を借りた。\tI borrowed a book.",
        "本を借りた。\tHe borrowed a book.",
        "資料を送っていただけますか？\tCould you send the documents?",
        "来週、契約書を送ります。\tWe will send the contract next week.",
    )
    path.write_text("\n".join(rows))
    return path


@pytest.mark.slow
def test_only_a_dropped_speaker_or_listener_becomes_a_label(dialogue):
    found = [
        (document.phrases[index].text, case, EXOPHORA[answer.labelled[0]])
        for document in projected_documents(ParallelCorpus(dialogue), None, None)
        for (index, case), answer in document.relations.items()
    ]
    assert found == [
        ("借りた。", "ガ", "著者"),
        ("食べましたか？", "ガ", "読者"),
        ("送ります。", "ガ", "著者"),
    ]


@pytest.mark.slow
def test_projected_labels_are_learnt_before_the_gold_data_or_beside_it(
    cli, dialogue, knp_corpus, tiny_xlmr, tmp_path
):
    def subjects(run):
        analyses = cli("analyze", run / "model", text, "--lines", "--format", "json").lines
        return [json.loads(line)["predicates"][-1]["arguments"][0]["text"] for line in analyses]

    (text := tmp_path / "text.txt").write_text("昨日、本を借りた。\nもう昼食を食べましたか？\n")
    quick = (
        "--model.encoder",
        tiny_xlmr,
        "--optimizer.learning_rate",
        1e-2,
        "--trainer.max_epochs",
        30,
    )
    quick += (
        "--trainer.limit_val_batches",
        0,
        "--trainer.enable_checkpointing",
        "false",
        "--model.patience",
        0,
    )
    before = (
        "--data.corpus",
        dialogue,
        "--data.held_out",
        "[0,0]",
        "--output",
        tmp_path / "before",
    )
    beside = (
        "--data.corpus",
        knp_corpus,
        "--data.parallel_corpora",
        f"[{dialogue}]",
        "--data.repeats",
        "[0.25]",
    )
    cli("fit", "--config", "pronouns", *quick, *before)
    cli(
        "fit",
        "--config",
        "cohesion",
        *quick,
        *beside,
        "--model.design",
        "compact",
        "--output",
        tmp_path / "beside",
    )
    assert subjects(tmp_path / "before") == subjects(tmp_path / "beside") == ["著者", "読者"]


@pytest.mark.slow
def test_as_many_gold_sentences_stand_alone_as_projected_ones(dialogue, knp_corpus, tiny_xlmr):
    data = CohesionDataModule(str(knp_corpus), str(tiny_xlmr), parallel_corpora=[str(dialogue)])
    data.setup("fit")
    gold = {document.id: document for document in data.splits[0]["train"]}
    learnt = data.to_learn([(0, document) for document in gold.values()])
    alone = [one for one in learnt if not one.partial and one is not gold[one.id]]
    assert len(alone) == len(data.projected) > 0
    for one in alone:
        whole = gold[one.id]
        assert (
            one.phrases
            == tuple(phrase for phrase in whole.phrases if phrase.sentence == 0)
            != whole.phrases
        )
        assert one.relations == {
            key: value for key, value in whole.relations.items() if key[0] < len(one.phrases)
        }
