"""Word alignment from a multilingual encoder's subword vectors."""

import logging
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.alignment.batching import SubwordBlock, pair_batches, token_batches
from taiyaku.alignment.decoder import DEFAULT_THRESHOLD, LinkDecoder, link_probabilities
from taiyaku.alignment.extraction import METHODS, Method, confidence
from taiyaku.alignment.word_vectors import Rows, real_cells
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.threads import side_by_side
from taiyaku.errors import TaiyakuError

log = logging.getLogger(__name__)

Links = dict[tuple[int, int], float]
"""Each (source word, target word) that is linked, in order, with its probability."""

# A link is one integer, (pair, source word, target word), so that a batch is deduplicated in one call.
_WORD_BITS = 16
_WORD_MASK = 2**_WORD_BITS - 1


class NeuralAligner:
    """Encodes each sentence once. The `decoder` links the block's `learned` pairs, and `method` the others.

    Without a `threshold`, the decoder has its default and `method` keeps every link that it finds.
    """

    def __init__(
        self,
        encoder: FrozenEncoder,
        method: Method,
        batch_tokens: int | None = None,
        decoder: LinkDecoder | None = None,
        threshold: float | None = None,
    ) -> None:
        self.encoder, self.method, self.threshold = encoder, method, threshold
        self.decoder = decoder.to(encoder.device).eval() if decoder else None
        # A CPU is fastest while a batch stays in its cache; a GPU needs far more to be kept busy.
        self.batch_tokens = batch_tokens or (512 if encoder.device.type == "cpu" else 65_536)

    def __call__(self, block: SubwordBlock) -> list[Links]:
        """The links of each of the block's pairs."""
        links: list[Links] = [{} for _ in range(block.size)]
        if len(block.pairs):
            keys, probabilities = self._within_memory(block)
            columns = keys >> 2 * _WORD_BITS, keys >> _WORD_BITS & _WORD_MASK, keys & _WORD_MASK, probabilities
            for pair, source, target, probability in zip(*(column.tolist() for column in columns), strict=True):
                links[pair][source, target] = probability
        return links

    def _within_memory(self, block: SubwordBlock) -> tuple[Tensor, Tensor]:
        """Batches are halved, for good, whenever the device runs out of memory."""
        while True:
            try:
                with torch.inference_mode(), torch.autocast(self.encoder.device.type, enabled=False):
                    return self._link_keys(block)
            except RuntimeError as error:
                if not isinstance(error, torch.OutOfMemoryError) and "can't allocate memory" not in str(error):
                    raise
            if self.batch_tokens == 1:
                raise TaiyakuError("The device is out of memory, even for one sentence. Lower --data.buffer_size.")
            self.batch_tokens //= 2
            log.warning("The device is out of memory. Going on with %d tokens at a time.", self.batch_tokens)

    def _link_keys(self, block: SubwordBlock) -> tuple[Tensor, Tensor]:
        device = self.encoder.device
        groups = ((block.learned == learned).nonzero()[:, 0] for learned in (False, True))
        batches = [own[places] for own in groups for places in pair_batches(block.lengths[own], self.batch_tokens)]
        link = partial(self._linked, block, self._vectors(block), block.words.to(device))
        keys, probabilities = map(torch.cat, zip(*side_by_side(link, batches, device), strict=True))
        keys, places = keys.unique(return_inverse=True)
        best = probabilities.new_zeros(len(keys)).scatter_reduce_(0, places, probabilities, "amax")
        return keys.cpu(), best.cpu()

    def _vectors(self, block: SubwordBlock) -> Tensor:
        """`[T, D]`."""
        encoder, batches = self.encoder, list(token_batches(block.tokens, self.batch_tokens))
        vectors = torch.empty(len(block.words), encoder.output_width, dtype=encoder.dtype, device=encoder.device)
        parts = list(zip(batches, vectors.split([len(batch.ids) for batch in batches]), strict=True))
        # The longest sentences go first, so that the threads end together.
        side_by_side(lambda part: part[1].copy_(encoder(part[0])), parts[::-1], encoder.device)
        return vectors

    def _linked(self, block: SubwordBlock, vectors: Tensor, words: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and probabilities of the links of a few pairs, which all take the decoder or all the method."""
        source, target = (
            Rows.of_subwords(vectors, words, block.starts[batch, side], block.lengths[batch, side]) for side in (0, 1)
        )
        pairs, swapped = block.pairs[batch].to(words.device), block.swapped[batch].to(words.device)
        return (self._decoded if block.learned[batch[0]] else self._extracted)(source, target, pairs, swapped)

    def _decoded(self, source: Rows, target: Rows, pairs: Tensor, swapped: Tensor) -> tuple[Tensor, Tensor]:
        assert self.decoder
        source, target = source.by_word(), target.by_word()
        probabilities = link_probabilities(self.decoder(source, target))
        threshold = DEFAULT_THRESHOLD if self.threshold is None else self.threshold
        chosen = (probabilities >= threshold) & real_cells(source, target)
        return _keys(chosen, source, target, pairs, swapped), probabilities[chosen]

    def _extracted(self, source: Rows, target: Rows, pairs: Tensor, swapped: Tensor) -> tuple[Tensor, Tensor]:
        # Cosines are in float32: in half precision, too many of them tie for the best.
        left, right = (F.normalize(side.vectors[:, :, -self.encoder.width :], dim=2) for side in (source, target))
        cosine, real = left @ right.mT, real_cells(source, target)
        first, *others = METHODS[self.method](cosine, real)
        keys, probabilities = _keys(first, source, target, pairs, swapped), confidence(cosine, real)[first]
        kept = probabilities >= (self.threshold or 0)
        for other in others:
            kept &= torch.isin(keys, _keys(other, source, target, pairs, swapped))
        return keys[kept], probabilities[kept]


def _keys(chosen: Tensor, source: Rows, target: Rows, pairs: Tensor, swapped: Tensor) -> Tensor:
    b, s, t = chosen.nonzero(as_tuple=True)
    i, j = source.words[b, s], target.words[b, t]
    return pairs[b] << 2 * _WORD_BITS | torch.where(swapped[b], j << _WORD_BITS | i, i << _WORD_BITS | j)
