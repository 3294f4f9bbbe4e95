"""CAModel: equations (1) and (2) of the zero-anaphora paper, and its model folder."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.pair_scores import pair_scores
from taiyaku.cohesion.windows import MAX_TOKENS
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path
from taiyaku.encoders.loading import load_subwords, load_transformer, load_weights
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.documents import RELATIONS
from taiyaku.storage.manifest import manifest_if

KIND = "cohesion"
_HEAD_FILE = "cohesion.safetensors"
# In the order of SPECIAL_REFERENTS. Each special token starts as the mean of its word's subwords, which is our choice.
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

    def forward(self, nodes: Tensor, candidates: Tensor, anaphors: Tensor, relations: Tensor, gpu_path: bool) -> Tensor:
        """Equation (2), s_c(t_j, t_i) = v · tanh(W_c t_j + U_c t_i): `[N, H]` and three `[P]` to `[P]`.

        Unlike the paper's, W_c has a bias.
        """
        w, u = (layer(nodes).view(-1, nodes.shape[1]) for layer in (self.candidate, self.anaphor))
        rows_w, rows_u = (node * len(RELATIONS) + relations for node in (candidates, anaphors))
        return pair_scores(w, u, self.score.weight[0], rows_w, rows_u, gpu_path)


class CAModel(nn.Module):
    def __init__(self, transformer: Any, subwords: Subwords, path: ComputePath | None = None) -> None:
        super().__init__()
        self.transformer, self.path = transformer, path
        table = transformer.get_input_embeddings().weight.detach()
        spelled = [
            [piece for piece in ids if piece != subwords.word_start] for ids in subwords.of_words(_SPECIAL_WORDS)
        ]
        special_tokens = torch.stack([table[ids or [subwords.sep]].mean(0) for ids in spelled])
        self.scorer = PairScorer(transformer.config.hidden_size, special_tokens)
        self.trained, self.max_tokens = False, MAX_TOKENS

    def forward(self, batch: CohesionBatch) -> Tensor:
        """Equation (1): the log-probability `[Q, C]` of each question's candidates."""
        words = self.transformer.get_input_embeddings()(batch.tokens.ids)
        specials = self.scorer.special_tokens.to(words.dtype).repeat(len(batch.specials), 1)
        words = words.index_copy(0, batch.specials.flatten(), specials)
        nodes = encode(self.transformer, batch.tokens, words=words, path=self.path).index_select(0, batch.nodes)
        candidates, questions = batch.candidates.flatten()[batch.cells], batch.cells // batch.candidates.shape[1]
        gpu_path = takes_gpu_path(self.path, nodes.device)
        pairs = self.scorer(nodes, candidates, batch.anaphors[questions], batch.relations[questions], gpu_path)
        scores = pairs.new_full((batch.candidates.numel(),), -torch.inf).index_copy(0, batch.cells, pairs)
        return F.log_softmax(scores.view(batch.candidates.shape), dim=1)

    @classmethod
    def load(cls, name: str, path: ComputePath | None = None) -> "CAModel":
        """A trained analyser from its folder, or a new one on any encoder."""
        model = cls(load_transformer(name), load_subwords(name), path)
        if manifest := manifest_if(name, KIND):
            load_weights(model.scorer, Path(name) / _HEAD_FILE)
            data = manifest["settings"].get("data", {}).get("init_args", {})
            model.max_tokens = data.get("max_tokens") or manifest.get("max_tokens", MAX_TOKENS)
            model.trained = True
        return model

    def save(self, folder: Path) -> dict[str, Any]:
        """Gives what the folder's manifest must record."""
        self.transformer.save_pretrained(folder)
        save_file(self.scorer.state_dict(), folder / _HEAD_FILE)
        return {"max_tokens": self.max_tokens}
