"""Run both papers' pipelines on the bundled sample with a small encoder, and make a page of the
results.
"""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from itertools import islice
from pathlib import Path

from taiyaku.commands.arguments import Parser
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


def _taiyaku(doing: str | None, *arguments: object, shown: bool = False) -> None:
    """Say what it is `doing`, and run a command. Its log is shown only if it fails."""
    words = [str(argument) for argument in arguments]
    if doing:
        print(f"\n{doing}" if shown else doing, flush=True)
    results = io.StringIO()
    log = io.StringIO()
    try:
        with redirect_stdout(results), redirect_stderr(log):
            run_command(words[0], words[1:])
    except Exception:
        print(f"$ taiyaku {' '.join(words)}\n{log.getvalue()}", end="", file=sys.stderr)
        raise
    print(results.getvalue() * shown, end="", flush=True)


def _show_links(path: Path) -> None:
    for pair in map(json.loads, islice(read_lines(path), 2)):
        source = pair["source"]
        target = pair["target"]
        print(f"\n{' '.join(source)}\n{' '.join(target)}")
        print(
            "   ",
            "  ".join(f"{source[i]}–{target[j]} ({i}-{j})" for i, j in pair["links"]),
            flush=True,
        )


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument(
        "--output", type=Path, default=Path("runs/demo"), help="its folder (default: runs/demo)"
    )
    parser.add_argument(
        "--encoder",
        default=_ENCODER,
        help="the encoder to start from (default: multilingual MiniLM)",
    )
    given = parser.parse_args(arguments)
    OwnedFolder(
        given.output, "a demo", recognised=lambda path: path.with_name(_MARK).exists()
    ).check()
    names = (
        "encoder",
        "analyser",
        "text.txt",
        "analyses.jsonl",
        "links.jsonl",
        "dictionary",
        "report.html",
    )
    encoder, analyser, text, analyses, links, dictionary, page = (
        given.output / name for name in names
    )
    given.output.mkdir(parents=True, exist_ok=True)
    (given.output / _MARK).touch()
    text.write_text(_TEXT, encoding="utf-8")
    start = ("--model.encoder", given.encoder)
    trained = ("--model.encoder", encoder / "model")
    _taiyaku(
        "Training an encoder on the sample's parallel text.",
        "fit",
        "--config",
        "tlm_pr",
        *_BRIEFLY,
        *start,
        "--output",
        encoder,
    )
    schedule = ("--trainer.max_epochs", 30, "--trainer.check_val_every_n_epoch", 10)
    _taiyaku(
        "Training an analyser on that encoder.",
        "fit",
        "--config",
        "cohesion",
        *_BRIEFLY,
        *trained,
        *schedule,
        "--output",
        analyser,
    )
    _taiyaku("Its analysis of a new text:", "analyze", analyser / "model", text, shown=True)
    _taiyaku(None, "analyze", analyser / "model", text, "--output", analyses)
    _taiyaku(
        "\nAligning the sample's words.",
        "predict",
        "--config",
        "align_fast",
        "--output",
        links,
    )
    _show_links(links)
    _taiyaku(
        "\nBuilding a paraphrase dictionary from the links.",
        "paraphrase",
        "build",
        SAMPLE,
        "--neural-links",
        links,
        "--output",
        dictionary,
    )
    _taiyaku("Paraphrases of 車:", "paraphrase", "lookup", dictionary, "車", "--top", 3, shown=True)
    _taiyaku(
        None,
        "report",
        analyses,
        links,
        dictionary,
        encoder,
        analyser,
        "--limit",
        6,
        "--output",
        page,
    )
    print(
        "\nThe sample is model-written and tiny, so what learnt from it is not accurate. This page has it all:"
    )
    print(page.resolve())
