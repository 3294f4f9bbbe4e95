"""The fast aligner's untrained start: an encoder's first layers, with fewer heads and units.

A channel is worth the spread of its activation on some pairs, times the length of the column that
reads it. The units and heads that are worth least are taken out, and their mean goes into the bias.
"""

from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from jsonargparse import auto_cli
from torch import Tensor

from taiyaku.alignment.neural.decoder import LinkDecoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.encoders.adapters import Adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.families import head_size
from taiyaku.encoders.loading import adapt
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.pruning import blocks_of_encoder, prune
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule

_PAIRS = 300


@torch.no_grad()
def narrowing(transformer: Any, tokens: Packed, heads: int, units: int) -> dict[str, Tensor]:
    blocks = blocks_of_encoder(transformer)
    inputs = {}
    with ExitStack() as hooks:
        for block in blocks.values():
            hooks.enter_context(block.outlet.register_forward_pre_hook(inputs.__setitem__))
        encode(transformer.eval(), tokens, path="gpu")
    pruning = {}
    for name, block in blocks.items():
        outlet = block.outlet
        (states,) = inputs[outlet]
        count, width = (heads, head_size(transformer.config)) if "attention" in name else (units, 1)
        worth = (states.std(0) * outlet.weight.norm(dim=0)).view(-1, width).sum(1)
        kept = torch.zeros_like(worth).index_fill(0, worth.topk(count).indices, 1)
        gains = kept.repeat_interleave(width)
        pruning[f"{name}.gains"] = gains.half()
        pruning[f"{name}.bias"] = outlet.bias + outlet.weight @ ((1 - gains) * states.mean(0))
    return pruning


def main(
    pairs: str,
    output: Path,
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    layers: int = 3,
    heads: int = 6,
    units: int = 384,
    channels: int = 16,
    rank: int = 128,
) -> None:
    """Write it as a model folder.

    Args:
        pairs: Tokenised pairs.
        heads: Of each layer.
        units: Of each feed-forward network.
        channels: Of the decoder.
        rank: Of the adapters.
    """
    torch.manual_seed(0)
    module = AlignerTrainingModule(encoder, layers, design="bulk")
    model = module.model
    model.decoder = LinkDecoder.with_associations(replace(model.decoder.shape, channels=channels))
    corpus = ParallelCorpus(pairs, ReadOptions(tokenized=True))
    sample = [tokenize_pair(record, corpus.splitting) for record in islice(corpus, _PAIRS)]
    tokens = module.collator().maker([(pair.ja, pair.en) for pair in sample]).tokens
    prune(model.transformer, narrowing(model.transformer, tokens, heads, units))
    module.base = adapt(model.transformer, encoder, Adapters(rank))
    module.export(output)


if __name__ == "__main__":
    auto_cli(main)
