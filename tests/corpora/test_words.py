import pytest

from taiyaku.language.words import english_words, japanese_words


def test_raw_text_becomes_ipadic_and_moses_words(cli, inputs):
    lines = cli("tokenize", inputs / "jparacrawl-v3.txt").lines
    assert lines[0] == "気 が 向い たら 行く よ 。 ||| I will go if I feel like it ."
    assert lines[4:6] == ['「 待て 、 と 彼 は 言っ た 。 ||| " Wait , he said .', "null ||| NA"]


def test_a_control_character_does_not_cut_a_sentence():
    assert japanese_words("猫\0が\x01寝る") == ["猫", "が", "寝る"]
    assert english_words("the\0cat\x01sleeps") == ["the", "cat", "sleeps"]


def test_tokenised_lines_pass_through_and_bad_ones_are_counted(cli, inputs):
    source = (inputs / "awkward-pairs.txt").read_bytes().decode().split("\n")[:-1]
    result = cli("tokenize", inputs / "awkward-pairs.txt")
    assert result.lines == [
        "" if number in (2, 3, 8) else line for number, line in enumerate(source, 1)
    ]
    assert (
        "empty side: 1 (line 2); empty line: 1 (line 3); malformed line: 1 (line 8)" in result.err
    )
    assert "line 2: empty side" in cli.error("tokenize", inputs / "awkward-pairs.txt", "--strict")


def test_the_separator_in_a_text_leaves_the_line_readable(cli, write):
    (line,) = cli("tokenize", write("a.tsv", "猫|||犬\tcat and dog\n")).lines
    assert line == "猫 &#124;&#124;&#124; 犬 ||| cat and dog"


@pytest.mark.slow
def test_several_processes_keep_the_order(cli, write):
    numbers = range(8 * 4096 + 1)
    corpus = write("cats.tsv", "".join(f"猫{n}\tcat {n}\n" for n in numbers))
    assert cli("tokenize", corpus, "--threads", 2).lines == [f"猫 {n} ||| cat {n}" for n in numbers]


def test_the_input_is_not_overwritten(cli, write):
    corpus = write("a.tsv", "猫\tcat\n")
    assert "also an input" in cli.error("tokenize", corpus, "--output", corpus)
    assert corpus.read_text() == "猫\tcat\n"


def test_decomposed_kana_gives_the_same_words():
    assert japanese_words("猫か\u3099ハ\u309aンを食へ\u3099る") == [
        "猫",
        "が",
        "パン",
        "を",
        "食べる",
    ]


def test_output_is_utf_8_in_any_locale(cli, inputs, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert cli.apart("tokenize", inputs / "documents.tsv").out.startswith("気 が 向い たら")
