"""Everything that decides a dictionary, but for the corpus."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from taiyaku.language.tokenizers import Tokenizer
from taiyaku.phrases.glosses import WordList
from taiyaku.phrases.stages.aligners import BULK, HMM, LinkSource, NeuralLinks, StatisticalLinks


@dataclass(frozen=True)
class PaperMethod:
    """The paper's steps: Moses's phrases from each aligner, and the product of their scores.

    Attributes:
        word2phrase: The threshold of each pass. Without any, every multi-word phrase is kept.
    """

    word2phrase: tuple[float, ...] = (200.0, 100.0, 50.0, 25.0)


@dataclass(frozen=True)
class WordMethod:
    """One table of headwords and English lemmas from all the aligners, and a learned score.

    Attributes:
        smoothing: Sightings that are added to each pivot's total.
        candidates: How many of a phrase's likeliest paraphrases by pivoting are scored. A rare
            phrase has fewer.
        least_score: A paraphrase with a lower score is kept only if it is its phrase's best.
        suffixes: Each makes a new word, as 的 does of 主体. One without a link is taken with the
            phrase before it.
    """

    smoothing: int = 10
    candidates: int = 100
    least_score: float = 0.2
    suffixes: str = "的化性者家人物品力感度所場地役師業層"


@dataclass(frozen=True)
class Recipe:
    """Vary one of `RECIPES` with `dataclasses.replace`.

    Attributes:
        aligners: The source of the "statistical" links, of the "neural" ones, or of both.
        max_length: The most words in a phrase.
        max_words: The most words on a side of a sentence pair.
        top: The most paraphrases of a phrase.
        tokenizer: How raw text is split, unless the user or a file of links decides otherwise.
        min_pair_score: Sentence pairs that `score-pairs` rates lower are left out.
        keep_repeats: Count a sentence pair as often as it occurs, and not once.
        word_lists: Words and their glosses, as further evidence for the `WordMethod`.
    """

    name: str
    aligners: Mapping[str, LinkSource]
    method: PaperMethod | WordMethod
    max_length: int
    max_words: int = 100
    top: int = 20
    tokenizer: Tokenizer = "protected"
    min_pair_score: float | None = None
    word_lists: list[WordList] | None = None
    keep_repeats: bool = False

    def record(self) -> dict[str, Any]:
        """The settings that a dictionary keeps."""
        names = ", ".join(word_list.path.name for word_list in self.word_lists or ())
        settings = {
            "recipe": self.name,
            **{name: aligner.record() for name, aligner in self.aligners.items()},
            "max_words": self.max_words,
            "max_length": self.max_length,
            "top": self.top,
            "keep_repeats": self.keep_repeats,
            "min_pair_score": self.min_pair_score,
            "word_list": names or None,
            **asdict(self.method),
        }
        return {name: value for name, value in settings.items() if value is not None}


def _from_the_paper(name: str, **aligners: LinkSource) -> Recipe:
    return Recipe(name, aligners, PaperMethod(), max_length=7, tokenizer="plain", keep_repeats=True)


_PMI_ALIGN = NeuralLinks("google-bert/bert-base-multilingual-cased", "pmi")
RECIPES = {
    "best": Recipe("best", {"statistical": HMM, "neural": BULK}, WordMethod(), max_length=5),
    "paper": _from_the_paper("paper", statistical=StatisticalLinks("ibm2"), neural=_PMI_ALIGN),
    "statistical": _from_the_paper("statistical", statistical=HMM),
    "neural": _from_the_paper("neural", neural=_PMI_ALIGN),
}
