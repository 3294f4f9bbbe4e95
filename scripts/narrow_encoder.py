"""Write the untrained start of the fast aligner: an encoder's first layers with fewer heads and
feed-forward units.

A channel is worth the spread of its activation on some pairs, times the length of the column that
reads it. The units and heads that are worth least are taken out, and their mean goes into the bias.
"""

import argparse
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from taiyaku.alignment.associations import shipped_associations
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
    inner = {}
    pruning = {}
    hooks = [
        block.outlet.register_forward_pre_hook(
            lambda outlet, given: inner.update({outlet: given[0]})
        )
        for block in blocks.values()
    ]
    encode(transformer.eval(), tokens, path="gpu")
    for hook in hooks:
        hook.remove()
    for name, block in blocks.items():
        states = inner[block.outlet]
        outlet = block.outlet
        worth = states.std(0) * outlet.weight.norm(dim=0)
        count, width = (
            (units, 1) if name.endswith("feed_forward") else (heads, head_size(transformer.config))
        )
        worth = worth.view(-1, width).sum(1)
        gains = (
            torch.zeros_like(worth)
            .index_fill(0, worth.topk(count).indices, 1)
            .repeat_interleave(width)
        )
        pruning[f"{name}.gains"] = gains.half()
        pruning[f"{name}.bias"] = outlet.bias + outlet.weight @ ((1 - gains) * states.mean(0))
    return pruning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="tokenised pairs")
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--encoder", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    )
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--heads", type=int, default=6, help="of each layer")
    parser.add_argument("--units", type=int, default=384, help="of each feed-forward network")
    parser.add_argument("--channels", type=int, default=16, help="of the decoder")
    parser.add_argument("--rank", type=int, default=128, help="of the adapters")
    given = parser.parse_args()
    torch.manual_seed(0)
    module = AlignerTrainingModule(given.encoder, given.layers, design="bulk")
    shape = replace(module.model.decoder.shape, channels=given.channels)
    module.model.decoder = LinkDecoder.reading(shipped_associations(), shape)
    corpus = ParallelCorpus(given.pairs, ReadOptions(tokenized=True))
    transformer = module.model.transformer
    pairs = [tokenize_pair(record, corpus.splitting) for record in islice(corpus, _PAIRS)]
    tokens = module.collator().maker([(pair.ja, pair.en) for pair in pairs]).tokens
    prune(transformer, narrowing(transformer, tokens, given.heads, given.units))
    module.base = adapt(transformer, given.encoder, Adapters(given.rank))
    module.export(given.output)


if __name__ == "__main__":
    main()
