"""Neural alignment of a whole corpus on one device, without a Trainer."""

from pathlib import Path

from taiyaku.alignment.corpus_block import AlignedBlock
from taiyaku.alignment.settings import AlignerSettings
from taiyaku.alignment.stream import BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.encoders.hardware import choose_device
from taiyaku.storage.parts import BlockWriter, Parts, folder_for


def align_in_parts(corpus: ParallelCorpus, settings: AlignerSettings, work: Path, key: str, output: Path) -> None:
    """Write the JSON Lines that `predict` would, going on from the parts in `work` that have this `key`."""
    device = choose_device(settings.device)
    size = default_buffer_size(device.type)
    parts = Parts(folder_for(work, f"{key}-{device.type}-{size}"))
    aligner = settings.load()
    stream = BlockStream(corpus, settings.block_maker(), size, finished=parts.finished())
    with BlockWriter(parts, "jsonl", corpus.size, size, "pairs") as writer:
        for block in stream.loader(default_workers(device.type), device):
            writer.add(AlignedBlock.of(block, aligner.links(block.subwords)))
    writer.join(output)
