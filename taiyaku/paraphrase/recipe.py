"""Everything that decides a dictionary, but for the corpus."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from taiyaku.alignment.statistical.model import default_symmetrization
from taiyaku.storage.fingerprint import fingerprint

BOTH = ("statistical", "neural")
RECIPES = {"best": BOTH, "paper": BOTH, "statistical": BOTH[:1], "neural": BOTH[1:]}
PAPER_THRESHOLDS = (200.0, 100.0, 50.0, 25.0)


@dataclass(frozen=True)
class Refinements:
    """What `best` adds to tight phrases. `benchmarks/ablation.py` turns each off in turn.

    Attributes:
        drop_fragments: Leave out phrases that begin or end in the middle of a grammatical unit.
        stems: Let the inflections of an English word be one pivot.
        smoothing: Sightings that are added to each pivot's total.
        other_ending: The factor on a paraphrase that ends in another grammatical form.
        drop_relatives: Leave out paraphrases that differ only in particles or inflection.
    """

    drop_fragments: bool = True
    stems: bool = True
    smoothing: int = 10
    other_ending: float = 0.2
    drop_relatives: bool = True


@dataclass(frozen=True)
class Recipe:
    """`links` are files that replace an aligner. What is None is as the recipe has it."""

    name: str = "best"
    links: dict[str, Path] = field(default_factory=dict)
    without: str | None = None
    statistical_model: str | None = None
    symmetrization: str | None = None
    encoder: str | None = None
    method: str | None = None
    max_words: int = 100
    max_length: int | None = None
    word2phrase: tuple[float, ...] = PAPER_THRESHOLDS
    top: int = 20
    refinements: Refinements = Refinements()

    @property
    def sources(self) -> list[str]:
        return [source for source in RECIPES[self.name] if source != self.without]

    @property
    def longest(self) -> int:
        return self.max_length or (5 if self.name == "best" else 7)

    def aligner(self, source: str) -> dict[str, Any]:
        """Where one source's links come from."""
        if source in self.links:
            return {"file": self.links[source].name, "fingerprint": fingerprint(files=[self.links[source]])}
        if source == "statistical":
            model = self.statistical_model or ("ibm2" if self.name == "paper" else "hmm")
            return {"model": model, "symmetrization": self.symmetrization or default_symmetrization(model)}
        if self.name == "best":
            return {"encoder": self.encoder or "sentence-transformers/LaBSE", "method": self.method}
        return {"encoder": self.encoder or "google-bert/bert-base-multilingual-cased", "method": self.method or "pmi"}

    def record(self) -> dict[str, Any]:
        """The settings that a dictionary keeps."""
        own = vars(self.refinements) if self.name == "best" else {"word2phrase": self.word2phrase}
        shared = {"max_words": self.max_words, "max_length": self.longest, "top": self.top}
        return {"recipe": self.name, **{source: self.aligner(source) for source in self.sources}, **shared, **own}
