"""Whole commands that align raw pairs, beside simalign on the same device.

The peer's rate is that of a loaded model on KFTT's tokenised test set. Ours include starting and
tokenising. If awesome-align is installed, its command is timed on that test set too.
"""

import lzma
import re
import shutil
import sys
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import BertForMaskedLM

from benchmarks.alignment.neural_speed import Links, peer, timed_on_kftt
from benchmarks.measure import DATA, MBERT, SCRATCH, Row, report, run
from taiyaku.corpora.parallel.links import read_links
from taiyaku.encoders.hardware import choose_device

COMMANDS = {
    "align_fast": "predict --config align_fast --data.corpus",
    "align": "predict --config align --data.corpus",
    "project": "project --from en",
    "filter": "filter",
    "glossary": "glossary",
    "build": "paraphrase build",
}


def awesome_align(pairs: list) -> list[Links]:
    """Its command, with mBERT as it comes. Tuned weights have the same size, and so its speed."""
    model = SCRATCH / "mbert"
    if not model.exists():
        mbert = BertForMaskedLM.from_pretrained(MBERT)
        mbert.config.save_pretrained(model)
        torch.save(mbert.state_dict(), model / "pytorch_model.bin")
        shutil.copy(hf_hub_download(MBERT, "vocab.txt"), model)
        (model / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    text = SCRATCH / "pairs.txt"
    text.write_text("".join(f"{' '.join(ja)} ||| {' '.join(en)}\n" for ja, en in pairs), "utf-8")
    links = SCRATCH / "links.txt"
    run("awesome-align", "--model_name_or_path", model, "--data_file", text, "--output_file", links)
    return [sentence.sure for sentence in read_links(links)]


def write_pairs(count: int, tagged: bool) -> Path:
    """Every seventh row of kyoto-wikipedia, round and round. A tag goes on a last long word."""
    with lzma.open(DATA / "kyoto-wikipedia.tsv.xz") as file:
        rows = b"".join(islice(cycle(file), 0, 7 * count, 7))
    path = SCRATCH / "pairs.tsv"
    path.write_bytes(re.sub(rb"(\t.* )([a-z]{5,})", rb"\1<b>\2</b>", rows) if tagged else rows)
    return path


def main(
    commands: list[str] | None = None, pairs: int = 10_000, beside: Path | None = None
) -> Iterator[Row]:
    """`beside` is a checkout of another version to time too. Three pairs give the time to start."""
    peer_rate, _ = timed_on_kftt(peer(choose_device()))
    yield {"Peer": "simalign", "Pairs a second": peer_rate}
    if shutil.which("awesome-align"):
        yield {"Peer": "awesome-align", "Pairs a second": timed_on_kftt(awesome_align)[0]}
    checkouts = filter(None, (Path(__file__).parents[2], beside))
    for name, count, checkout in product(commands or COMMANDS, (3, pairs), checkouts):
        corpus = write_pairs(count, tagged=name == "project")
        command = sys.executable, checkout / "cli.py", *COMMANDS[name].split(), corpus
        cost = run(*command, "--output", SCRATCH / f"{name}-{count}-{checkout.name}")
        row: Row = {"Command": name, "Checkout": checkout.name, "Pairs": count, **vars(cost)}
        yield row | {"Ratio": count / cost.seconds / peer_rate}


if __name__ == "__main__":
    report(main)
