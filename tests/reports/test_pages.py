import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from taiyaku import sample

MARKUP = '"><img src=x onerror=document.title=1></script><b id=injected>'
PROBE = """<script>
const input = document.querySelector("input");
input.value = "自動車";
input.dispatchEvent(new Event("input"));
document.title = JSON.stringify({
  shown: [...input.parentElement.querySelectorAll("table[lang] tbody tr:not([hidden]) th")]
    .map(h => h.innerText),
  injected: document.querySelectorAll("#injected, img[src=x]").length,
  fits: document.documentElement.scrollWidth <= window.innerWidth,
  fetched: performance.getEntriesByType("resource").length,
});
</script>"""


@pytest.fixture
def links(write):
    pairs = [(["猫", MARKUP], ["the", "cat"]), (["長い"] * 80, ["long"] * 80)]
    records = (
        {
            "line": n,
            "source": a,
            "target": b,
            "links": [[0, 0], [0, 1]],
            "probabilities": [0.5, 0.9],
        }
        for n, (a, b) in enumerate(pairs, 1)
    )
    return write("links.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def page(cli, *arguments):
    (path,) = cli("report", *arguments).lines
    return Path(path).read_text()


def test_grids_tell_right_wrong_and_missed_links_apart(cli, links, write):
    text = page(cli, links, "--gold", write("gold", "0-1 1-0\n0p0 0-1\n"))
    assert re.findall(r'<td class="(\w+)"', text) == ["wrong", "right", "missed", "right", "right"]
    assert "<td>0.750<td>0.667<td>0.706" in text


def test_pharaoh_links_need_their_corpus(cli, write):
    path = write("links", "0-1\n\n")
    assert "--corpus" in cli.error("report", path)
    text = page(cli, path, "--corpus", write("corpus.tsv", "猫が寝る。\tThe cat sleeps.\n犬\t\n"))
    assert 'title="猫 – cat 1.00"' in text
    assert "Skipped: empty side" in text


def test_each_link_shows_its_confidence(cli, links):
    assert re.findall(r'<td class="link"[^>]*>(\d*)', page(cli, links)) == ["50", "90"] * 2


def test_a_page_of_several_results_opens_with_its_contents(cli, links, store_dictionary):
    text = page(cli, links, store_dictionary("<b>", {"車": ["自動車"]}))
    contents = re.findall('<li><a href="#(.*?)">(.*?)</a>', text)
    assert [title for _, title in contents] == ["Links: links.jsonl", "Dictionary: &lt;b&gt;"]
    assert all(f'id="{target}"><h2>{title}</h2>' in text for target, title in contents)


def test_a_large_dictionarys_page_opens_on_its_best_entries_and_says_what_it_leaves_out(
    cli, store_dictionary
):
    answers = {f"語{n}": ["物"] for n in range(3100)} | {"寺": ["寺院", "仏閣"]}
    text = page(cli, store_dictionary("dict", answers))
    assert "holds 3,000 of the dictionary's 3,101 phrases" in text
    assert re.search("<tbody>\n<tr><th>(.*?)<td>", text)[1] == "寺"


def test_errors_are_listed_by_kind(cli, write):
    wrong = (
        sample.KNP.read_text()
        .replace('"ガ" target="著者"', '"ガ" target="読者"', 1)
        .replace('<rel type="ニ" target="読者"/>', "", 1)
    )
    text = page(cli, write("predicted.knp", wrong), "--gold", sample.KNP)
    assert re.findall("<summary>(.*)</summary>", text) == [
        "exophora, wrong referent: 1",
        "exophora, missed: 1",
    ]
    assert re.search("気が向いたら<mark>行くよ。</mark>.*<td>ガ<td>著者<td>読者", text)


def test_a_users_page_is_replaced_only_when_named(cli, links, write):
    assert page(cli, links) == page(cli, links)
    mine = write("links.jsonl.html", "mine")
    assert "would be replaced" in cli.error("report", links)
    assert "also an input" in cli.error("report", links, "--output", links)
    assert mine.read_text() == "mine"


def test_in_chromium_markup_is_text_search_works_and_a_narrow_window_holds_the_page(
    cli, links, store_dictionary, cohesion_run, write, tmp_path
):
    dictionary = store_dictionary("dict", {"車": ["自動車", MARKUP], "本": ["書籍" * 60]}, MARKUP)
    cli(
        "analyze",
        cohesion_run / "model",
        write("text.txt", f"{MARKUP}を読む。"),
        "--output",
        tmp_path / "analyses.jsonl",
    )
    text = page(cli, links, dictionary, cohesion_run, tmp_path / "analyses.jsonl")
    assert "<td>zero_f1" in text
    assert MARKUP not in text
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    quiet = (
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    )
    command = [
        chromium,
        "--headless",
        *quiet,
        *["--no-sandbox"] * (os.getuid() == 0),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    probed = write("probed.html", text.replace("</body>", f"{PROBE}</body>"))
    dom = subprocess.check_output(
        [*command, "--window-size=500,800", "--dump-dom", probed.as_uri()], text=True, timeout=120
    )
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert found == {"shown": ["車"], "injected": 0, "fits": True, "fetched": 0}
