"""Word alignment from a multilingual encoder's subword vectors."""

from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.alignment.batching import SubwordBlock, pair_batches, token_batches
from taiyaku.alignment.extraction import METHODS, Method
from taiyaku.encoders.encoder import has_bert_layout
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.loading import load_config, load_transformer
from taiyaku.errors import TaiyakuError

# A link is one integer, (pair, source word, target word), so that a batch is deduplicated in one call.
_WORD_BITS = 16
_WORD_MASK = 2**_WORD_BITS - 1


def choose_layer(encoder: str, layer: int | None) -> int:
    """`layer`, or two thirds of the way up: layer 8 of 12, where SimAlign found alignment best."""
    depth = load_config(encoder).num_hidden_layers
    if layer is None:
        return max(1, round(depth * 2 / 3))
    if not 0 <= layer <= depth:
        raise TaiyakuError(f"{encoder} has layers 0 to {depth}, and no layer {layer}. Set --model.layer.")
    return layer


def load_encoder(name: str, layer: int, device: torch.device, dtype: torch.dtype) -> FrozenEncoder:
    cut = layer if has_bert_layout(load_config(name)) else None
    return FrozenEncoder(load_transformer(name, cut), layer, device, dtype)


class NeuralAligner:
    """Encodes each sentence alone, then links subwords by `method` and maps the links to words."""

    def __init__(self, encoder: FrozenEncoder, method: Method, batch_tokens: int | None = None) -> None:
        self.encoder = encoder
        self.method = method
        # A CPU is fastest while a batch stays in its cache; a GPU needs far more to be kept busy.
        self.batch_tokens = batch_tokens or (1024 if encoder.device.type == "cpu" else 65_536)

    def __call__(self, block: SubwordBlock) -> list[list[tuple[int, int]]]:
        """The sorted links of each of the block's pairs."""
        links: list[list[tuple[int, int]]] = [[] for _ in range(block.size)]
        if len(block.pairs):
            with torch.inference_mode(), torch.autocast(self.encoder.device.type, enabled=False):
                keys = self._link_keys(block)
            pairs, sources, targets = (
                keys >> 2 * _WORD_BITS,
                keys >> _WORD_BITS & _WORD_MASK,
                keys & _WORD_MASK,
            )
            for pair, source, target in zip(pairs.tolist(), sources.tolist(), targets.tolist(), strict=True):
                links[pair].append((source, target))
        return links

    def _vectors(self, block: SubwordBlock) -> Tensor:
        """`[T, H]`."""
        encoder = self.encoder
        vectors = torch.empty(len(block.words), encoder.width, dtype=encoder.dtype, device=encoder.device)
        start = 0
        for batch in token_batches(block.tokens, self.batch_tokens):
            vectors[start : start + len(batch.ids)] = encoder(batch)
            start += len(batch.ids)
        return vectors

    def _link_keys(self, block: SubwordBlock) -> Tensor:
        device = self.encoder.device
        vectors, words = self._vectors(block), block.words.to(device)
        keys = []
        for batch in pair_batches(block.lengths, self.batch_tokens):
            source, real_source = _padded_rows(block.starts[batch, 0], block.lengths[batch, 0], device)
            target, real_target = _padded_rows(block.starts[batch, 1], block.lengths[batch, 1], device)
            # Cosines are in float32: in half precision, too many of them tie for the best.
            left, right = (F.normalize(vectors[rows].float(), dim=2) for rows in (source, target))
            real = real_source[:, :, None] & real_target[:, None, :]
            pairs = block.pairs[batch].to(device)
            found = []
            for chosen in METHODS[self.method](left @ right.mT, real):
                b, s, t = chosen.nonzero(as_tuple=True)
                found.append(pairs[b] << 2 * _WORD_BITS | words[source[b, s]] << _WORD_BITS | words[target[b, t]])
            keys.append(reduce(lambda first, second: first[torch.isin(first, second)], found))
        return torch.cat(keys).unique().cpu()


def _padded_rows(starts: Tensor, lengths: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
    """The token indices `[B, L]` of B sentences, and which of them are real."""
    steps = torch.arange(int(lengths.max()), device=device)
    real = steps < lengths.to(device)[:, None]
    return (starts.to(device)[:, None] + steps) * real, real
