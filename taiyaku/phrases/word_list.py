"""A bilingual word list as further rows of the extracted pairs."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.parallel.tokenized import tokenize_corpus
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE, compose_kana
from taiyaku.language.inflection import Conjugation
from taiyaku.language.lemmas import english_lemma, lexeme_of
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.word_kinds import Role, role_of
from taiyaku.phrases.engine import ROWS, Counts, part_paths, write_part
from taiyaku.phrases.english_lemmas import is_content
from taiyaku.phrases.tight_extraction import PARTICLES, pivot_mark

_COLUMNS = "spelling", "en", "role", "words", "is_name", "is_ordinary"
# Such a row has no sentence, so it is nobody's neighbour and the last choice for an example.
_WITHOUT_SENTENCE = {"votes": 0, "before": 0, "after": 0, "word_before": -1, "word_after": -1, "sentence": -1}
_WITHOUT_SENTENCE |= {"unfitness": 10_000}
_ADJECTIVES = Conjugation.I_ADJECTIVE, Conjugation.NA_ADJECTIVE


def _role(spelling: str) -> Role:
    conjugation = lexeme_of(spelling).conjugation
    if conjugation is not Conjugation.NONE:
        return Role.ADJECTIVE if conjugation in _ADJECTIVES else Role.VERB
    return Role.ADVERB if role_of(tag_text(spelling)[-1]) is Role.ADVERB else Role.NOUN


def _row(ja: list[str], en: list[str], longest: int) -> tuple | None:
    spelling, lemmas = compose_kana("".join(ja)), [english_lemma(word.lower()) for word in en]
    places = [n for n, (lemma, _) in enumerate(lemmas) if is_content(lemma)]
    if not places or max(len(ja), places[-1] + 1 - places[0]) > longest or not JAPANESE.search(spelling):
        return None
    end = places[-1] + 1
    end += any(
        lemma in PARTICLES and spelling.removesuffix("する").endswith(PARTICLES[lemma]) for lemma, _ in lemmas[end:][:1]
    )
    pivot, ordinary = zip(*lemmas[places[0] : end], strict=True)
    role, is_name = _role(spelling), lexeme_of(spelling).has_name
    return spelling, pivot_mark(role) + " ".join(pivot), int(role), len(ja), is_name, all(ordinary)


def write_with_list(folder: Path, pairs: Path, word_list: ParallelCorpus, longest: int, threads: int) -> Counts:
    """The rows of `pairs`, and one with a `sentence` of -1 for each entry of up to `longest` words a side."""
    skipped, rows = Skipped(word_list.name, word_list.options.strict), set()
    for pair in tokenize_corpus(word_list, threads):
        if pair.problem:
            skipped.add(pair.line, pair.problem)
        elif row := _row(pair.ja, pair.en, longest):
            rows.add(row)
    if not rows:
        raise TaiyakuError(f"{word_list.name} has no entry of at most {longest} words a side. Is it a word list?")
    columns = dict(zip(_COLUMNS, zip(*sorted(rows), strict=True), strict=True))
    table = pa.table(columns | {name: pa.repeat(value, len(rows)) for name, value in _WITHOUT_SENTENCE.items()})
    parts = part_paths(shutil.copytree(pairs / ROWS, folder / ROWS))
    schema = pq.ParquetFile(parts[0]).schema_arrow
    write_part(table.select(schema.names).cast(schema), folder / ROWS, len(parts))
    return {"lines": word_list.size, "entries kept": len(rows), "bad lines": str(skipped)}
