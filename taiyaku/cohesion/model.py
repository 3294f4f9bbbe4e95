"""CAModel: equations (1) and (2) of the zero-anaphora paper, its loss and its model folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku import sample
from taiyaku.cohesion.batches import CohesionBatch, CohesionCollator
from taiyaku.cohesion.compact_scorer import CompactScorer
from taiyaku.cohesion.design import KIND, Design, design_of
from taiyaku.cohesion.pair_scores import PairScorer
from taiyaku.cohesion.windows import MAX_TOKENS
from taiyaku.encoders.adapters import save_adapters, without_adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.families import has_bert_layers, max_length
from taiyaku.encoders.frozen import Calibration, FrozenEncoder
from taiyaku.encoders.hardware import ComputePath, fastest_dtype, has_x86_kernels, takes_gpu_path
from taiyaku.encoders.loading import load_subwords, load_transformer, load_weights, model_identity
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.prepared import Prepared, prepared
from taiyaku.encoders.subwords import Subwords
from taiyaku.encoders.threads import threads_limited
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import NA, NULL
from taiyaku.shipped.models import manifest_if, model_path

TEMPERATURE = 2
"""A teacher's and its student's scores are divided by this, so that lesser candidates count too."""
_HEAD_FILE = "cohesion.safetensors"
# In the order of SPECIAL_REFERENTS. Each special token starts as the mean of its word's subwords,
# which is our choice.
_SPECIAL_WORDS = ("著者", "読者", "不特定の人", "NULL", "NA")


def softmax_over_candidates(scores: Tensor, batch: CohesionBatch) -> Tensor:
    """Equation (1), P(t_j | t_i, c) = exp s_c(t_j, t_i) / Σ_k exp s_c(t_k, t_i), as a logarithm.

    The pairs' `scores` are `[P]`, and the result is `[Q, C]`.
    """
    padding = scores.new_full((batch.candidates.numel(),), -torch.inf)
    return padding.index_copy(0, batch.cells, scores).view_as(batch.candidates).log_softmax(1)


def divergences(log_probabilities: Tensor, beliefs: Tensor, temperature: float) -> Tensor:
    """Hinton's loss `[Q]`, given a teacher's `beliefs` `[Q, C]` at that temperature."""
    softened = (log_probabilities / temperature).log_softmax(1).where(beliefs > 0, 0)
    return temperature**2 * F.kl_div(softened, beliefs, reduction="none").sum(1)


def summed_loss(batch: CohesionBatch, log_probabilities: Tensor) -> Tensor:
    """The paper learns every label of a question, and the compact design any one of them."""
    if batch.design == "paper":
        losses = -log_probabilities.where(batch.labels, 0).sum(1)
    else:
        losses = -log_probabilities.where(batch.labels, -1e4).logsumexp(1)
    if batch.beliefs is not None:
        taught = divergences(log_probabilities, batch.beliefs, TEMPERATURE)
        losses = taught.where(batch.beliefs.any(1), losses)
    return losses.where(batch.labels.any(1), 0).sum()


def _typical_tokens(subwords: Subwords) -> Packed:
    """Japanese sentences on which to measure the sizes of an encoder's states."""
    sentences = [line.split("\t")[1] for line in sample.PARALLEL.read_text("utf-8").splitlines()]
    texts = ("".join(sentences[start : start + 4]) for start in range(1, len(sentences), 8))
    return Packed.of(
        [np.r_[subwords.cls, subwords.of_japanese(text), subwords.sep] for text in texts]
    )


class CAModel(nn.Module):
    """An encoder under a scorer of (anaphor, candidate) pairs.

    The scorer has a table of its own for the special tokens. The encoder's vocabulary then stays
    as it was, and `[NULL]` in a text is ordinary text.
    """

    def __init__(
        self,
        transformer: Any,
        subwords: Subwords,
        path: ComputePath | None = None,
        design: Design = "paper",
    ) -> None:
        super().__init__()
        self.transformer = transformer
        self.path = path
        self.collator = CohesionCollator(subwords, max_length(transformer.config), design=design)
        table = transformer.get_input_embeddings().weight.detach()
        spelled = [
            [piece for piece in ids if piece != subwords.word_start] or [subwords.sep]
            for ids in subwords.of_words(_SPECIAL_WORDS)
        ]
        special_tokens = torch.stack([table[ids].mean(0) for ids in spelled])
        scorer = CompactScorer if design == "compact" else PairScorer
        self.scorer: CompactScorer | PairScorer = scorer(
            transformer.config.hidden_size, special_tokens
        )
        self.trained = False
        self.penalties = {"null_penalty": 0.0, "na_penalty": 0.0}
        self._frozen: FrozenEncoder | None = None

    @property
    def device(self) -> torch.device:
        return self.scorer.special_tokens.device

    def set_penalties(self, settings: Mapping[str, Any]) -> None:
        """Take those that the `settings` give."""
        for name in self.penalties:
            if settings.get(name) is not None:
                self.penalties[name] = settings[name]

    def penalty(self, referents: Tensor) -> Tensor:
        """What is taken from each candidate's log-probability, to choose an answer."""
        for_null, for_na = self.penalties.values()
        return for_null * (referents == NULL) + for_na * (referents == NA)

    def forward(self, batch: CohesionBatch) -> Tensor:
        """The log-probability `[Q, C]` of each question's candidates."""
        if batch.design != self.collator.design:
            raise TaiyakuError(
                f"The model has the {self.collator.design} design. "
                "Give its DataModule that design too."
            )
        frozen = self._frozen
        table = frozen.word_vectors if frozen else self.transformer.get_input_embeddings()
        words = table(batch.tokens.ids)
        specials = self.scorer.special_tokens.to(words.dtype).repeat(len(batch.specials), 1)
        words = words.index_copy(0, batch.specials.flatten(), specials)
        if frozen:
            states = frozen(batch.tokens, words)
        else:
            states = encode(self.transformer, batch.tokens, words=words, path=self.path)
        scores = self.scorer(states, batch, takes_gpu_path(self.path, states.device))
        return softmax_over_candidates(scores, batch)

    @classmethod
    def load(
        cls,
        name: str,
        path: ComputePath | None = None,
        design: Design | None = None,
        ready: Prepared | None = None,
    ) -> "CAModel":
        """A trained analyser from its folder, or a new one on any encoder.

        One on a `ready` encoder must be frozen.
        """
        transformer = ready.outline if ready else load_transformer(name)
        subwords = ready.subwords if ready else load_subwords(name)
        model = cls(transformer, subwords, path, design_of(name, design))
        if manifest := manifest_if(name, KIND):
            load_weights(model.scorer, model_path(name) / _HEAD_FILE)
            # Early releases recorded it only among the run's settings.
            in_run = manifest["settings"].get("data", {}).get("init_args", {}).get("max_tokens")
            model.collator.max_tokens = in_run or manifest.get("max_tokens", MAX_TOKENS)
            model.set_penalties(manifest)
            model.trained = True
        elif isinstance(model.scorer, CompactScorer):
            with torch.no_grad(), threads_limited(1):
                model.scorer.standardise(encode(transformer.eval(), _typical_tokens(subwords)))
            transformer.train()
        return model

    @classmethod
    def for_analysis(cls, name: str, device: torch.device, int8: bool) -> "CAModel":
        ready = prepared(name, _typical_tokens) if int8 and has_x86_kernels(device) else None
        model = cls.load(name, ready=ready)
        integers = ready.integers if ready else None
        model.freeze(device, fastest_dtype(device), int8 and model_identity(name), integers)
        return model

    def freeze(
        self,
        device: torch.device,
        dtype: torch.dtype,
        identity: object = None,
        integers: Path | None = None,
    ) -> None:
        """Arrange it for analysis alone.

        With the model's `identity`, an x86 CPU multiplies in 8-bit integers.
        """
        calibration = None
        if identity:
            calibration = Calibration(_typical_tokens(self.collator.subwords), identity, integers)
        config = self.transformer.config
        top = config.num_hidden_layers if has_bert_layers(config) else -1
        self._frozen = FrozenEncoder(self.transformer, [top], device, dtype, calibration, self.path)
        del self.transformer
        self.to(device).eval()

    def save(self, folder: Path, base: str | None = None) -> dict[str, Any]:
        """Gives what the folder's manifest must record.

        With a `base`, the encoder is stored as its adapters.
        """
        collator = self.collator
        records = {"max_tokens": collator.max_tokens, "design": collator.design, **self.penalties}
        weights = self.scorer.state_dict()
        if base:
            records |= save_adapters(self.transformer, base, folder)
            weights |= {name: weight.half() for name, weight in weights.items() if weight.ndim > 1}
        else:
            without_adapters(self.transformer).save_pretrained(folder)
        save_file(weights, folder / _HEAD_FILE)
        return records
