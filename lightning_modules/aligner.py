"""Neural word alignment as a LightningModule."""

import torch
from lightning.pytorch import LightningModule

from taiyaku.alignment.extraction import Method
from taiyaku.alignment.settings import AlignerSettings
from taiyaku.alignment.stream import AlignedBlock, CorpusBlock


class AlignerModule(LightningModule):
    """A learned decoder, SimAlign or PMIAlign over a multilingual encoder."""

    commands = ("predict",)
    formats = ("pharaoh", "jsonl")

    def __init__(
        self,
        encoder: str,
        method: Method | None = None,
        layer: int | None = None,
        threshold: float | None = None,
        batch_tokens: int | None = None,
        int8: bool | None = None,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            method: How similarities become links; null is the encoder's learned decoder, or else pmi.
            layer: The layer whose vectors are compared; null is two thirds of the way up, 8 of 12.
            threshold: The lowest probability of a link; null is 0.4 for a learned decoder, and else none.
            batch_tokens: Tokens in one pass of the encoder; null is 512 on a CPU and 65,536 on a GPU.
            int8: Multiply in 8-bit integers on an x86 CPU; null does unless `trainer.precision` is given.
        """
        super().__init__()
        self.settings = AlignerSettings(encoder, method, layer, threshold, batch_tokens, int8 is not False)
        self.int8 = int8

    def keep_precision(self) -> None:
        """The user has named a precision."""
        self.settings.int8 = bool(self.int8)

    @property
    def identity(self) -> object:
        """Everything here that the predictions depend on."""
        return self.settings.identity

    def on_predict_start(self) -> None:
        dtypes = {"bf16": torch.bfloat16, "16": torch.float16}
        dtype = dtypes.get(str(self.trainer.precision).split("-")[0], torch.float32)
        self.aligner = self.settings.load(self.trainer.strategy.root_device, dtype)
        self.aligner.encoder.read_subword_table()

    def predict_step(self, batch: CorpusBlock) -> AlignedBlock:
        return AlignedBlock(batch, self.aligner(batch.subwords))
