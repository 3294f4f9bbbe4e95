"""Word alignment from a multilingual encoder's subword vectors."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.alignment.block_links import WORD_BITS, BlockLinks, Links
from taiyaku.alignment.neural.batching import (
    SubwordBlock,
    fixed_shape_batches,
    pair_batches,
    token_batches,
)
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD, LinkDecoder, link_probabilities
from taiyaku.alignment.neural.extraction import METHODS, LinkMethod, Method, confidence
from taiyaku.alignment.neural.sides import PaddedSide, Sides
from taiyaku.encoders.batch import to_device
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.hardware import without_autocast
from taiyaku.encoders.threads import side_by_side
from taiyaku.jobs.memory import Budget

Result = TypeVar("Result")
# With vectors of at most this width, twice as many tokens stay in a CPU's cache.
_NARROW = 384
# The vectors of so many batches are held at once. A block of long paragraphs goes in shares.
_MOST_BATCHES = 128


class Group(NamedTuple):
    """B of a block's pairs, once they are encoded.

    Attributes:
        rows: `[B]` their places in the `block`.
        width: What the GPU path pads their words to.
        top: How many of a vector's numbers, at its end, are from the encoder's last layer.
        sides: Their words if the decoder has read them, or else their subwords.
        probabilities: `[B, S, T]` the decoder's.
    """

    block: SubwordBlock
    rows: np.ndarray
    width: int | None
    top: int
    sides: Sides
    probabilities: Tensor | None = None

    def cosines(self, *sides: PaddedSide) -> Tensor:
        """`[B, S, T]` at the last layer, in float32: in half precision, too many tie for best."""
        source, target = (F.normalize(side.vectors[:, :, -self.top :], dim=2) for side in sides)
        return source @ target.mT

    def decoded(self) -> tuple[Sides, Tensor]:
        """The words, and their links' probabilities: the decoder's, or else `confidence`."""
        if self.probabilities is not None:
            return self.sides, self.probabilities
        words = self.sides.by_word(self.width)
        return words, confidence(self.cosines(*words), words.real())


class Choices(NamedTuple):
    """What was chosen for B pairs, still padded and on the device.

    Attributes:
        masks: One or more `[B, S, T]`. Two words are linked when each mask has a cell of theirs.
        probabilities: `[B, S, T]`.
        source_words: `[B, S]` the word of each row.
        target_words: `[B, T]` the word of each column.
        pairs: `[B]` each pair's index in its block.
        swapped: `[B]` the pairs whose rows are the second side's words.
    """

    masks: Sequence[Tensor]
    probabilities: Tensor
    source_words: Tensor
    target_words: Tensor
    pairs: Tensor
    swapped: Tensor

    def links(self) -> tuple[Tensor, Tensor]:
        """The links' keys and probabilities. A GPU must be waited for, to know their number."""
        (keys, probabilities), *others = map(self._cells, self.masks)
        for other_keys, _ in others:
            kept = torch.isin(keys, other_keys)
            keys = keys[kept]
            probabilities = probabilities[kept]
        return keys, probabilities

    def _cells(self, mask: Tensor) -> tuple[Tensor, Tensor]:
        b, s, t = mask.nonzero(as_tuple=True)
        i = self.source_words[b, s]
        j = self.target_words[b, t]
        words = torch.where(self.swapped[b], j << WORD_BITS | i, i << WORD_BITS | j)
        return self.pairs[b] << 2 * WORD_BITS | words, self.probabilities[b, s, t]


class NeuralAligner:
    """Encodes each sentence once. The `decoder` links the `learned` pairs, and `method` the others.

    Without a `threshold`, the decoder has its default and `method` keeps every link that it finds.
    `load_plain` gives another encoder for the other pairs, and is called when the first one comes.
    """

    def __init__(
        self,
        encoder: FrozenEncoder,
        method: Method | LinkMethod,
        batch_tokens: int | None = None,
        decoder: LinkDecoder | None = None,
        threshold: float | None = None,
        load_plain: Callable[[], FrozenEncoder] | None = None,
    ) -> None:
        self.encoder = encoder
        self.device = encoder.device
        self.threshold = threshold
        self._plain = cache(load_plain or (lambda: encoder))
        self.choose = METHODS[method] if isinstance(method, str) else method.choose
        self.decoder = decoder and decoder.to(self.device).eval()
        # A CPU is fastest while a batch stays in its cache; a GPU needs far more to be kept busy.
        in_cache = 512 if encoder.config.hidden_size > _NARROW else 1024
        usual = in_cache if self.device.type == "cpu" else 65_536
        self.budget = Budget(batch_tokens or usual, "tokens")

    def __call__(self, block: SubwordBlock) -> list[Links]:
        """The links of each of the block's pairs."""
        return self.links(block).by_pair()

    def links(self, block: SubwordBlock, watch: Callable | None = None) -> BlockLinks:
        """`watch` sees each `Group` of pairs on its way."""
        if not block.parts:
            return BlockLinks(block.size, np.zeros(0, np.int64), np.zeros(0))
        return self.budget.within(lambda: _collected(block.size, self.choices(block, watch)))

    def choices(self, block: SubwordBlock, watch: Callable | None = None) -> list[Choices]:
        """All of a block's arithmetic. The GPU path queues it without waiting for any of it."""

        def choose(group: Group) -> Choices:
            if watch:
                watch(group)
            masks, probabilities = self._chosen(group)
            source, target = group.sides
            pairs = to_device(group.block.pairs[group.rows], self.device)
            swapped = to_device(group.block.swapped[group.rows], self.device)
            return Choices(masks, probabilities, source.words, target.words, pairs, swapped)

        return self.each_group(choose, block)

    def _chosen(self, group: Group) -> tuple[list[Tensor], Tensor]:
        """The masks of the chosen cells, and all cells' probabilities."""
        real = group.sides.real()
        if (probabilities := group.probabilities) is not None:
            return [(probabilities >= (self.threshold or DEFAULT_THRESHOLD)) & real], probabilities
        cosine = group.cosines(*group.sides)
        masks = [mask & real for mask in self.choose(cosine, real)]
        probabilities = confidence(cosine, real)
        if self.threshold:
            masks[0] = masks[0] & (probabilities >= self.threshold)
        return masks, probabilities

    def each_group(self, work: Callable[[Group], Result], block: SubwordBlock) -> list[Result]:
        """Encodes the block, and does `work` on its pairs, a few at a time.

        Each halving of the budget also halves the share of the block whose vectors are on the
        device at a time.
        """
        results = []
        for part in block.parts:
            encoder = self.encoder if part.learned else self._plain()
            needed = math.ceil(len(part.words) / self.budget.size / _MOST_BATCHES)
            count = min(max(needed, 2**self.budget.halvings), len(part.pairs))
            for number in range(count):
                share = part.share(number, count) if count > 1 else part
                with torch.inference_mode(), without_autocast(self.device):
                    results += self._groups(work, encoder, share.to(self.device))
        return results

    def _groups(self, work: Callable, encoder: FrozenEncoder, block: SubwordBlock) -> list:
        vectors = self._vectors(encoder, block)
        decoder = self.decoder if block.learned else None

        def work_on(rows: np.ndarray, width: int | None = None) -> Any:
            top = encoder.config.hidden_size
            if not decoder:
                return work(Group(block, rows, width, top, block.sides(vectors, rows)))
            if decoder.shape.whole_words:
                words = block.sides(vectors, rows, width)
            else:
                words = block.sides(vectors, rows).by_word(width)
            probabilities = link_probabilities(decoder(words, encoder.gpu_path))
            return work(Group(block, rows, width, top, words, probabilities))

        if not encoder.gpu_path:
            return side_by_side(work_on, pair_batches(block.lengths, self.budget.size), self.device)
        # A pair of very long words counts by its subwords, or a whole batch would be as wide.
        sizes = np.maximum(block.word_counts, block.lengths // 2)
        return list(starmap(work_on, fixed_shape_batches(sizes, self.budget.size, block.learned)))

    def _vectors(self, encoder: FrozenEncoder, block: SubwordBlock) -> Tensor:
        """`[T, D]`."""
        batches = token_batches(block.tokens, self.budget.size, encoder.gpu_path)
        width = encoder.config.hidden_size * len(encoder.layers)
        vectors = torch.empty(len(block.words), width, dtype=encoder.dtype, device=self.device)
        parts = vectors.split([len(batch.ids) for batch in batches])

        def encode(number: int) -> None:
            parts[number].copy_(encoder(batches[number]))

        # The longest sentences go first, so that a CPU's threads end together.
        numbers = range(len(batches))[::-1]
        if encoder.gpu_path:
            list(map(encode, numbers))
        else:
            side_by_side(encode, numbers, self.device)
        return vectors


@torch.inference_mode()
def _collected(size: int, choices: list[Choices]) -> BlockLinks:
    """Each link once, with the highest probability of its cells."""
    keys, probabilities = map(torch.cat, zip(*map(Choices.links, choices), strict=True))
    keys, places = keys.unique(return_inverse=True)
    best = probabilities.new_zeros(len(keys)).scatter_reduce_(0, places, probabilities, "amax")
    return BlockLinks(size, keys.cpu().numpy(), best.cpu().numpy())
