"""Machine translation with masked language modelling: the pretrained encoder under a new decoder."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from taiyaku.encoders.adapters import without_adapters
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import load_masked_lm, load_weights
from taiyaku.encoders.packed import Packed, Padding
from taiyaku.encoders.subwords import Subwords
from taiyaku.shipped.models import manifest_if
from taiyaku.transfer.decoder import MAX_LENGTH, Decoder, DecoderSize, DecoderState
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch, MaskedSequence
from taiyaku.transfer.search import BOUNDARY, beam_search

KIND = "translation"
_DECODER_FILE = "decoder.safetensors"
_UNKNOWN = 1
_PADDING = -1


@dataclass
class TranslationBatch(Batch):
    """The batch of `MTMLMModule`.

    Attributes:
        source: B sequences of masked Japanese, with the weight of their masked words.
        english: `[B, L]` their English as subword ids, padded with -1.
        asked: The places in a flat `[B, L + 1]` of each English subword, and of each translation's
            end.
        weight: The summed translation loss times this is the batch's share of a step.
    """

    source: MaskedBatch
    english: Tensor
    asked: Tensor
    weight: float

    @classmethod
    def of(
        cls,
        pairs: Sequence[tuple[MaskedSequence, np.ndarray]],
        weights: tuple[float, float] | None = None,
    ) -> "TranslationBatch":
        """`weights` are those of the masked words and of the translation.

        Without them, each loss is a mean.
        """
        japanese, english = zip(*sorted(pairs, key=lambda pair: len(pair[0].ids)), strict=True)
        padded = pad_sequence([torch.from_numpy(ids).long() for ids in english], True, _PADDING)
        asked = F.pad(padded != _PADDING, (1, 0), value=True).flatten().nonzero()[:, 0]
        masked_weight, weight = weights or (None, 1 / len(asked))
        return cls(MaskedBatch.of(japanese, masked_weight), padded, asked, weight)

    def unmasked(self) -> list[list[int]]:
        tokens = self.source.tokens
        ids = tokens.ids.index_put((self.source.masked,), self.source.labels)
        return [row[1:-1] for run in tokens.by_run(ids) for row in run.tolist()]

    def references(self) -> list[list[int]]:
        return [[piece for piece in row if piece != _PADDING] for row in self.english.tolist()]


def latin_subwords(subwords: Subwords) -> list[int]:
    """Every subword whose letters are all Latin.

    Byte-level tokenisers spell all their subwords so.
    """
    vocabulary = subwords.tokenizer.get_vocab()
    foreign = {
        c
        for c in set("".join(vocabulary))
        if c.isalpha() and "LATIN" not in unicodedata.name(c, "")
    }
    return sorted(
        n
        for piece, n in vocabulary.items()
        if foreign.isdisjoint(piece) and n not in subwords.special
    )


class Translator(nn.Module):
    """`decoder` is None until `add_decoder`, because its vocabulary may come from the corpus."""

    def __init__(
        self, name: str, subwords: Subwords, dropout_rate: float, path: ComputePath | None = None
    ) -> None:
        super().__init__()
        self.encoder = MaskedLanguageModel(load_masked_lm(name), path)
        self.subwords = subwords
        self.dropout_rate = dropout_rate
        self.decoder: Decoder | None = None
        if manifest := manifest_if(name, KIND):
            self.decoder = Decoder(DecoderSize(**manifest["decoder"]), dropout_rate)
            load_weights(self.decoder, Path(name) / _DECODER_FILE)

    def add_decoder(self, vocabulary: Sequence[int], layers: int, width: int | None) -> None:
        """A new decoder that writes the subwords of `vocabulary`."""
        unknown = self.subwords.cls if self.subwords.unk is None else self.subwords.unk
        words = [self.subwords.sep, unknown, *(piece for piece in vocabulary if piece != unknown)]
        encoder_width = self.encoder.transformer.config.hidden_size
        self.decoder = Decoder(
            DecoderSize(layers, width or encoder_width, len(words), encoder_width),
            self.dropout_rate,
        )
        self.decoder.subwords.copy_(torch.tensor(words))

    def _start(self, tokens: Packed, states: Tensor) -> tuple[Decoder, DecoderState]:
        assert self.decoder is not None
        padding = Padding.of(tokens)
        return self.decoder, self.decoder.start(padding.pad(states), padding.real)

    def forward(self, batch: TranslationBatch) -> tuple[Tensor, Tensor, Tensor]:
        """From one pass of the encoder: the masked words' logits, and the English words' logits and
        labels.
        """
        states = self.encoder.encode(batch.source.tokens)
        return self.encoder.logits(
            states.index_select(0, batch.source.masked)
        ), *self.english_logits(batch, states)

    def english_logits(self, batch: TranslationBatch, states: Tensor) -> tuple[Tensor, Tensor]:
        """The English words' logits and labels, given the encoder's `states` `[T, H]`."""
        decoder, state = self._start(batch.source.tokens, states)
        numbers = torch.full((self.subwords.size,), _UNKNOWN, device=states.device)
        numbers[decoder.subwords] = torch.arange(len(decoder.subwords), device=states.device)
        words = numbers[batch.english].masked_fill(batch.english == _PADDING, BOUNDARY)
        written = (
            decoder(F.pad(words, (1, 0), value=BOUNDARY), state)
            .flatten(0, 1)
            .index_select(0, batch.asked)
        )
        return decoder.logits(written), F.pad(words, (0, 1), value=BOUNDARY).flatten()[batch.asked]

    @torch.no_grad()
    def translate(self, sentences: Sequence[Sequence[int]], beam: int) -> list[list[int]]:
        """Subword ids to subword ids.

        A translation may be twice as long as its source, and ten more.
        """
        device = next(self.parameters()).device
        tokens = Packed.of(
            [np.array([self.subwords.cls, *ids, self.subwords.sep]) for ids in sentences]
        ).to(device)
        decoder, state = self._start(tokens, self.encoder.encode(tokens))
        limits = torch.tensor(
            [min(2 * len(ids) + 10, MAX_LENGTH - 1) for ids in sentences], device=device
        )
        return [
            decoder.subwords[words].tolist() for words in beam_search(decoder, state, beam, limits)
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        """Gives what the folder's manifest must record."""
        assert self.decoder is not None
        without_adapters(self.encoder.transformer).save_pretrained(folder)
        save_file(self.decoder.state_dict(), folder / _DECODER_FILE)
        return {"decoder": asdict(self.decoder.size)}


@dataclass
class SentenceBlock(Batch):
    """Consecutive lines to translate `batch_size` at a time, as subword ids.

    A skipped one has none.
    """

    index: int
    sentences: list[list[int]]
    skipped: list[tuple[int, str]]
    batch_size: int = 8


@dataclass
class TranslatedBlock(Batch):
    index: int
    translations: list[str]
    skipped: list[tuple[int, str]]

    @property
    def size(self) -> int:
        return len(self.translations)

    def render(self, format: str) -> bytes:
        return "".join(f"{' '.join(text.split())}\n" for text in self.translations).encode()
