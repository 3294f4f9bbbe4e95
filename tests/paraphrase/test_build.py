import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from taiyaku import ParaphraseDictionary
from taiyaku.corpora.parallel.indexed import LINK_BITS, Ragged
from taiyaku.phrases.extraction import consistent_spans
from taiyaku.phrases.filters import JAPANESE, SYMBOL, word_class

CORPUS = (
    "不気味 な ||| Eerie\n奇妙 な ||| eerie\n奇妙 な ||| strange\n\n変 ||| strange\n変 ! ||| it's\n"
)
LINKS = "0-0 1-0\n0-0 1-0\n0-0 1-0\n\n0-0\n0-0 1-0\n"


@pytest.fixture
def build(write, tmp_path):
    files = (write("corpus.txt", CORPUS), "--statistical-links", write("links", LINKS))
    return (
        "paraphrase",
        "build",
        *files,
        "--recipe",
        "statistical",
        "--no-word2phrase",
        "--output",
        tmp_path / "it's [a]",
    )


@pytest.fixture(scope="module")
def real(quiet_cli, kyoto, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    (folder / "raw.tsv").write_text("".join(kyoto[:1500]))
    quiet_cli(
        "tokenize", folder / "raw.tsv", "--tokenizer", "plain", "--output", folder / "words.txt"
    )
    quiet_cli(
        "paraphrase",
        "build",
        folder / "raw.tsv",
        "--recipe",
        "statistical",
        "--output",
        folder / "dict",
    )
    return folder


def rebuilt(result):
    return re.findall(r"(?m)^\[(.*)\]$", result.err)


@pytest.mark.slow
def test_a_phrase_is_looked_up_as_people_type_it(cli, build):
    cli(*build)
    assert cli("paraphrase", "lookup", build[-1], "奇妙な", "--json").json == [
        {
            "paraphrase": "不気味な",
            "score": 0.25,
            "pivots": ["eerie"],
            "variant": False,
            "sense": "eerie",
        },
        {
            "paraphrase": "変",
            "score": 0.25,
            "pivots": ["strange"],
            "variant": False,
            "sense": "strange",
        },
    ]
    dictionary = ParaphraseDictionary.open(build[-1])
    assert [(hit.paraphrase, hit.score) for hit in dictionary.lookup(" 不気味\u3000な", top=1)] == [
        ("奇妙な", 0.5)
    ]
    assert [dictionary.lookup(text) for text in ("", "!", "奇妙", "' OR 1=1 --", "𠮷")] == [[]] * 5
    unknown = cli("paraphrase", "lookup", build[-1], "奇妙")
    assert (unknown.out, unknown.err) == ("", f"{build[-1]} has no paraphrase of 奇妙.\n")


def test_the_paper_recipe_multiplies_on_the_pairs_that_both_found(cli, build, write):
    neural = write("neural", LINKS.replace("\n0-0\n", "\n\n"))
    cli(*build, "--recipe", "paper", "--neural-links", neural)
    hits = ParaphraseDictionary.open(build[-1]).lookup("奇妙な")
    assert [(hit.paraphrase, hit.score) for hit in hits] == [("不気味な", 0.25 * 0.25)]


def test_only_stages_whose_inputs_changed_run_again(cli, build, tmp_path):
    later = ["pairs-statistical", "table-statistical", "paraphrases"]
    assert rebuilt(cli(*build)) == ["sentences", "links-statistical", *later]
    assert rebuilt(cli(*build, "--memory", "1GB", "--threads", 1)) == []
    assert rebuilt(cli(*build, "--top", 1)) == ["paraphrases"]
    next(build[-1].glob("stages/table-statistical/rows/*")).write_bytes(b"cut")
    assert rebuilt(cli(*build, "--top", 1)) == ["table-statistical"]
    (tmp_path / "links").write_text("\n" * 6)
    assert rebuilt(cli(*build)) == ["links-statistical", *later]
    assert ParaphraseDictionary.open(build[-1]).lookup("変") == []


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        (LINKS + "0-0\n", "has 7 lines but .* has 6"),
        ("0-0\n", "has 1 lines but"),
        ("0-1" + LINKS[3:], "line 1: the link 0-1"),
    ],
)
def test_links_that_do_not_match_the_corpus_are_refused(cli, build, write, links, cause):
    write("links", links)
    assert re.search(cause, cli.error(*build))
    assert not list(build[-1].glob("stages/pairs-*"))


def test_a_damaged_or_later_dictionary_gets_a_message(cli, build):
    cli(*build)
    (build[-1] / "entries.parquet").write_bytes(b"PAR1")
    assert "is damaged" in cli.error("paraphrase", "lookup", build[-1], "変")
    (build[-1] / "taiyaku.json").write_text('{"kind": "dictionary", "format_version": 99}')
    assert "Upgrade" in cli.error("paraphrase", "lookup", build[-1], "変")


def test_frequencies_on_real_text_are_taken_before_word2phrase_removes_pairs(real):
    stages = real / "dict/stages"
    counts = Counter()
    links = pq.read_table(stages / "links-statistical/links.parquet")["links"].to_pylist()
    for line, packed in zip((real / "words.txt").read_text().split("\n"), links, strict=False):
        ja, en = (side.split(" ") for side in line.split(" ||| "))
        classes = list(map(word_class, ja))
        sides = (Ragged.of([range(len(side))]) for side in (ja, en))
        i, j = np.divmod(np.array(packed, np.int64), 2**LINK_BITS)
        for a, b, c, d in consistent_spans(*sides, i, j, 7).tolist():
            if SYMBOL not in classes[a:b] and JAPANESE in classes[a:b]:
                counts[tuple(ja[a:b]), tuple(word.lower() for word in en[c:d])] += 1
    kept = []
    for side in ("ja", "en"):
        words = pq.read_table(stages / f"sentences/{side}_words.parquet")["word"].to_pylist()
        phrases = pq.read_table(stages / f"phrases/{side}.parquet")["words"].to_pylist()
        kept.append(
            {(word,) for word in words} | {tuple(words[n] for n in phrase) for phrase in phrases}
        )
    pairs = Counter()
    by_ja = Counter()
    by_en = Counter()
    for (ja, en), count in counts.items():
        by_ja["".join(ja)] += count * (ja in kept[0])
        by_en[" ".join(en)] += count
        pairs["".join(ja), " ".join(en)] += count * (ja in kept[0] and en in kept[1])
    expected = {(ja, en, n, n / by_ja[ja], n / by_en[en]) for (ja, en), n in pairs.items() if n}
    assert 3000 < len(expected) < len(counts) / 4
    assert {
        tuple(row.values()) for row in pq.read_table(stages / "table-statistical/rows").to_pylist()
    } == expected


def test_every_entry_is_found_without_the_stages_and_without_torch(real, tmp_path):
    for name in ("taiyaku.json", "entries.parquet"):
        shutil.copy(real / "dict" / name, tmp_path)
    entries = pq.read_table(tmp_path / "entries.parquet").to_pylist()
    dictionary = ParaphraseDictionary.open(tmp_path)
    phrases = sorted({entry["phrase"] for entry in entries})
    assert len(phrases) > 1000
    found = [
        (phrase, hit.paraphrase) for phrase in phrases for hit in dictionary.lookup(phrase, 20)
    ]
    assert found == [(entry["phrase"], entry["paraphrase"]) for entry in entries]
    manifest = json.loads((tmp_path / "taiyaku.json").read_text())
    assert (manifest["format_version"], manifest["settings"]["statistical"]["model"]) == (1, "hmm")
    lookup = f"taiyaku.ParaphraseDictionary.open({str(tmp_path)!r}).lookup('寺')"
    code = f"import sys, taiyaku; {lookup}; print('torch' in sys.modules)"
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
        == "False\n"
    )


@pytest.mark.parametrize(("options", "model"), [((), "hmm"), (("--recipe", "paper"), "ibm2")])
def test_a_recipe_runs_both_aligners_and_takes_predicts_links_alike(
    cli, tiny_bert, tmp_path, options, model
):
    build = ("paraphrase", "build", "taiyaku:sample", *options, "--output")
    cli(*build, tmp_path / "a", "--encoder", tiny_bert)
    cli(
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--output",
        tmp_path / "links.jsonl",
    )
    cli(*build, tmp_path / "b", "--neural-links", tmp_path / "links.jsonl")
    trained, given = (pq.read_table(tmp_path / name / "entries.parquet") for name in "ab")
    assert len(trained) > 20
    assert trained == given
    assert ParaphraseDictionary.open(tmp_path / "a").settings["statistical"]["model"] == model


def test_links_decide_the_tokeniser_and_the_papers_recipes_otherwise_keep_theirs(
    cli, write, tmp_path
):
    corpus = write("a.tsv", "1,500円の本\tbook\n書物\tbook\n")

    def words(*options):
        cli(
            "paraphrase",
            "build",
            corpus,
            "--recipe",
            "statistical",
            *options,
            "--output",
            tmp_path / "dict",
        )
        return pq.read_table(tmp_path / "dict/stages/sentences/ja_words.parquet")[
            "word"
        ].to_pylist()

    def listed(*source):
        records = (
            {"source": side, "target": ["book"], "links": [[len(side) - 1, 0]]}
            for side in (source, ["書物"])
        )
        return "--statistical-links", write(
            "links.jsonl", "".join(f"{json.dumps(record)}\n" for record in records)
        )

    assert "500" in words()
    assert "1,500" in words("--tokenizer", "protected")
    assert "1,500" in words(*listed("1,500", "円", "の", "本"))
    assert "500" in words(*listed("1", ",", "500", "円", "の", "本"))
    assert "500" in words("--statistical-links", write("links", "5-0\n0-0\n"))
    other = (*listed("1,500円", "の", "本"), "--output", tmp_path / "dict")
    assert "line 1: its words are not" in cli.error(
        "paraphrase", "build", corpus, "--recipe", "statistical", *other
    )
