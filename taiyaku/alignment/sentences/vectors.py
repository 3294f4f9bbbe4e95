"""A vector for each sentence, from the multilingual MiniLM that the fast aligner also reads."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from taiyaku import sample
from taiyaku.alignment.neural.batching import token_batches
from taiyaku.encoders.frozen import Calibration, FrozenEncoder
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.encoders.loading import base_encoder, load_subwords, load_transformer, model_identity
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.threads import side_by_side
from taiyaku.jobs.memory import Budget
from taiyaku.shipped.models import FAST_ALIGNER

WIDTH = 384
# MiniLM learnt from sentences of this length. A longer one is read in pieces.
_MOST_TOKENS = 126


class SentenceEncoder:
    def __init__(self, device: torch.device) -> None:
        name = base_encoder(FAST_ALIGNER)
        self._subwords = load_subwords(name)
        transformer = load_transformer(name)
        rows = sample.PARALLEL.read_text(encoding="utf-8").splitlines()[1:]
        tokens, _ = self._packed([text for row in rows for text in row.split("\t")[1:3]])
        calibration = Calibration(tokens, model_identity(name))
        top = [transformer.config.num_hidden_layers]
        self._encoder = FrozenEncoder(transformer, top, device, fastest_dtype(device), calibration)
        self._budget = Budget(512 if device.type == "cpu" else 65_536, "tokens")

    def _packed(self, texts: Sequence[str]) -> tuple[Packed, torch.Tensor]:
        """The tokens, and the text that each belongs to."""
        subwords = self._subwords
        pieces = []
        for number, text in enumerate(texts):
            ids, _ = subwords.with_offsets(text)
            for start in range(0, len(ids) or 1, _MOST_TOKENS):
                piece = [subwords.cls, *ids[start : start + _MOST_TOKENS], subwords.sep]
                pieces.append((len(piece), number, start, np.array(piece)))
        lengths, numbers, _, arrays = zip(*sorted(pieces), strict=True)
        return Packed.of(arrays), torch.from_numpy(np.repeat(numbers, lengths))

    def _states(self, tokens: Packed) -> torch.Tensor:
        batches = list(token_batches(tokens, self._budget.size, self._encoder.gpu_path))
        return torch.cat(side_by_side(self._encoder, batches, self._encoder.device)).float().cpu()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """`[N, WIDTH]` unit vectors, in half precision."""
        tokens, owners = self._packed(texts)
        states = self._budget.within(lambda: self._states(tokens))
        sums = torch.zeros(len(texts), WIDTH).index_add(0, owners, states)
        return F.normalize(sums).half().numpy()
