"""The one place where a module and a DataModule learn something of each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lightning.pytorch import Callback


@dataclass(eq=False)
class Introduction(Callback):
    """Tells one of our DataModules how batches are made, and how many examples a step has.

    A module with a new translation decoder also gets the corpus's vocabulary, unless a checkpoint
    brings one.
    """

    collator: Callable[..., Any]
    step_size: int | None = None
    set_vocabulary: Callable[[Sequence[int]], None] | None = None

    def setup(self, trainer: Any, pl_module: object, stage: str) -> None:
        data = trainer.datamodule
        if hasattr(data, "serve"):
            data.serve(self.collator, self.step_size)
        is_new = stage != "predict" and not trainer.ckpt_path
        if self.set_vocabulary and is_new and hasattr(data, "english_vocabulary"):
            self.set_vocabulary(data.english_vocabulary())
