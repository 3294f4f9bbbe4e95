"""Neural word alignment as a LightningModule."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule

from taiyaku.alignment.block_links import Links
from taiyaku.alignment.neural.aligner import NeuralAligner
from taiyaku.alignment.neural.batching import BlockMaker, SubwordBlock
from taiyaku.alignment.neural.corpus_block import AlignedBlock, CorpusBlock
from taiyaku.alignment.neural.extraction import LinkMethod, Method
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.encoders.hardware import ComputePath, fastest_dtype
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.introduction import Introduction
from taiyaku.lightning_modules.cluster import refuse_sharding
from taiyaku.shipped.models import ALIGNER

_DTYPES = {"bf16": torch.bfloat16, "16": torch.float16}


class AlignerModule(LightningModule):
    """A learned decoder, SimAlign or PMIAlign over a multilingual encoder.

    Its batch is a `CorpusBlock`, or the `SubwordBlock` that `collator()` makes of pairs of word
    lists.
    """

    commands = ("predict",)
    formats = ("pharaoh", "jsonl")

    def __init__(
        self,
        encoder: str = ALIGNER,
        method: Method | LinkMethod | None = None,
        layer: int | None = None,
        threshold: float | None = None,
        batch_tokens: int | None = None,
        int8: bool | None = None,
        compute_path: ComputePath | None = None,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name, a model folder, taiyaku:aligner or taiyaku:fast-aligner.
            method: How similarities become links; null is the encoder's learned decoder, or else
                pmi.
            layer: The layer whose vectors are compared; null is two thirds of the way up, 8 of 12.
            threshold: The lowest probability of a link; null is 0.4 for a learned decoder, and else
                none.
            batch_tokens: Tokens in one pass of the encoder; null is 65,536 on a GPU, and on a CPU
                512, or 1,024 for a narrow encoder.
            int8: Multiply in 8-bit integers on an x86 CPU; null does unless `--trainer.precision`
                is given.
            compute_path: Compute as suits a CPU or a GPU; null follows the device.
        """
        super().__init__()
        self.save_hyperparameters(ignore=[] if isinstance(method, str | None) else ["method"])
        self.settings = AlignerSettings(
            str(encoder), method, layer, threshold, batch_tokens, int8 is not False, compute_path
        )
        self._aligner: NeuralAligner | None = None

    @property
    def identity(self) -> object:
        """Everything here that the predictions depend on."""
        return self.settings.identity

    def collator(self) -> BlockMaker:
        return self.settings.block_maker()

    def _loaded(self) -> NeuralAligner:
        """The encoder is arranged for one device and number format, so it waits to know those."""
        dtype = fastest_dtype(self.device)
        if self._trainer:
            dtype = _DTYPES.get(self.trainer.precision.split("-")[0], torch.float32)
        aligner = self._aligner
        if not aligner or (aligner.device, aligner.encoder.dtype) != (self.device, dtype):
            self._aligner = aligner = self.settings.load(self.device, dtype)
        return aligner

    def configure_callbacks(self) -> list[Callback]:
        return [Introduction(self.collator)]

    def setup(self, stage: str) -> None:
        refuse_sharding(self.trainer.strategy)
        if self.trainer.precision.startswith("64"):
            raise TaiyakuError(
                "The aligner computes in at most 32 bits. Use the precision 32-true."
            )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if checkpoint["state_dict"]:
            raise TaiyakuError(
                "An aligner predicts from a model folder. Give --model.encoder RUN/model instead."
            )

    def on_predict_start(self) -> None:
        self._loaded()

    def forward(self, batch: SubwordBlock) -> list[Links]:
        """For each pair, the probability of each (source word, target word) that is linked."""
        return self._loaded()(batch)

    def predict_step(self, batch: CorpusBlock | SubwordBlock) -> AlignedBlock | list[Links]:
        if isinstance(batch, SubwordBlock):
            return self(batch)
        return AlignedBlock.of(batch, self._loaded().links(batch.subwords))
