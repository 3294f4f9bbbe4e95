import pytest
from nltk.translate import Alignment, alignment_error_rate


def test_scores_are_pooled_and_averaged_per_sentence(cli, write):
    gold = write("gold", "0-0 1-1 2p2\n0-0\n")
    links = write("links", "0-0 2-2 3-3 4-4\r\n0-0 \r\n\r\n")
    scores = cli("score-links", gold, links, "--json").json
    assert (scores["links"], scores["precision"], scores["recall"]) == (5, 3 / 5, 2 / 3)
    assert scores["f1"] == pytest.approx(12 / 19)
    assert scores["per_sentence"] == pytest.approx({"precision": 0.75, "recall": 0.75, "f1": 0.75})
    sure = {(0, 0), (1, 1), (9, 9)}
    found = {(0, 0), (2, 2), (3, 3), (4, 4), (9, 9)}
    assert scores["aer"] == pytest.approx(
        alignment_error_rate(*map(Alignment, (sure, found, sure | {(2, 2)})))
    )


def test_gold_links_may_count_from_1(cli, data, write):
    gold = data / "en-fr-gold/enfr.gold"
    sure = [
        [link.split("-") for link in line.split() if "-" in link]
        for line in gold.read_text().splitlines()
    ]
    links = write(
        "links",
        "".join(" ".join(f"{int(i) - 1}-{int(j) - 1}" for i, j in line) + "\n" for line in sure),
    )
    assert cli("score-links", gold, links, "--one-based", "--json").json["aer"] == 0
    assert "add --one-based" in cli("score-links", gold, links).err


@pytest.mark.parametrize(
    ("links", "option", "cause"),
    [
        ("0-0\n", "--json", "has 2 lines but"),
        ("0-0\n0:1\n", "--json", "line 2: '0:1' is not a link"),
        ('{"line": 1}\n', "--json", "line 1: not a JSON object"),
        ("0-0\n0-0\n", "--one-based", "does not count from 1"),
    ],
)
def test_files_that_do_not_match_are_refused(cli, write, links, option, cause):
    assert cause in cli.error(
        "score-links", write("gold", "0-0\n1-1\n"), write("links", links), option
    )


def test_a_signature_follows_the_gold_links_and_not_the_predicted_ones(cli, write):
    def signature(gold, links, *options):
        return cli(
            "score-links", write("gold", gold), write("links", links), "--json", *options
        ).json["signature"]

    first = signature("1-1 2p2\n", "0-0\n")
    assert "|pairs:1|sure:1|possible:1|taiyaku:" in first
    assert (
        first == signature("2p2 1-1\n", "1-1\n") != signature("1-1 2p2\n", "0-0\n", "--one-based")
    )
