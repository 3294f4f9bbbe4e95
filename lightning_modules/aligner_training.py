"""Training an aligner on gold links, or on a teacher's, as a LightningModule."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from torch import Tensor, nn

from taiyaku.alignment.decoder import KIND, DecoderShape, LinkDecoder
from taiyaku.alignment.settings import choose_layer, decoder_for
from taiyaku.alignment.supervised import LinkAccuracy, LinkBatch, TrainedAligner, link_loss
from taiyaku.encoders.loading import load_config, load_transformer
from taiyaku.lightning_modules.training import Optimization, TrainedModule
from taiyaku.storage.manifest import manifest_if

Design = Literal["fast", "accurate"]
_DESIGNS: dict[Design, dict[str, Any]] = {
    "fast": {},
    "accurate": {"joint": True, "members": 3, "dilations": (1, 2, 1, 3, 1), "normed": True},
}


class AlignerTrainingModule(TrainedModule):
    """An encoder's lower layers and a convolutional decoder, with binary cross-entropy on every pair of words."""

    commands = ("fit", "validate")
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
        design: Design = "fast",
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            layer: The most layers that are kept; null is two thirds, or all of a trained aligner's.
            freeze_encoder: Train the decoder alone, on word vectors that are kept in memory.
            new_decoder: Start from nothing, even if the encoder has a decoder for that layer.
            dropout: The decoder's dropout on word vectors.
            optimizer: The optimiser's settings.
            design: `fast` encodes each sentence alone, for one small decoder. `accurate` encodes a pair together, for
                three deeper ones that vote. A trained aligner keeps its own design, unless `new_decoder` is set.
        """
        top = choose_layer(encoder, layer and min(layer, load_config(encoder).num_hidden_layers))
        transformer = load_transformer(encoder, top)
        super().__init__(encoder, transformer, optimizer)
        layers = tuple(sorted({top // 4, top * 5 // 8, top}))
        shape = DecoderShape(transformer.config.hidden_size, layers, **_DESIGNS[design])
        decoder = None if new_decoder else decoder_for(encoder, top)
        if not decoder or not (decoder.shape == shape or manifest_if(encoder, KIND)):
            decoder = LinkDecoder(shape)
        decoder.dropout = dropout
        if freeze_encoder:
            transformer.requires_grad_(False)
        self.model = TrainedAligner(transformer, decoder, freeze_encoder)
        self.accuracy = LinkAccuracy()

    @property
    def new_layers(self) -> nn.Module:
        return self.model.decoder

    def setup(self, stage: str) -> None:
        self.model.decoder.scope = self.data.scope
        self.data.maker = replace(self.data.maker, joint=self.model.decoder.shape.joint)

    def training_step(self, batch: LinkBatch) -> Tensor:
        logits, labels = self.model(batch)
        loss = link_loss(logits, labels)
        self.log("loss", loss / len(batch.lines), prog_bar=True, batch_size=1)
        return loss * batch.weight

    def validation_step(self, batch: LinkBatch) -> None:
        if batch.weight:
            logits, labels = self.model(batch)
            self.accuracy.update(logits, labels, batch.labels)

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val", self.accuracy)

    def export(self, folder: Path, settings: dict[str, Any]) -> None:
        self.model.save(folder, self.tokenizer, settings)
