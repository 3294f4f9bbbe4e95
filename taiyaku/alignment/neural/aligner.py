"""Word alignment from a multilingual encoder's subword vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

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
from taiyaku.alignment.neural.sides import PaddedSide, Sides, real_cells
from taiyaku.encoders.batch import to_device
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.hardware import without_autocast
from taiyaku.encoders.threads import side_by_side
from taiyaku.jobs.memory import Budget

Result = TypeVar("Result")


class Group:
    """Some `rows` of a block's pairs, with their tokens' `vectors`. The GPU path pads their words
    to a `width`.

    The last `top` of a vector's numbers are from the encoder's last layer. Only learned pairs have
    a `decoder`.
    """

    def __init__(
        self,
        block: SubwordBlock,
        vectors: Tensor,
        top: int,
        decoder: LinkDecoder | None,
        rows: np.ndarray,
        width: int | None,
    ) -> None:
        self.block = block
        self.top = top
        self.decoder = decoder
        self.rows = rows
        self._width = width
        self._tokens_are_words = bool(decoder and decoder.shape.whole_words)
        self.tokens = block.sides(vectors, rows, width if self._tokens_are_words else None)
        self._decoded: tuple[Sides, Tensor] | None = None

    def cosines(self, source: PaddedSide, target: PaddedSide) -> Tensor:
        """`[B, S, T]` at the last layer.

        They are in float32: in half precision, too many of them tie for the best.
        """
        left, right = (
            F.normalize(side.vectors[:, :, -self.top :], dim=2) for side in (source, target)
        )
        return left @ right.mT

    def decoded(self) -> tuple[Sides, Tensor]:
        """Each side's words, and the probabilities `[B, S, T]` of their links: the decoder's, or
        else `confidence`.
        """
        if self._decoded is None:
            source, target = self.tokens
            if not self._tokens_are_words:
                source = source.by_word(self._width)
                target = target.by_word(self._width)
            if self.decoder:
                probabilities = link_probabilities(
                    self.decoder(source, target, gpu_path=bool(self._width))
                )
            else:
                probabilities = confidence(self.cosines(source, target), real_cells(source, target))
            self._decoded = (source, target), probabilities
        return self._decoded


@dataclass(frozen=True)
class Choices:
    """What was chosen for B pairs, still padded and on the device.

    Attributes:
        masks: One or more `[B, S, T]`. Two words are linked when each mask has a cell of theirs.
        probabilities: `[B, S, T]`.
        words: `[B, S]` and `[B, T]`, the word of each row and column.
        pairs: `[B]` each pair's index in its block.
        swapped: `[B]` the pairs whose rows are the second side's words.
    """

    masks: Sequence[Tensor]
    probabilities: Tensor
    words: tuple[Tensor, Tensor]
    pairs: Tensor
    swapped: Tensor

    def _keys(self, mask: Tensor) -> tuple[Tensor, Tensor]:
        b, s, t = mask.nonzero(as_tuple=True)
        i = self.words[0][b, s]
        j = self.words[1][b, t]
        words = torch.where(self.swapped[b], j << WORD_BITS | i, i << WORD_BITS | j)
        return self.pairs[b] << 2 * WORD_BITS | words, self.probabilities[b, s, t]

    def links(self) -> tuple[Tensor, Tensor]:
        """The keys and probabilities of the links.

        Their number is not known in advance, so this waits for a GPU.
        """
        keys, probabilities = self._keys(self.masks[0])
        for mask in self.masks[1:]:
            kept = torch.isin(keys, self._keys(mask)[0])
            keys = keys[kept]
            probabilities = probabilities[kept]
        return keys, probabilities


class NeuralAligner:
    """Encodes each sentence once. The `decoder` links the `learned` pairs, and `method` the others.

    Without a `threshold`, the decoder has its default and `method` keeps every link that it finds.
    `load_plain` gives another encoder for the other pairs, and is called when the first of them
    comes.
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
        self.threshold = threshold
        self._plain = cache(load_plain or (lambda: encoder))
        self.choose = METHODS[method] if isinstance(method, str) else method.choose
        self.decoder = decoder.to(encoder.device).eval() if decoder else None
        # A CPU is fastest while a batch stays in its cache; a GPU needs far more to be kept busy.
        self.budget = Budget(
            batch_tokens or (512 if encoder.device.type == "cpu" else 65_536), "tokens"
        )

    def __call__(self, block: SubwordBlock) -> list[Links]:
        """The links of each of the block's pairs."""
        return self.links(block).by_pair()

    def links(
        self, block: SubwordBlock, watch: Callable[[Group], None] = lambda _: None
    ) -> BlockLinks:
        """`watch` sees each group of pairs on its way."""

        def chosen(group: Group) -> Choices:
            watch(group)
            return self._chosen(group)

        if not block.parts:
            return BlockLinks(block.size, np.zeros(0, np.int64), np.zeros(0, np.float32))
        return self.budget.within(
            lambda: self._collected(block.size, self.each_group(chosen, block))
        )

    @torch.inference_mode()
    def _collected(self, size: int, choices: list[Choices]) -> BlockLinks:
        keys, probabilities = map(
            torch.cat, zip(*(batch.links() for batch in choices), strict=True)
        )
        keys, places = keys.unique(return_inverse=True)
        best = probabilities.new_zeros(len(keys)).scatter_reduce_(0, places, probabilities, "amax")
        return BlockLinks(size, keys.cpu().numpy(), best.cpu().numpy())

    def choices(self, block: SubwordBlock) -> list[Choices]:
        """All of a block's arithmetic.

        On the GPU path it is queued without waiting for any of it.
        """
        return self.each_group(self._chosen, block)

    def each_group(self, work: Callable[[Group], Result], block: SubwordBlock) -> list[Result]:
        """Encodes the block, and does `work` on its pairs, a few at a time.

        Each halving of the budget also halves the share of the block whose vectors are on the
        device at a time.
        """
        results = []
        for part in block.parts:
            encoder = self.encoder if part.learned else self._plain()
            count = min(2**self.budget.halvings, len(part.pairs))
            for number in range(count):
                results += self._groups(
                    work, encoder, part if count == 1 else part.share(number, count)
                )
        return results

    @torch.inference_mode()
    def _groups(
        self, work: Callable[[Group], Result], encoder: FrozenEncoder, block: SubwordBlock
    ) -> list[Result]:
        block, decoder = block.to(encoder.device), self.decoder if block.learned else None
        batches: list[tuple[np.ndarray, int | None]]
        if encoder.gpu_path:
            # A pair of very long words counts by its subwords, or a whole batch would be padded to
            # them.
            sizes = np.maximum(block.word_counts, block.lengths // 2)
            batches = list(fixed_shape_batches(sizes, self.budget.size, repeat=block.learned))
        else:
            batches = [(rows, None) for rows in pair_batches(block.lengths, self.budget.size)]
        with without_autocast(encoder.device):
            vectors = self._vectors(encoder, block)
            return self._each(
                lambda batch: work(Group(block, vectors, encoder.width, decoder, *batch)), batches
            )

    def _each(self, work: Callable[[Any], Any], batches: Sequence[Any]) -> list[Any]:
        return (
            list(map(work, batches))
            if self.encoder.gpu_path
            else side_by_side(work, batches, self.encoder.device)
        )

    def _vectors(self, encoder: FrozenEncoder, block: SubwordBlock) -> Tensor:
        """`[T, D]`."""
        batches = list(token_batches(block.tokens, self.budget.size, encoder.gpu_path))
        vectors = torch.empty(
            len(block.words), encoder.output_width, dtype=encoder.dtype, device=encoder.device
        )
        parts = list(
            zip(batches, vectors.split([len(batch.ids) for batch in batches]), strict=True)
        )
        # The longest sentences go first, so that a CPU's threads end together.
        self._each(lambda part: part[1].copy_(encoder(part[0])), parts[::-1])
        return vectors

    def _chosen(self, group: Group) -> Choices:
        block = group.block
        device = self.encoder.device
        if group.decoder:
            (source, target), probabilities = group.decoded()
            masks = [
                (probabilities >= (self.threshold or DEFAULT_THRESHOLD))
                & real_cells(source, target)
            ]
        else:
            source, target = group.tokens
            masks, probabilities = self._extracted(
                group.cosines(source, target), real_cells(source, target)
            )
        pairs, swapped = (
            to_device(values[group.rows], device) for values in (block.pairs, block.swapped)
        )
        return Choices(masks, probabilities, (source.words, target.words), pairs, swapped)

    def _extracted(self, cosine: Tensor, real: Tensor) -> tuple[list[Tensor], Tensor]:
        (first, *others) = (mask & real for mask in self.choose(cosine, real))
        probabilities = confidence(cosine, real)
        return [
            first & (probabilities >= self.threshold) if self.threshold else first,
            *others,
        ], probabilities
