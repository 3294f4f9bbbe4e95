"""Machine translation with masked language modelling: the pretrained encoder under a new decoder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from taiyaku.encoders.loading import load_masked_lm, load_weights
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.storage.manifest import manifest_if, write_manifest
from taiyaku.transfer.decoder import MAX_LENGTH, Decoder, DecoderSize, DecoderState
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch
from taiyaku.transfer.search import BOUNDARY, beam_search

_KIND, _DECODER_FILE = "translation", "decoder.safetensors"
_UNKNOWN = 1
_PADDING = -1


@dataclass
class TranslationBatch:
    """Masked Japanese, and in the same order its English `[B, L]` as subword ids, padded with -1.

    The summed translation loss times `weight` is this batch's share; `source` has its own for masked words.
    """

    source: MaskedBatch
    english: Tensor
    weight: float

    @classmethod
    def of(cls, source: MaskedBatch, english: Sequence[np.ndarray], weight: float) -> "TranslationBatch":
        return cls(source, pad_sequence(list(map(torch.from_numpy, english)), True, _PADDING), weight)

    def unmasked(self) -> list[list[int]]:
        tokens = self.source.tokens
        ids = tokens.ids.index_put((self.source.masked,), self.source.labels)
        return [row[1:-1] for run in tokens.by_run(ids) for row in run.tolist()]

    def references(self) -> list[list[int]]:
        return [[piece for piece in row if piece != _PADDING] for row in self.english.tolist()]


class Translator(nn.Module):
    """`decoder` is None until `add_decoder`, because its vocabulary comes from the corpus."""

    def __init__(self, name: str, subwords: Subwords, dropout_rate: float) -> None:
        super().__init__()
        self.encoder = MaskedLanguageModel(load_masked_lm(name))
        self.subwords, self.dropout_rate = subwords, dropout_rate
        self.decoder: Decoder | None = None
        if manifest := manifest_if(name, _KIND):
            self.decoder = Decoder(DecoderSize(**manifest["decoder"]), dropout_rate)
            load_weights(self.decoder, Path(name) / _DECODER_FILE)

    def add_decoder(self, counts: np.ndarray, vocabulary_size: int, layers: int, width: int | None) -> None:
        """A new decoder over the most frequent subwords, given how often each is in the English side."""
        frequent = np.argsort(-counts, kind="stable")[: min(vocabulary_size, np.count_nonzero(counts))]
        unknown = self.subwords.cls if self.subwords.unk is None else self.subwords.unk
        words = [self.subwords.sep, unknown, *frequent[frequent != unknown]]
        encoder_width = self.encoder.transformer.config.hidden_size
        self.decoder = Decoder(
            DecoderSize(layers, width or encoder_width, len(words), encoder_width), self.dropout_rate
        )
        self.decoder.subwords.copy_(torch.tensor(words))

    def _start(self, tokens: Packed, states: Tensor) -> tuple[Decoder, DecoderState]:
        assert self.decoder is not None
        rows = [row for run in tokens.by_run(states) for row in run]
        lengths = torch.tensor([len(row) for row in rows], device=states.device)
        real = torch.arange(max(map(len, rows)), device=states.device) < lengths[:, None]
        return self.decoder, self.decoder.start(pad_sequence(rows, batch_first=True), real)

    def forward(self, batch: TranslationBatch) -> tuple[Tensor, Tensor, Tensor]:
        """From one pass of the encoder: the masked words' logits, and the English words' logits and labels."""
        states = self.encoder.encode(batch.source.tokens)
        return self.encoder.logits(states[batch.source.masked]), *self.english_logits(batch, states)

    def english_logits(self, batch: TranslationBatch, states: Tensor) -> tuple[Tensor, Tensor]:
        """The English words' logits and labels, given the encoder's `states` `[T, H]`."""
        decoder, state = self._start(batch.source.tokens, states)
        numbers = torch.full((self.subwords.size,), _UNKNOWN, device=states.device)
        numbers[decoder.subwords] = torch.arange(len(decoder.subwords), device=states.device)
        real = batch.english != _PADDING
        words = numbers[batch.english].masked_fill(~real, BOUNDARY)
        boundary = words.new_full((len(words), 1), BOUNDARY)
        asked = torch.cat([boundary == BOUNDARY, real], dim=1)
        written = decoder(torch.cat([boundary, words], dim=1), state)[asked]
        labels = torch.cat([words, boundary], dim=1)[asked]
        return decoder.logits(written), labels

    @torch.no_grad()
    def translate(self, sentences: Sequence[Sequence[int]], beam: int) -> list[list[int]]:
        """Subword ids to subword ids. A translation may be twice as long as its source, and ten more."""
        device = next(self.parameters()).device
        tokens = Packed.of([np.array([self.subwords.cls, *ids, self.subwords.sep]) for ids in sentences]).to(device)
        decoder, state = self._start(tokens, self.encoder.encode(tokens))
        limits = torch.tensor([min(2 * len(ids) + 10, MAX_LENGTH - 1) for ids in sentences], device=device)
        return [decoder.subwords[words].tolist() for words in beam_search(decoder, state, beam, limits)]

    def save(self, folder: Path, settings: dict[str, Any]) -> None:
        assert self.decoder is not None
        self.encoder.transformer.save_pretrained(folder)
        save_file(self.decoder.state_dict(), folder / _DECODER_FILE)
        write_manifest(folder, _KIND, settings, decoder=asdict(self.decoder.size))


class SentenceBlock:
    """Consecutive lines to translate, as subword ids; a skipped one has none. Lightning passes it through."""

    def __init__(self, index: int, sentences: list[list[int]], skipped: list[tuple[int, str]]) -> None:
        self.index, self.sentences, self.skipped = index, sentences, skipped


@dataclass(frozen=True)
class TranslatedBlock:
    index: int
    translations: list[str]
    skipped: list[tuple[int, str]]

    @property
    def size(self) -> int:
        return len(self.translations)

    def render(self, format: str) -> str:
        return "".join(f"{' '.join(text.split())}\n" for text in self.translations)
