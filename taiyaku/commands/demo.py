"""Run both papers' pipelines on the bundled sample with a small encoder, and make a page of the results."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

from taiyaku.commands.arguments import Parser
from taiyaku.corpora.text import read_lines
from taiyaku.sample import SAMPLE
from taiyaku.storage.manifest import check_folder_output

_TEXT = "気が向いたら行くよ。駅に着いたら電話する。\n\n私は本を借りた。昨日読んだ。\n"
# It is half the work of the laptop overlay's encoder.
_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BRIEFLY = ("--config=laptop", "--optimizer.learning_rate=2e-4", "--trainer.enable_checkpointing=false", "--overwrite")
_MARK = ".demo"


def _taiyaku(*arguments: object, shown: bool = False) -> None:
    words = [str(argument) for argument in arguments]
    print(f"\n$ taiyaku {' '.join(words)}", file=sys.stderr)
    done = subprocess.run(
        [sys.executable, "-m", "taiyaku", *words], stdout=subprocess.PIPE, encoding="utf-8", check=False
    )
    if done.returncode:
        sys.exit(done.returncode)
    print(done.stdout * shown, end="", flush=True)


def _show_links(path: Path) -> None:
    for pair in map(json.loads, islice(read_lines(path), 4)):
        source, target = pair["source"], pair["target"]
        print(f"\n{' '.join(source)}\n{' '.join(target)}")
        print("   ", "  ".join(f"{source[i]}–{target[j]} ({i}-{j})" for i, j in pair["links"]), flush=True)


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/demo"), help="its folder (default: runs/demo)")
    parser.add_argument("--encoder", default=_ENCODER, help="the encoder to start from (default: multilingual MiniLM)")
    given = parser.parse_args(arguments)
    check_folder_output(given.output, "demo", _MARK)
    names = ("encoder", "analyser", "text.txt", "analyses.jsonl", "links.jsonl", "dictionary", "report.html")
    encoder, analyser, text, analyses, links, dictionary, page = (given.output / name for name in names)
    given.output.mkdir(parents=True, exist_ok=True)
    (given.output / _MARK).touch()
    text.write_text(_TEXT, encoding="utf-8")
    start, trained = ("--model.encoder", given.encoder), ("--model.encoder", encoder / "model")
    _taiyaku("fit", "--config", "tlm_pr", *_BRIEFLY, *start, "--output", encoder)
    schedule = ("--trainer.max_epochs", 30, "--trainer.check_val_every_n_epoch", 10)
    _taiyaku("fit", "--config", "cohesion", *_BRIEFLY, *trained, *schedule, "--output", analyser)
    _taiyaku("analyze", analyser / "model", text, shown=True)
    _taiyaku("analyze", analyser / "model", text, "--output", analyses)
    _taiyaku("predict", "--config", "align", *trained, "--output", links)
    _show_links(links)
    _taiyaku("paraphrase", "build", SAMPLE, "--neural-links", links, "--output", dictionary)
    _taiyaku("paraphrase", "lookup", dictionary, "車", "--top", 3, shown=True)
    _taiyaku("report", analyses, links, dictionary, encoder, analyser, "--limit", 6, "--output", page)
    print("\nThe sample is model-written and tiny, so these models are not accurate. The results are on this page:")
    print(page.resolve())
