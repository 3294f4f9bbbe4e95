"""What the first pairs of a corpus show: its languages, and whether it is tokenised."""

from taiyaku.corpora.parallel.columns import COLUMN_OPTIONS
from taiyaku.corpora.parallel.parts import Part
from taiyaku.corpora.parallel.sides import share
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import language_of
from taiyaku.language.spacing import has_many_spaces, is_split

_TOKENIZE_FIRST = (
    "Split it into words with a tool for its language, and add --tokenized (--data.tokenized true "
    "for fit and predict)."
)


def _looks_tokenized(part: Part) -> bool:
    """Text without spaces is raw in a table. Between bars it can be a word a side."""
    if part.holds_words or not (part.in_any_languages or has_many_spaces(part.ja)):
        return part.holds_words
    if not is_split(part.ja, part.language):
        return False
    return part.language == "japanese" or is_split(part.en, language_of(part.en))


def is_tokenized(parts: list[Part], option: bool | None) -> bool:
    if option is not None or not parts:
        return bool(option)
    # A shard of a few lines says too little.
    telling = [part for part in parts if len(part.head) >= 20]
    longest = max(parts, key=lambda part: len(part.head))
    names = {_looks_tokenized(part): part.name for part in telling or [longest]}
    if len(names) == 2:
        raise TaiyakuError(
            f"{names[True]} is tokenised but {names[False]} is not. Run `tokenize` on the raw one "
            "first, or choose one reading for all with --tokenized or --no-tokenized."
        )
    return True in names


def check_japanese(part: Part, only_order: bool = False) -> None:
    """Refuse a first side that is not Japanese. With `only_order`, do so only if the second is."""
    leads = [len(JAPANESE.findall(pair.ja)) - len(JAPANESE.findall(pair.en)) for pair in part.head]
    swapped = sum(lead < 0 for lead in leads) > sum(lead > 0 for lead in leads)
    if swapped and language_of(part.en) == "japanese":
        cause = "the sides seem swapped, with English where Japanese belongs"
        remedy = f"Swap them, or name the columns with {COLUMN_OPTIONS}."
    elif only_order or part.language == "japanese" or not part.head:
        return
    elif part.language == "chinese":
        cause = "the Japanese side seems to be Chinese"
        remedy = _TOKENIZE_FIRST
    else:
        cause = "the Japanese side holds no Japanese"
        remedy = (
            f"Check the encoding, or name the columns with {COLUMN_OPTIONS}. For other languages, "
            "add --tokenized if spaces separate all words and punctuation, or --no-tokenized to "
            "have them split."
        )
    raise TaiyakuError(f"{part.name}: {cause}: {part.example(part.ja)}. {remedy}")


def check_raw_text(part: Part) -> None:
    """Refuse raw text that no tokeniser of ours can split."""
    for side in (part.ja, part.en):
        language = language_of(side)
        if language == "unspaced":
            cause = "is in a script without spaces"
        elif language == "chinese" and share(side, JAPANESE.search) > 0.5:
            cause = "seems to be Chinese"
        else:
            continue
        raise TaiyakuError(
            f"{part.name}: a side {cause}, which Taiyaku cannot tokenise: {part.example(side)}. "
            f"{_TOKENIZE_FIRST}"
        )
