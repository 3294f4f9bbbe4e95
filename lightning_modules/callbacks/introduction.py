"""The one place where a module and a DataModule learn something of each other."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from lightning.pytorch import Callback, LightningModule


@runtime_checkable
class Serving(Protocol):
    def serve(self, collator: Callable[..., Any], step_size: int | None) -> None: ...


@runtime_checkable
class WithVocabulary(Protocol):
    def english_vocabulary(self) -> list[int]: ...


class Introduction(Callback):
    """Tells one of our DataModules how batches are made, and how many examples a step has.

    A module with a new translation decoder also gets the corpus's vocabulary, unless a checkpoint
    brings one.
    """

    def __init__(
        self,
        collator: Callable[..., Any],
        step_size: int | None = None,
        set_vocabulary: Callable[[Sequence[int]], None] | None = None,
    ) -> None:
        self.collator = collator
        self.step_size = step_size
        self.set_vocabulary = set_vocabulary

    def setup(self, trainer: Any, pl_module: LightningModule, stage: str) -> None:
        data = trainer.datamodule
        if isinstance(data, Serving):
            data.serve(self.collator, self.step_size)
        if (
            self.set_vocabulary
            and isinstance(data, WithVocabulary)
            and stage != "predict"
            and not trainer.ckpt_path
        ):
            self.set_vocabulary(data.english_vocabulary())
