"""Neural word alignment as a LightningModule."""

import torch
from lightning.pytorch import LightningModule

from taiyaku.alignment.extraction import Method
from taiyaku.alignment.neural import NeuralAligner, choose_layer, load_encoder
from taiyaku.alignment.stream import AlignedBlock, CorpusBlock
from taiyaku.encoders.loading import model_identity


class AlignerModule(LightningModule):
    """SimAlign and PMIAlign over a multilingual encoder."""

    commands = ("predict",)
    formats = ("pharaoh", "jsonl")

    def __init__(
        self, encoder: str, method: Method = "pmi", layer: int | None = None, batch_tokens: int | None = None
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            method: How similarities become links.
            layer: The layer whose vectors are compared; null is two thirds of the way up, 8 of 12.
            batch_tokens: Tokens in one pass of the encoder; null is 1,024 on a CPU and 65,536 on a GPU.
        """
        super().__init__()
        self.encoder = encoder
        self.method = method
        self.layer = choose_layer(encoder, layer)
        self.batch_tokens = batch_tokens

    @property
    def identity(self) -> object:
        """Everything here that the predictions depend on."""
        return model_identity(self.encoder), self.method, self.layer, self.batch_tokens

    def on_predict_start(self) -> None:
        dtypes = {"bf16": torch.bfloat16, "16": torch.float16}
        dtype = dtypes.get(str(self.trainer.precision).split("-")[0], torch.float32)
        encoder = load_encoder(self.encoder, self.layer, self.trainer.strategy.root_device, dtype)
        self.aligner = NeuralAligner(encoder, self.method, self.batch_tokens)

    def predict_step(self, batch: CorpusBlock) -> AlignedBlock:
        return AlignedBlock(batch, self.aligner(batch.subwords))
