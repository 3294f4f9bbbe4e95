import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from taiyaku import sample

ROOT = Path(__file__).parents[1]


def readme_commands(name):
    return re.findall(r"(?m)^python cli\.py (.*?)(?: +#.*)?$", (ROOT / name).read_text())


@pytest.mark.slow
def test_the_readmes_commands_run(
    cli, data, mirror, knp_corpus, tiny_bert, write, tmp_path, monkeypatch
):
    """As printed, but with a tiny encoder, one epoch and a local server for downloads."""
    monkeypatch.chdir(tmp_path)
    Path("configs").symlink_to(ROOT / "configs")
    shutil.copy(sample.PARALLEL, "corpus.tsv")
    for side in ("ja", "en"):
        write(
            f"manual/{side}/introduction.md",
            (data / "documents" / side / "introduction.md").read_text(),
        )
    write("text.txt", "気が向いたら行くよ。\n")
    with tarfile.open(mirror[0] / "kwdlc.tar.gz", "w:gz") as archive:
        archive.add(knp_corpus, "KWDLC-master")
    commands = readme_commands("README.md")
    assert set(readme_commands("README.ja.md")) == set(commands)
    printed = ""
    for words in map(shlex.split, commands):
        tiny = ["--model.encoder", tiny_bert] * (
            words[0] == "fit" and "--model.encoder" not in words
        )
        printed += cli(
            *words,
            *tiny,
            *{"fit": ["--trainer.max_epochs", 1], "download": ["--mirror", mirror[1]]}.get(
                words[0], ()
            ),
        ).out
    assert re.search(r"(?m)^\S+\t0\.\d+\t.*car", printed), "the lookup found nothing"
    assert "\n  行く: " in printed
    assert re.search(r"(?mi)^コンポーネント\tcomponents?\t", Path("terms.tsv").read_text())
    assert "<h2>Dictionary: dict" in Path("report.html").read_text()


PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("taiyaku/shipped/*.md")]


@pytest.mark.parametrize("page", sorted(str(path.relative_to(ROOT)) for path in PAGES))
def test_the_manuals_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
            ]


@pytest.mark.slow
def test_an_installed_copy_has_every_file_and_trains_from_any_folder(tiny_bert, tmp_path):
    source = tmp_path / "source"
    site = tmp_path / "site"
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "runs", "data", "tests")
    shutil.copytree(ROOT, source, symlinks=True, ignore=unwanted)
    files = {
        Path(folder, name).relative_to(source)
        for folder, _, names in os.walk(source / "taiyaku", followlinks=True)
        for name in names
    }
    options = (
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        site,
    )
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    assert {path.relative_to(site) for path in site.glob("taiyaku/**/*") if path.is_file()} == files
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "taiyaku"}
    shutil.rmtree(source)
    fit = (
        "fit",
        "--config",
        "align_finetune",
        "--model.encoder",
        tiny_bert,
        "--trainer.max_epochs",
        "1",
    )
    done = subprocess.run(
        [site / "bin/taiyaku", *fit],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"{site}/taiyaku/sample/parallel.tsv" in done.stderr
    assert (tmp_path / "runs/align_finetune/model/aligner.safetensors").is_file()
