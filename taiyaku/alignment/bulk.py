"""Neural alignment of a whole corpus on one device, without a Trainer."""

from pathlib import Path
from typing import cast

import torch
from torch.utils.data import DataLoader

from taiyaku.alignment.extraction import Method
from taiyaku.alignment.neural import NeuralAligner, choose_layer, load_encoder
from taiyaku.alignment.stream import AlignedBlock, BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel import ParallelCorpus
from taiyaku.encoders.encoder import max_length
from taiyaku.encoders.loading import load_config, load_tokenizer
from taiyaku.encoders.precision import fastest_dtype
from taiyaku.encoders.subwords import Subwords
from taiyaku.progress import progress
from taiyaku.storage.atomic import text_output
from taiyaku.storage.parts import Parts


def align_in_parts(corpus: ParallelCorpus, encoder: str, method: str, work: Path, key: str, output: Path) -> None:
    """Write the Pharaoh file that `predict` would, going on from the parts in `work` that have this `key`."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    size = default_buffer_size(device.type)
    parts = Parts.start(work, f"{key}-{device.type}")
    frozen = load_encoder(encoder, choose_layer(encoder, None), device, fastest_dtype(device.type))
    aligner = NeuralAligner(frozen, cast(Method, method))
    subwords, limit = Subwords(load_tokenizer(encoder)), max_length(load_config(encoder))
    stream = BlockStream(corpus, subwords, limit, size, finished=parts.finished())
    with progress("Aligning", "pairs", total=corpus.size, initial=min(size * len(stream.finished), corpus.size)) as bar:
        for block in DataLoader(stream, batch_size=None, num_workers=default_workers(device.type)):
            aligned = AlignedBlock(block, aligner(block.subwords))
            parts.write(aligned.index, aligned.render("pharaoh"), aligned.skipped)
            bar.update(aligned.size)
    with text_output(output) as file:
        for index in range(-(-corpus.size // size)):
            parts.copy(index, file)
