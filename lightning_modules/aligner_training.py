"""Training an aligner on gold links, or on a teacher's, as a LightningModule."""

import logging
import warnings
from pathlib import Path
from typing import Any, Literal

from torch import Tensor, nn

from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.decoder import (
    DECODER_FILE,
    KIND,
    DecoderShape,
    LinkDecoder,
    link_probabilities,
)
from taiyaku.alignment.neural.languages import Scope
from taiyaku.alignment.neural.settings import choose_layer, decoder_for
from taiyaku.alignment.neural.supervised import (
    LinkAccuracy,
    LinkBatch,
    LinkCollator,
    TrainedAligner,
    link_loss,
)
from taiyaku.encoders.adapters import save_adapters, without_adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.families import max_length
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import base_encoder, load_config, load_transformer
from taiyaku.encoders.pruning import take_widths
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.training import Optimization, TrainedModule
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER, manifest_if

log = logging.getLogger(__name__)

Design = Literal["fast", "accurate", "bulk"]
_DESIGNS: dict[Design, dict[str, Any]] = {
    "fast": {},
    "accurate": {"joint": True, "members": 3, "dilations": (1, 2, 1, 3, 1), "normed": True},
    "bulk": {"whole_words": True},
}

_SHIPPED_DESIGNS: dict[str, Design] = {ALIGNER: "accurate", FAST_ALIGNER: "bulk"}


class AlignerTrainingModule(TrainedModule):
    """An encoder's lower layers and a convolutional decoder, which learn from pairs with links.

    The loss is the binary cross-entropy of every pair of words. Its batch is a `LinkBatch`, which
    `collator()` makes of `LabelledPair`s.
    """

    kind = KIND
    headline = ("precision", "recall", "f1")
    monitor = "val/f1"

    def __init__(
        self,
        encoder: str,
        layer: int | None = None,
        freeze_encoder: bool = False,
        new_decoder: bool = False,
        dropout: float = 0.2,
        optimizer: Optimization | None = None,
        design: Design | None = None,
        compute_path: ComputePath | None = None,
        associations: bool = False,
        encoder_dropout: bool = True,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            layer: The most layers that are kept; null is two thirds, or all of a trained aligner's.
            freeze_encoder: Train the decoder alone, on word vectors that are kept in memory.
            new_decoder: Start from nothing, even if the encoder has a decoder for that layer.
            dropout: The decoder's dropout on word vectors.
            optimizer: The optimiser's settings.
            design: `fast` encodes each sentence alone, for one small decoder. `accurate` encodes a
                pair together, for three deeper ones that vote. `bulk` is `fast` with one token for
                each word. A trained aligner keeps its own design, unless `new_decoder` is set. Null
                is a shipped aligner's own, and otherwise `fast`.
            compute_path: Compute as suits a CPU or a GPU; null follows the device.
            associations: A new decoder also reads the shipped table of words that are often linked.
            encoder_dropout: Keep the encoder's own dropout. A student with plenty of pairs learns
                faster without it.
        """
        encoder = str(encoder)
        design = design or _SHIPPED_DESIGNS.get(encoder, "fast")
        if encoder == ALIGNER:
            has_its_depth = layer in (None, choose_layer(encoder, None))
            if design != "accurate" or not has_its_depth:
                encoder = base_encoder(encoder)
                message = "%s has another design or depth, so training starts from untouched %s."
                log.warning(message, ALIGNER, encoder)
        depth = load_config(encoder).num_hidden_layers
        top = choose_layer(encoder, layer and min(layer, depth))
        transformer = load_transformer(encoder, top)
        super().__init__(encoder, transformer, optimizer, compute_path)
        layers = tuple(sorted({top // 4, top * 5 // 8, top}))
        shape = DecoderShape(transformer.config.hidden_size, layers, **_DESIGNS[design])
        decoder = None if new_decoder else decoder_for(encoder, top)
        if not decoder or not (decoder.shape == shape or manifest_if(encoder, KIND)):
            decoder = LinkDecoder.with_associations(shape) if associations else LinkDecoder(shape)
        decoder.dropout = dropout
        self.freeze_unused(transformer, lambda tokens: encode(transformer, tokens, layers))
        if not encoder_dropout:
            transformer.eval()
            warnings.filterwarnings("ignore", "Found .* in eval mode at the start of training")
        if freeze_encoder:
            transformer.requires_grad_(False)
        self.model = TrainedAligner(transformer, decoder, freeze_encoder, compute_path)
        self.accuracy = LinkAccuracy()

    @property
    def new_layers(self) -> nn.Module:
        return self.model.decoder

    def collator(self, scope: Scope = "all") -> LinkCollator:
        """With the `scope` of `japanese`, the trained decoder leaves other languages to PMI."""
        limit = max_length(self.model.transformer.config)
        shape = self.model.decoder.shape
        maker = BlockMaker(self.subwords, limit, "all", shape.joint, whole_words=shape.whole_words)
        return LinkCollator(maker, scope)

    def forward(self, batch: LinkBatch) -> Tensor:
        """The probability of a link between each two words, `[B, S, T]` as `batch.labels`."""
        words = self.model.padded_words(batch.block)
        padded = link_probabilities(self.model.logits(words)) * words.real()
        return padded.new_zeros(batch.labels.shape).index_put(
            words.places(), padded, accumulate=True
        )

    def training_step(self, batch: LinkBatch) -> Tensor:
        self.model.decoder.scope = batch.scope
        loss = link_loss(*self.model(batch)) * batch.weight
        self.log_losses(loss=loss)
        return loss

    def validation_step(self, batch: LinkBatch) -> None:
        if batch.weight:
            logits, labels = self.model(batch)
            self.accuracy.update(logits, labels, batch.labels)

    test_step = validation_step

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val", self.accuracy)

    def on_test_epoch_end(self) -> None:
        self.log_scores("test", self.accuracy)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        decoder = self.model.decoder
        checkpoint.update(
            taiyaku_scope=decoder.scope,
            taiyaku_whole_words=decoder.shape.whole_words,
            taiyaku_channels=decoder.shape.channels,
        )

    def _become_the_earlier_fast_aligner(self, checkpoint: dict[str, Any]) -> None:
        """It had six layers, and later four that were narrowed."""
        whole_words = checkpoint.get("taiyaku_whole_words")
        saved = checkpoint["state_dict"]
        self.model = AlignerTrainingModule(
            base_encoder(self.encoder),
            layer=4 if whole_words else 6,
            freeze_encoder=self.model.frozen,
            dropout=self.model.decoder.dropout,
            optimizer=self.optimization,
            design="bulk" if whole_words else "fast",
            compute_path=self.compute_path,
            associations=True,
            encoder_dropout=self.model.transformer.training,
        ).model
        take_widths(self.model.transformer, self, saved)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.encoder in _SHIPPED_DESIGNS and "taiyaku_channels" not in checkpoint:
            # Those names were other models. The checkpoint has all weights, and is exported whole.
            self.base = None
            if self.encoder == FAST_ALIGNER:
                self._become_the_earlier_fast_aligner(checkpoint)
        super().on_load_checkpoint(checkpoint)
        decoder = self.model.decoder
        if checkpoint.get("taiyaku_whole_words", False) != decoder.shape.whole_words:
            raise TaiyakuError(
                "The checkpoint is of another design. Use the config.yaml of the run that made it."
            )
        decoder.scope = checkpoint.get("taiyaku_scope", decoder.scope)

    def save_weights(self, folder: Path) -> dict[str, Any]:
        transformer = self.model.transformer
        self.model.decoder.save(folder / DECODER_FILE)
        if not self.base:
            without_adapters(transformer).save_pretrained(folder)
            return {}
        layers = transformer.config.num_hidden_layers
        return save_adapters(transformer, self.base, folder) | {"layers": layers}
