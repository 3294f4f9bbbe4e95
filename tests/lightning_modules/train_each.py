"""A user's script: every trainable module with a stock Trainer.

Arguments: encoder, folder, devices.
"""

import sys

from lightning import Trainer, seed_everything

from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.datamodules.links import GoldLinksDataModule
from taiyaku.datamodules.translation import TranslationDataModule
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.lightning_modules.cohesion import CohesionModule
from taiyaku.lightning_modules.mt_mlm import MTMLMModule
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.lightning_modules.training import Optimization

RECIPES = {
    TLMModule: (YomiuriDataModule, {}),
    MTMLMModule: (TranslationDataModule, {"dropout": 0.0, "decoder_layers": 1}),
    CohesionModule: (CohesionDataModule, {}),
    AlignerTrainingModule: (GoldLinksDataModule, {"dropout": 0.0}),
}


def train_each(encoder, folder, devices):
    for kind, (data, options) in RECIPES.items():
        seed_everything(0)
        # With a large epsilon a step is proportional to its gradient, so a wrong scale would show.
        module = kind(
            encoder,
            optimizer=Optimization(0.3, effective_batch_size=7, eps=1.0, warmup=0),
            **options,
        )
        root = f"{folder}/{kind.__name__}"
        strategy = "ddp" if devices > 1 else "auto"
        trainer = Trainer(
            accelerator="cpu",
            devices=devices,
            strategy=strategy,
            max_epochs=1,
            default_root_dir=root,
        )
        trainer.fit(module, data("taiyaku:sample", encoder, batch_size=2))
        module.export(f"{root}/model", {})


if __name__ == "__main__":
    train_each(sys.argv[1], sys.argv[2], int(sys.argv[3]))
