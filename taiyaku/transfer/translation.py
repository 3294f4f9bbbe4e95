"""Translation with masked language modelling: the pretrained encoder under a new decoder."""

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
from taiyaku.encoders.loading import load_masked_lm, load_subwords, load_weights
from taiyaku.encoders.packed import Packed, Padding
from taiyaku.encoders.subwords import Subwords
from taiyaku.shipped.models import manifest_if
from taiyaku.transfer.decoder import MAX_LENGTH, Decoder, DecoderSize, DecoderState
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch, MaskedSequence, shortest_first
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
        cls, sequences: Sequence[MaskedSequence], weights: tuple[float, float] | None = None
    ) -> "TranslationBatch":
        """Without the `weights` of the masked words and of the translation, each loss is a mean."""
        english = [torch.tensor(sequence.english) for sequence in shortest_first(sequences)]
        padded = pad_sequence(english, True, _PADDING).long()
        asked = F.pad(padded != _PADDING, (1, 0), value=True).flatten().nonzero()[:, 0]
        masked_weight, weight = weights or (None, 1 / len(asked))
        return cls(MaskedBatch.of(sequences, masked_weight), padded, asked, weight)

    def unmasked(self) -> list[list[int]]:
        source = self.source
        ids = source.tokens.ids.index_put((source.masked,), source.labels)
        return [row[1:-1] for run in source.tokens.by_run(ids) for row in run.tolist()]

    def references(self) -> list[list[int]]:
        return [row[row != _PADDING].tolist() for row in self.english.cpu()]


def latin_subwords(subwords: Subwords) -> list[int]:
    """Every subword whose letters are all Latin, as those of a byte-level tokeniser all are."""
    vocabulary = subwords.tokenizer.get_vocab()
    letters = filter(str.isalpha, set("".join(vocabulary)))
    foreign = {letter for letter in letters if "LATIN" not in unicodedata.name(letter, "")}
    latin = {vocabulary[piece] for piece in filter(foreign.isdisjoint, vocabulary)}
    return sorted(latin - subwords.special)


class Translator(nn.Module):
    """It has no `decoder` until `add_decoder`, because the vocabulary may come from the corpus."""

    decoder: Decoder

    def __init__(self, name: str, dropout_rate: float, path: ComputePath | None) -> None:
        super().__init__()
        self.encoder = MaskedLanguageModel(load_masked_lm(name), path)
        self.subwords = load_subwords(name)
        self.dropout_rate = dropout_rate
        if manifest := manifest_if(name, KIND):
            self.decoder = Decoder(DecoderSize(**manifest["decoder"]), dropout_rate)
            load_weights(self.decoder, Path(name, _DECODER_FILE))

    def add_decoder(self, vocabulary: Sequence[int], layers: int, width: int | None) -> None:
        """A new decoder that writes the subwords of `vocabulary`."""
        subwords = self.subwords
        unknown = subwords.cls if subwords.unk is None else subwords.unk
        words = [subwords.sep, unknown, *(piece for piece in vocabulary if piece != unknown)]
        vectors = self.encoder.transformer.get_input_embeddings().weight
        encoder_width = self.encoder.transformer.config.hidden_size
        size = DecoderSize(layers, width or encoder_width, len(words), encoder_width)
        self.decoder = Decoder(size, self.dropout_rate)
        self.decoder.take_words(words, vectors)

    def _start(self, tokens: Packed, states: Tensor) -> DecoderState:
        padding = Padding.of(tokens)
        return self.decoder.start(padding.pad(states), padding.real)

    def masked_losses(self, batch: MaskedBatch, states: Tensor) -> Tensor:
        """`[M]` the loss of each masked subword, given the encoder's `states` `[T, H]`."""
        logits = self.encoder.logits(states.index_select(0, batch.masked))
        return F.cross_entropy(logits, batch.labels, reduction="none")

    def english_losses(self, batch: TranslationBatch, states: Tensor, smoothing: float) -> Tensor:
        """The loss of each English subword that is `asked`, given the same `states`."""
        decoder = self.decoder
        state = self._start(batch.source.tokens, states)
        numbers = batch.english.new_full([self.subwords.size], _UNKNOWN)
        numbers[decoder.subwords] = torch.arange(decoder.size.vocabulary, device=states.device)
        words = numbers[batch.english].masked_fill(batch.english == _PADDING, BOUNDARY)
        written = decoder(F.pad(words, (1, 0), value=BOUNDARY), state)
        logits = decoder.logits(written.flatten(0, 1).index_select(0, batch.asked))
        labels = F.pad(words, (0, 1), value=BOUNDARY).flatten()[batch.asked]
        return F.cross_entropy(logits, labels, reduction="none", label_smoothing=smoothing)

    @torch.no_grad()
    def translate(self, sentences: Sequence[Sequence[int]], beam: int) -> list[list[int]]:
        """Subword ids to subword ids. A translation may be twice as long, and ten more."""
        subwords = self.decoder.subwords
        framed = [np.array([self.subwords.cls, *ids, self.subwords.sep]) for ids in sentences]
        tokens = Packed.of(framed).to(subwords.device)
        state = self._start(tokens, self.encoder.encode(tokens))
        limits = subwords.new_tensor([min(2 * len(ids) + 10, MAX_LENGTH - 1) for ids in sentences])
        translations = beam_search(self.decoder, state, beam, limits)
        return [subwords[words].tolist() for words in translations]

    def save(self, folder: Path) -> dict[str, Any]:
        """Gives what the folder's manifest must record."""
        without_adapters(self.encoder.transformer).save_pretrained(folder)
        save_file(self.decoder.state_dict(), folder / _DECODER_FILE)
        return {"decoder": asdict(self.decoder.size)}


@dataclass
class SentenceBlock(Batch):
    """Consecutive lines to translate `batch_size` at a time, which `predict` fills in.

    Attributes:
        sentences: The subword ids of each line that is not skipped, by its place in the block.
        translations: One for each line.
    """

    index: int
    batch_size: int
    sentences: dict[int, list[int]]
    skipped: list[tuple[int, str]]
    translations: list[str]

    def render(self, format: str) -> bytes:
        return "".join(" ".join(text.split()) + "\n" for text in self.translations).encode()
