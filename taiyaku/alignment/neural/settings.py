"""What a user asks of a neural aligner, settled against the encoder and any decoder that it has."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from taiyaku.alignment.associations import SHIPPED_TABLE
from taiyaku.alignment.neural.aligner import NeuralAligner
from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.decoder import KIND, LinkDecoder, decoder_file
from taiyaku.alignment.neural.extraction import LinkMethod, Method
from taiyaku.encoders.families import has_bert_layers, max_length
from taiyaku.encoders.frozen import Calibration, FrozenEncoder
from taiyaku.encoders.hardware import ComputePath, choose_device, fastest_dtype
from taiyaku.encoders.loading import (
    base_encoder,
    load_config,
    load_subwords,
    load_transformer,
    model_identity,
)
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER, manifest_if
from taiyaku.storage.fingerprint import fingerprint, object_identity

# Twelve model-written passages of one to five sentences, in both languages.
_CALIBRATION = Path(__file__).with_name("calibration.tsv")
# In subwords a side.
_LONGEST_WHOLE = 40
_SHIPPED = ALIGNER, FAST_ALIGNER


def choose_layer(encoder: str, layer: int | None) -> int:
    """By default a trained aligner's last, or two thirds of the way up, as SimAlign found best."""
    depth = load_config(encoder).num_hidden_layers
    if layer is None:
        manifest = manifest_if(encoder, KIND)
        return manifest.get("layers", depth) if manifest else max(1, round(depth * 2 / 3))
    if not 0 <= layer <= depth:
        raise TaiyakuError(
            f"{encoder} has layers 0 to {depth}, and no layer {layer}. Set --model.layer."
        )
    return layer


def decoder_for(encoder: str, layer: int) -> LinkDecoder | None:
    """The encoder's decoder, if it has one that ends at `layer`."""
    path = decoder_file(encoder)
    decoder = LinkDecoder.load(path) if path else None
    return decoder if decoder and decoder.shape.layers[-1] == layer else None


@dataclass
class AlignerSettings:
    """Without a `method`, the encoder's decoder links the pairs that it takes, and PMI the others.

    A shipped aligner's adapters serve its decoder alone. All else is left to the untouched encoder
    under them.
    """

    encoder: str = ALIGNER
    method: Method | LinkMethod | None = None
    layer: int | None = None
    threshold: float | None = None
    batch_tokens: int | None = None
    int8: bool = True
    compute_path: ComputePath | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise TaiyakuError(
                f"The threshold is a probability above 0 and at most 1, not {self.threshold}."
            )
        if self.batch_tokens is not None and self.batch_tokens < 1:
            raise TaiyakuError("model.batch_tokens must be at least 1.")
        self.top = choose_layer(self.encoder, self.layer)
        if self.encoder in _SHIPPED and not self.decoder:
            self.encoder = base_encoder(self.encoder)
            self.top = choose_layer(self.encoder, self.layer)
            del self.decoder

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "decoder"}

    @cached_property
    def decoder(self) -> LinkDecoder | None:
        return None if self.method else decoder_for(self.encoder, self.top)

    @property
    def identity(self) -> str:
        """Changes whenever the links could."""
        files = [SHIPPED_TABLE, decoder_file(self.encoder) if self.decoder else None]
        method = (
            self.method if isinstance(self.method, str | None) else object_identity(self.method)
        )
        values = [
            self.encoder,
            method,
            self.layer,
            self.threshold,
            self.batch_tokens,
            self.int8,
            self.compute_path,
        ]
        return fingerprint(model_identity(self.encoder), values, files=filter(None, files))

    def block_maker(self) -> BlockMaker:
        subwords = load_subwords(self.encoder)
        limit = max_length(load_config(self.encoder))
        # A named method follows its paper wherever the encoder allows.
        longest_whole = limit if self.method else _LONGEST_WHOLE
        if not self.decoder:
            return BlockMaker(subwords, limit, longest_whole=longest_whole)
        shape = self.decoder.shape
        scope = self.decoder.scope
        return BlockMaker(subwords, limit, scope, shape.joint, longest_whole, shape.whole_words)

    def _calibration(self) -> Calibration:
        lines = _CALIBRATION.read_text("utf-8").splitlines()
        pairs = [(ja.split(), en.split()) for ja, en in (line.split("\t") for line in lines)]
        maker = replace(self.block_maker(), longest_whole=None)
        return Calibration(maker(pairs).tokens, model_identity(self.encoder))

    def _encoder(
        self, device: torch.device, dtype: torch.dtype, sibling: FrozenEncoder | None = None
    ) -> FrozenEncoder:
        depth = self.top if has_bert_layers(load_config(self.encoder)) else None
        transformer = load_transformer(self.encoder, depth)
        if sibling:
            # The subword table is most of an encoder, and a device needs it only once.
            transformer.set_input_embeddings(sibling.word_vectors)
        layers = self.decoder.shape.layers if self.decoder else [self.top]
        in_integers = self.int8 and device.type == "cpu" and dtype != torch.float16
        calibration = self._calibration() if in_integers else None
        return FrozenEncoder(transformer, layers, device, dtype, calibration, self.compute_path)

    def load(
        self, device: torch.device | None = None, dtype: torch.dtype | None = None
    ) -> NeuralAligner:
        """By default on the settings' own device, in its fastest number format."""
        device = device or choose_device(self.device)
        dtype = dtype or fastest_dtype(device)
        encoder = self._encoder(device, dtype)

        def load_untouched() -> FrozenEncoder:
            untouched = replace(self, encoder=base_encoder(self.encoder), layer=None)
            return untouched._encoder(device, dtype, encoder)

        return NeuralAligner(
            encoder,
            self.method or "pmi",
            self.batch_tokens,
            self.decoder,
            self.threshold,
            load_untouched if self.encoder in _SHIPPED else None,
        )
