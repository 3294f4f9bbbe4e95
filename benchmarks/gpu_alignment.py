"""Pairs a second on a GPU, and the share of its matrix peak. It needs only torch and transformers.

The encoder has mBERT's shape with random weights, and the text has random words with JParaCrawl-like
lengths. Tokenising is left out, since `predict` does it in worker processes. Without a GPU it runs a
small block on the CPU.
"""

import argparse
import copy

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from benchmarks.measure import median_seconds
from taiyaku.alignment.batching import SubwordBlock
from taiyaku.alignment.neural import NeuralAligner
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.precision import fastest_dtype
from taiyaku.encoders.subwords import Subwords

LAYERS, WORDS = 8, 30_000


def random_block(size: int) -> SubwordBlock:
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{n}" for n in range(WORDS))]
    subwords = Subwords(BertTokenizer(vocab={word: number for number, word in enumerate(words)}))
    random = np.random.default_rng(0)
    lengths = random.lognormal(3.3, 0.55, (size, 1)) * random.uniform(0.8, 1.2, (size, 2))
    pairs = [
        tuple([f"w{n}" for n in random.integers(WORDS, size=length)] for length in pair)
        for pair in lengths.clip(2, 250).astype(int)
    ]
    return SubwordBlock.of(pairs, subwords, 512)


def measured_peak(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second in one large matrix product."""
    size = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    (seconds,) = median_seconds([lambda: [matrix @ matrix for _ in range(5)][-1][0, 0].item()], 5)
    return 5 * 2 * size**3 / seconds


def main() -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=16_384 if device.type == "cuda" else 256)
    parser.add_argument("--batch-tokens", type=int)
    given, dtype = parser.parse_args(), fastest_dtype(device.type)
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=119_547, num_hidden_layers=LAYERS), add_pooling_layer=False)
    matrices = sum(weight.numel() for weight in model.encoder.parameters() if weight.ndim == 2)
    reference = NeuralAligner(FrozenEncoder(copy.deepcopy(model), (LAYERS,), torch.device("cpu"), torch.float32), "pmi")
    aligner = NeuralAligner(FrozenEncoder(model, (LAYERS,), device, dtype), "pmi", given.batch_tokens)

    check, block = random_block(32), random_block(given.pairs)
    expected, found = ({(n, *link) for n, links in enumerate(a(check)) for link in links} for a in (reference, aligner))
    (seconds,) = median_seconds([lambda: aligner(block)], 3)
    rate, peak = 2 * matrices * len(block.words) / seconds, measured_peak(device, dtype)
    print(f"{torch.cuda.get_device_name() if device.type == 'cuda' else 'CPU'}, {dtype}")
    print(f"{given.pairs / seconds:,.0f} pairs/s at {len(block.words) / given.pairs:.0f} tokens a pair")
    print(f"{rate / 1e12:.2f} TFLOP/s, {rate / peak:.0%} of the {peak / 1e12:.2f} of a large matrix product")
    print(f"agreement with float32 on the CPU: F {2 * len(expected & found) / (len(expected) + len(found)):.3f}")


if __name__ == "__main__":
    main()
