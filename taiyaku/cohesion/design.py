"""The two designs of an analyser, and which one a model has."""

from typing import Literal

from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import manifest_if

KIND = "cohesion"
Design = Literal["paper", "compact"]
"""CAModel as it was published, or ours, which has a smaller scorer and also finds dependencies."""


def design_of(encoder: str, asked: Design | None) -> Design:
    """A trained analyser keeps its design.

    On any other encoder it is the one that is `asked` for, or the paper's.
    """
    if not (manifest := manifest_if(encoder, KIND)):
        return asked or "paper"
    stored = manifest.get("design", "paper")
    if asked not in (None, stored):
        raise TaiyakuError(
            f"{encoder} has the {stored} design, not the {asked} one. Set --model.design {stored}."
        )
    return stored
