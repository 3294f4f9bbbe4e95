"""Machine translation with masked language modelling as a LightningModule."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback
from torch import Tensor, nn
from torchmetrics import MeanMetric, MetricCollection
from torchmetrics.text import SacreBLEUScore

from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.introduction import Introduction
from taiyaku.lightning_modules.training import Optimization, TrainedModule
from taiyaku.transfer.collators import MaskingCollator
from taiyaku.transfer.masking import Masker
from taiyaku.transfer.translation import (
    KIND,
    SentenceBlock,
    TranslationBatch,
    Translator,
    latin_subwords,
)
from taiyaku.workers import blocks_of, global_seed

log = logging.getLogger(__name__)


class MTMLMModule(TrainedModule):
    """Translation into English, trained jointly with masked language modelling.

    The encoder reads masked Japanese. Its head fills the masks, and a new decoder writes the
    English. Its batch is a `TranslationBatch`, which `collator()` makes of (Japanese, English)
    strings.
    """

    kind = KIND
    commands = ("fit", "validate", "test", "predict")
    formats = ("text",)
    headline = ("loss", "bleu")

    def __init__(
        self,
        encoder: str,
        decoder_layers: int = 6,
        decoder_width: int | None = None,
        vocabulary_size: int = 32_000,
        mlm_weight: float = 1.0,
        frozen_share: float = 0.0,
        label_smoothing: float = 0.1,
        dropout: float = 0.1,
        beam_size: int = 1,
        optimizer: Optimization | None = None,
        compute_path: ComputePath | None = None,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder. A trained translator's brings its
                decoder.
            decoder_layers: The depth of a new decoder.
            decoder_width: Its width, a multiple of 64; null is the encoder's.
            vocabulary_size: It writes this many of the most frequent English subwords of the
                corpus.
            mlm_weight: The weight of the mean masked-word loss beside the mean translation loss.
            frozen_share: The share of all steps, at the start, in which only the decoder learns.
            label_smoothing: For the translation loss in training.
            dropout: The decoder's.
            beam_size: Hypotheses kept while translating; 1 is greedy.
            optimizer: The optimiser's settings.
            compute_path: Compute as suits a CPU or a GPU; null follows the device.
        """
        if min(decoder_layers, vocabulary_size, beam_size) < 1 or (decoder_width or 64) % 64:
            raise TaiyakuError(
                "Decoder sizes and model.beam_size are at least 1, and the width a multiple of 64."
            )
        model = Translator(str(encoder), dropout, compute_path)
        reader = model.encoder
        super().__init__(encoder, reader.transformer, optimizer, compute_path)
        self.model = model
        self.freeze_unused(reader.transformer, lambda tokens: reader.logits(reader.encode(tokens)))
        self.vocabulary_size = vocabulary_size
        self.decoder_size = (decoder_layers, decoder_width)
        self.mlm_weight = mlm_weight
        self.frozen_share = frozen_share
        self.label_smoothing = label_smoothing
        self.beam_size = beam_size
        self.scores = MetricCollection(
            {"mt_loss": MeanMetric(), "mlm_loss": MeanMetric(), "bleu": SacreBLEUScore()},
            compute_groups=False,
        )

    @property
    def identity(self) -> object:
        return model_identity(self.encoder), self.beam_size

    @property
    def new_layers(self) -> nn.Module:
        return self.model.decoder

    def collator(self, **options: Any) -> MaskingCollator:
        """`options` are those of `Masker`, but for `en_mask_ratio`."""
        masker = Masker(self.subwords, en_mask_ratio=None, **options)
        return MaskingCollator(masker, TranslationBatch.of)

    def set_vocabulary(self, subwords: Sequence[int]) -> None:
        """Make a new decoder that writes the first `vocabulary_size` of these ids.

        A trained decoder is kept.
        """
        self._add_decoder(subwords[: self.vocabulary_size])

    def _add_decoder(self, vocabulary: Sequence[int]) -> None:
        if not hasattr(self.model, "decoder"):
            # Starting several processes resets the seed, so the weights must not depend on what was
            # drawn before.
            with torch.random.fork_rng([]):
                torch.default_generator.manual_seed(global_seed())
                self.model.add_decoder(vocabulary, *self.decoder_size)

    def configure_callbacks(self) -> list[Callback]:
        step_size = self.optimization.effective_batch_size
        return [Introduction(self.collator, step_size, self.set_vocabulary)]

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if hasattr(self.model, "decoder") or self.trainer.ckpt_path:
            return
        if stage == "predict":
            raise TaiyakuError(
                f"{self.encoder} has no decoder. "
                "Train one with fit, then give --model.encoder RUN/model."
            )
        log.info(
            "The decoder writes every subword in Latin script. "
            "Call set_vocabulary for a smaller, faster one."
        )
        self._add_decoder(latin_subwords(self.subwords))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        words = checkpoint["state_dict"].get("model.decoder.subwords")
        if words is not None:
            self._add_decoder(words[2:].tolist())
        super().on_load_checkpoint(checkpoint)

    @property
    def _frozen(self) -> bool:
        share = self.frozen_share
        return share > 0 and self.global_step < share * self.trainer.estimated_stepping_batches

    def training_step(self, batch: TranslationBatch) -> Tensor:
        decoder_alone = self._frozen and self.trainer.world_size == 1
        with torch.set_grad_enabled(not decoder_alone):
            states = self.model.encoder.encode(batch.source.tokens)
        losses = self.model.english_losses(batch, states, self.label_smoothing)
        mt_loss = losses.sum() * batch.weight
        self.log_losses(mt_loss=mt_loss)
        if decoder_alone:
            return mt_loss
        mlm_loss = self.model.masked_losses(batch.source, states).sum() * batch.source.weight
        self.log_losses(mlm_loss=mlm_loss)
        return mt_loss + mlm_loss * self.mlm_weight

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        super().on_before_optimizer_step(optimizer)
        # DDP waits for every parameter's gradient, so there the encoder's are computed and dropped.
        if self._frozen:
            self.model.encoder.zero_grad()

    def _text(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True)

    def _translate(self, sentences: Sequence[list[int]]) -> list[str]:
        return list(map(self._text, self.model.translate(sentences, self.beam_size)))

    def forward(self, batch: TranslationBatch) -> list[str]:
        """The translations of the batch's Japanese without its masks, the shortest source first."""
        return self._translate(batch.unmasked())

    def validation_step(self, batch: TranslationBatch) -> None:
        if batch.weight:
            states = self.model.encoder.encode(batch.source.tokens)
            self.scores["mt_loss"].update(self.model.english_losses(batch, states, 0).float())
            self.scores["mlm_loss"].update(self.model.masked_losses(batch.source, states).float())
            references = [[self._text(ids)] for ids in batch.references()]
            self.scores["bleu"].update(self(batch), references)

    def on_validation_epoch_end(self) -> None:
        self.log_scores("test" if self.trainer.testing else "val", self.scores)

    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def predict_step(self, batch: SentenceBlock | TranslationBatch) -> SentenceBlock | list[str]:
        if isinstance(batch, TranslationBatch):
            return self(batch)
        by_length = sorted(batch.sentences.items(), key=lambda item: len(item[1]))
        for block in blocks_of(by_length, batch.batch_size):
            places, sentences = zip(*block, strict=True)
            for place, text in zip(places, self._translate(sentences), strict=True):
                batch.translations[place] = text
        return batch

    def save_weights(self, folder: Path) -> dict[str, Any]:
        return self.model.save(folder)
