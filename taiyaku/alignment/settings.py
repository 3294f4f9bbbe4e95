"""What a user asks of a neural aligner, settled against the encoder and any decoder that it has."""

from dataclasses import dataclass
from functools import cached_property

import torch

from taiyaku import sample
from taiyaku.alignment.batching import BlockMaker
from taiyaku.alignment.decoder import KIND, LinkDecoder, decoder_file
from taiyaku.alignment.extraction import Method
from taiyaku.alignment.neural import NeuralAligner
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.encoder import has_bert_layout, max_length
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.loading import load_config, load_tokenizer, load_transformer, model_identity
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.manifest import manifest_if

DEFAULT_ENCODER = "sentence-transformers/LaBSE"


def choose_layer(encoder: str, layer: int | None, option: str = "--model.layer") -> int:
    """`layer`, or else a trained aligner's last, or two thirds of the way up, where SimAlign found alignment best."""
    depth = load_config(encoder).num_hidden_layers
    if layer is None:
        return depth if manifest_if(encoder, KIND) else max(1, round(depth * 2 / 3))
    if not 0 <= layer <= depth:
        raise TaiyakuError(f"{encoder} has layers 0 to {depth}, and no layer {layer}. Set {option}.")
    return layer


def decoder_for(encoder: str, layer: int) -> LinkDecoder | None:
    """The encoder's decoder, if it has one that ends at `layer`."""
    path = decoder_file(encoder)
    decoder = LinkDecoder.load(path) if path else None
    return decoder if decoder and decoder.shape.layers[-1] == layer else None


@dataclass
class AlignerSettings:
    """Without a `method`, the encoder's decoder is used if it has one, and PMI for the pairs that it does not take."""

    encoder: str = DEFAULT_ENCODER
    method: Method | None = None
    layer: int | None = None
    threshold: float | None = None
    batch_tokens: int | None = None
    int8: bool = True

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise TaiyakuError(f"The threshold is a probability above 0 and at most 1, not {self.threshold}.")
        if self.batch_tokens is not None and self.batch_tokens < 1:
            raise TaiyakuError("model.batch_tokens must be at least 1.")
        self.top = choose_layer(self.encoder, self.layer)

    @cached_property
    def decoder(self) -> LinkDecoder | None:
        return None if self.method else decoder_for(self.encoder, self.top)

    @property
    def identity(self) -> str:
        """Changes whenever the links could."""
        files = [path for path in (decoder_file(self.encoder),) if path and self.decoder]
        return fingerprint(model_identity(self.encoder), self, files=files)

    def block_maker(self) -> BlockMaker:
        subwords, limit = Subwords(load_tokenizer(self.encoder)), max_length(load_config(self.encoder))
        if self.decoder:
            return BlockMaker(subwords, limit, self.decoder.scope, self.decoder.shape.joint)
        return BlockMaker(subwords, limit)

    def _calibration(self) -> Packed:
        """Stretches of one to five of the sample's sentences, in both languages."""
        rows = [line.split("\t") for line in sample.PARALLEL.read_text(encoding="utf-8").splitlines()[1:]]
        stretches = (rows[start : start + (1, 2, 5)[start % 3]] for start in range(0, len(rows), 10))
        pairs = [([row[1] for row in stretch], " ".join(row[2] for row in stretch).split()) for stretch in stretches]
        return self.block_maker()(pairs).tokens

    def load(self, device: torch.device, dtype: torch.dtype) -> NeuralAligner:
        if device.type == "cpu":
            keep_freed_memory()
        cut = self.top if has_bert_layout(load_config(self.encoder)) else None
        layers = self.decoder.shape.layers if self.decoder else (self.top,)
        calibration = self._calibration() if self.int8 and dtype != torch.float16 else None
        encoder = FrozenEncoder(load_transformer(self.encoder, cut), layers, device, dtype, calibration)
        return NeuralAligner(encoder, self.method or "pmi", self.batch_tokens, self.decoder, self.threshold)
