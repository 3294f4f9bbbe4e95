"""The `demo` command, which runs the other commands one after another."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from itertools import islice
from pathlib import Path

from taiyaku.api.options import File, path_of
from taiyaku.commands.main import run_command
from taiyaku.corpora.text import read_lines
from taiyaku.sample import SAMPLE
from taiyaku.storage.owned import OwnedFolder

_TEXT = "気が向いたら行くよ。駅に着いたら電話する。\n\n私は本を借りた。昨日読んだ。\n"
# It is half the work of the laptop overlay's encoder.
_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BRIEFLY = (
    "--config=laptop",
    "--optimizer.learning_rate=2e-4",
    "--trainer.enable_checkpointing=false",
    "--overwrite",
)
_MARK = ".demo"


def _taiyaku(*arguments: object) -> str:
    """What a command prints. Its log is shown only if it fails."""
    sys.stdout.flush()
    words = list(map(str, arguments))
    log = io.StringIO()
    try:
        with redirect_stdout(io.StringIO()) as results, redirect_stderr(log):
            run_command(words[0], words[1:])
    except Exception:
        print(f"$ taiyaku {' '.join(words)}\n{log.getvalue()}", end="", file=sys.stderr)
        raise
    return results.getvalue()


def _fit(config: str, start: object, output: Path, *options: str) -> Path:
    encoder = f"--model.encoder={start}"
    _taiyaku("fit", "--config", config, *_BRIEFLY, encoder, *options, "--output", output)
    return output / "model"


def _show_links(path: Path) -> None:
    for pair in map(json.loads, islice(read_lines(path), 2)):
        source = pair["source"]
        target = pair["target"]
        links = (f"{source[i]}–{target[j]} ({i}-{j})" for i, j in pair["links"])
        print(f"\n{' '.join(source)}\n{' '.join(target)}\n    {'  '.join(links)}")


def demo(output: File = "runs/demo", *, encoder: File = _ENCODER) -> None:
    """Run both papers' pipelines on the bundled sample with a small encoder, and make a page.

    Args:
        output: Its folder.
        encoder: The encoder to start from.
    """
    folder = path_of(output)
    OwnedFolder(folder, "a demo", recognised=lambda _: (folder / _MARK).exists()).check()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()

    print("Training an encoder on the sample's parallel text.")
    trained = _fit("tlm_pr", encoder, folder / "encoder")

    print("Training an analyser on that encoder.")
    schedule = "--trainer.max_epochs=30", "--trainer.check_val_every_n_epoch=10"
    analyser = _fit("cohesion", trained, folder / "analyser", *schedule)

    print("\nIts analysis of a new text:")
    text = folder / "text.txt"
    text.write_text(_TEXT, encoding="utf-8")
    print(_taiyaku("analyze", analyser, text))
    analyses = folder / "analyses.jsonl"
    _taiyaku("analyze", analyser, text, "--output", analyses)

    print("Aligning the sample's words.")
    links = folder / "links.jsonl"
    _taiyaku("predict", "--config=align_fast", "--output", links)
    _show_links(links)

    print("\nBuilding a paraphrase dictionary from the links.")
    dictionary = folder / "dictionary"
    _taiyaku("paraphrase", "build", SAMPLE, "--neural-links", links, "--output", dictionary)
    print("\nParaphrases of 車:")
    print(_taiyaku("paraphrase", "lookup", dictionary, "車", "--top=3"))

    page = folder / "report.html"
    results = analyses, links, dictionary, trained.parent, analyser.parent
    _taiyaku("report", *results, "--limit=6", "--output", page)
    print(
        "The sample is model-written and tiny, so what learnt from it is not accurate. This page "
        f"has it all:\n{page.resolve()}"
    )
