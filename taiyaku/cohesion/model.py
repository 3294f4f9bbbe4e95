"""CAModel: equations (1) and (2) of the zero-anaphora paper, and its model folder."""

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
from taiyaku.cohesion.pair_scores import pair_scores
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
from taiyaku.language.documents import RELATIONS
from taiyaku.shipped.models import manifest_if, model_path

TEMPERATURE = 2
"""A teacher's and its student's scores are divided by this, so that the lesser candidates count
too.
"""
_HEAD_FILE = "cohesion.safetensors"
# In the order of SPECIAL_REFERENTS. Each special token starts as the mean of its word's subwords,
# which is our choice.
_SPECIAL_WORDS = ("著者", "読者", "不特定の人", "NULL", "NA")


class PairScorer(nn.Module):
    """Everything that CAModel adds to the encoder.

    The special tokens have a table of their own. The encoder's vocabulary then stays as it was, and
    `[NULL]` in a text is ordinary text.
    """

    def __init__(self, width: int, special_tokens: Tensor) -> None:
        super().__init__()
        self.special_tokens = nn.Parameter(special_tokens)
        self.candidate = nn.Linear(width, len(RELATIONS) * width)
        self.anaphor = nn.Linear(width, len(RELATIONS) * width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(
        self, nodes: Tensor, candidates: Tensor, anaphors: Tensor, relations: Tensor, gpu_path: bool
    ) -> Tensor:
        """Equation (2), s_c(t_j, t_i) = v · tanh(W_c t_j + U_c t_i): `[N, H]` and three `[P]` to
        `[P]`.

        Unlike the paper's, W_c has a bias.
        """
        w, u = (layer(nodes).view(-1, nodes.shape[1]) for layer in (self.candidate, self.anaphor))
        rows_w, rows_u = (node * len(RELATIONS) + relations for node in (candidates, anaphors))
        return pair_scores(w, u, self.score.weight[0], rows_w, rows_u, gpu_path)


def typical_tokens(subwords: Subwords) -> Packed:
    """Japanese sentences on which to measure the sizes of an encoder's states."""
    rows = [
        line.split("\t") for line in sample.PARALLEL.read_text(encoding="utf-8").splitlines()[1:]
    ]
    texts = ["".join(row[1] for row in rows[start : start + 4]) for start in range(0, len(rows), 8)]
    return Packed.of(
        [np.array([subwords.cls, *subwords.of_japanese(text), subwords.sep]) for text in texts]
    )


def divergences(log_probabilities: Tensor, beliefs: Tensor, temperature: float) -> Tensor:
    """Each question's distillation loss `[Q]`, given a teacher's `beliefs` `[Q, C]` at that
    temperature.
    """
    softened = F.log_softmax(log_probabilities / temperature, 1).where(beliefs > 0, 0)
    return temperature**2 * F.kl_div(softened, beliefs, reduction="none").sum(1)


class CAModel(nn.Module):
    """`null_penalty` and `na_penalty` are taken from the log-probabilities of [NULL] and [NA] to
    choose an answer.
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
        self.subwords = subwords
        self.path = path
        self.design = design
        self.limit = max_length(transformer.config)
        table = transformer.get_input_embeddings().weight.detach()
        spelled = [
            [piece for piece in ids if piece != subwords.word_start]
            for ids in subwords.of_words(_SPECIAL_WORDS)
        ]
        special_tokens = torch.stack([table[ids or [subwords.sep]].mean(0) for ids in spelled])
        scorer = CompactScorer if design == "compact" else PairScorer
        self.scorer: CompactScorer | PairScorer = scorer(
            transformer.config.hidden_size, special_tokens
        )
        self.trained = False
        self.max_tokens = MAX_TOKENS
        self.null_penalty = 0.0
        self.na_penalty = 0.0
        self._frozen: FrozenEncoder | None = None

    def collator(self, max_tokens: int | None = None) -> CohesionCollator:
        return CohesionCollator(
            self.subwords, self.limit, max_tokens or self.max_tokens, self.design
        )

    def _states(self, batch: CohesionBatch) -> Tensor:
        table = (
            self._frozen.word_vectors if self._frozen else self.transformer.get_input_embeddings()
        )
        words = table(batch.tokens.ids)
        specials = self.scorer.special_tokens.to(words.dtype).repeat(len(batch.specials), 1)
        words = words.index_copy(0, batch.specials.flatten(), specials)
        if self._frozen:
            return self._frozen(batch.tokens, words)
        return encode(self.transformer, batch.tokens, words=words, path=self.path)

    def forward(self, batch: CohesionBatch) -> Tensor:
        """Equation (1): the log-probability `[Q, C]` of each question's candidates."""
        if batch.design != self.design:
            raise TaiyakuError(
                f"The model has the {self.design} design. Give its DataModule that design too."
            )
        states = self._states(batch)
        candidates = batch.candidates.flatten()[batch.cells]
        questions = batch.cells // batch.candidates.shape[1]
        pairs = candidates, batch.anaphors[questions], batch.relations[questions]
        nodes = states.index_select(0, batch.nodes)
        gpu_path = takes_gpu_path(self.path, states.device)
        if isinstance(self.scorer, CompactScorer):
            ends = torch.stack([nodes, states.index_select(0, batch.tails)], 1)
            found = self.scorer(ends, batch.traits, torch.stack(pairs, 1), gpu_path)
        else:
            found = self.scorer(nodes, *pairs, gpu_path)
        scores = found.new_full((batch.candidates.numel(),), -torch.inf).index_copy(
            0, batch.cells, found
        )
        return F.log_softmax(scores.view(batch.candidates.shape), dim=1)

    def summed_loss(self, batch: CohesionBatch, log_probabilities: Tensor) -> Tensor:
        """The paper learns every label, and we any one of a question's."""
        answered = batch.labels.any(1)
        if self.design == "paper":
            losses = -log_probabilities.where(batch.labels, 0).sum(1)
        else:
            losses = -log_probabilities.where(batch.labels, -1e4).logsumexp(1)
        if batch.beliefs is not None:
            losses = divergences(log_probabilities, batch.beliefs, TEMPERATURE).where(
                batch.beliefs.any(1), losses
            )
        return losses.where(answered, 0).sum()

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
        transformer, subwords = (
            (ready.outline, ready.subwords)
            if ready
            else (load_transformer(name), load_subwords(name))
        )
        model = cls(transformer, subwords, path, design_of(name, design))
        if manifest := manifest_if(name, KIND):
            load_weights(model.scorer, model_path(name) / _HEAD_FILE)
            data = manifest["settings"].get("data", {}).get("init_args", {})
            model.max_tokens = data.get("max_tokens") or manifest.get("max_tokens", MAX_TOKENS)
            model.trained = True
            model.null_penalty = manifest.get("null_penalty", 0.0)
            model.na_penalty = manifest.get("na_penalty", 0.0)
        elif isinstance(model.scorer, CompactScorer):
            with torch.no_grad(), threads_limited(1):
                model.scorer.standardise(
                    encode(model.transformer.eval(), typical_tokens(model.subwords))
                )
            model.transformer.train()
        return model

    @classmethod
    def for_analysis(cls, name: str, device: torch.device, int8: bool) -> "CAModel":
        ready = prepared(name, typical_tokens) if int8 and has_x86_kernels(device) else None
        model = cls.load(name, ready=ready)
        model.freeze(
            device,
            fastest_dtype(device),
            int8 and model_identity(name),
            ready.integers if ready else None,
        )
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
        calibration = (
            Calibration(typical_tokens(self.subwords), identity, integers) if identity else None
        )
        top = (
            self.transformer.config.num_hidden_layers
            if has_bert_layers(self.transformer.config)
            else -1
        )
        self._frozen = FrozenEncoder(self.transformer, [top], device, dtype, calibration, self.path)
        del self.transformer
        self.to(device).eval()

    def save(self, folder: Path, base: str | None = None) -> dict[str, Any]:
        """Gives what the folder's manifest must record.

        With a `base`, the encoder is stored as its adapters.
        """
        records: dict[str, Any] = {"max_tokens": self.max_tokens, "design": self.design}
        records |= {"null_penalty": self.null_penalty, "na_penalty": self.na_penalty}
        weights = self.scorer.state_dict()
        if base:
            records |= save_adapters(self.transformer, base, folder)
            weights |= {name: weight.half() for name, weight in weights.items() if weight.ndim > 1}
        else:
            without_adapters(self.transformer).save_pretrained(folder)
        save_file(weights, folder / _HEAD_FILE)
        return records
