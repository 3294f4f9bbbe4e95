"""Neural alignment of a whole corpus on one device, without a Trainer."""

from pathlib import Path

from taiyaku.alignment.settings import AlignerSettings
from taiyaku.alignment.stream import AlignedBlock, BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.encoders.precision import best_device, fastest_dtype
from taiyaku.progress import progress
from taiyaku.storage.atomic import text_output
from taiyaku.storage.parts import Parts, folder_for


def align_in_parts(corpus: ParallelCorpus, settings: AlignerSettings, work: Path, key: str, output: Path) -> None:
    """Write the JSON Lines that `predict` would, going on from the parts in `work` that have this `key`."""
    device = best_device()
    size = default_buffer_size(device.type)
    parts = Parts(folder_for(work, f"{key}-{device.type}-{size}"))
    aligner = settings.load(device, fastest_dtype(device.type))
    stream = BlockStream(corpus, settings.block_maker(), size, finished=parts.finished())
    with progress("Aligning", "pairs", total=corpus.size, initial=min(size * len(stream.finished), corpus.size)) as bar:
        for block in stream.loader(default_workers(device.type)):
            aligned = AlignedBlock(block, aligner(block.subwords))
            parts.write(aligned.index, aligned.render("jsonl"), aligned.skipped)
            bar.update(aligned.size)
    with text_output(output) as file:
        for index in range(-(-corpus.size // size)):
            parts.copy(index, file)
