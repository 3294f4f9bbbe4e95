"""Train a small encoder briefly on the bundled sample, then align the sample with it."""

import json
import subprocess
import sys
from pathlib import Path

from taiyaku.commands.arguments import Parser
from taiyaku.corpora.text import read_lines

_PAIRS_SHOWN = 6


def _taiyaku(*arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    print(f"\n$ taiyaku {' '.join(words)}", file=sys.stderr)
    if code := subprocess.run([sys.executable, "-m", "taiyaku", *words], check=False).returncode:
        sys.exit(code)


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/demo"), help="its folder (default: runs/demo)")
    parser.add_argument("--encoder", help="the encoder to start from (default: the laptop overlay's)")
    given = parser.parse_args(arguments)
    training, links = given.output / "demo-encoder", given.output / "demo-links.jsonl"
    encoder = ["--model.encoder", given.encoder] if given.encoder else []
    _taiyaku("fit", "--config", "tlm_pr", "--config", "laptop", *encoder, "--output", training, "--overwrite")
    _taiyaku("predict", "--config", "align", "--model.encoder", training / "model", "--output", links)
    for line in list(read_lines(links))[:_PAIRS_SHOWN]:
        pair = json.loads(line)
        source, target = pair["source"], pair["target"]
        print(f"\n{' '.join(source)}\n{' '.join(target)}")
        print("   ", "  ".join(f"{source[i]}–{target[j]} ({i}-{j})" for i, j in pair["links"]))
    print(f"\nAll links are in {links}. The sample is model-written, and this briefly trained model is not accurate.")
