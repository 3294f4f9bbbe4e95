"""Jobs that put word links to work: tags, scores of pairs, zero pronouns and glossaries."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from taiyaku.api.options import (
    Count,
    File,
    Files,
    Reading,
    Score,
    checked,
    path_of,
    paths_of,
    refuse_unused,
)
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.text import asks_for_json_lines, format_suffix, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.sample import SAMPLE
from taiyaku.shipped.models import ALIGNER
from taiyaku.storage.atomic import text_output
from taiyaku.workers import available_cores

if TYPE_CHECKING:
    from taiyaku.alignment.neural.settings import AlignerSettings


def _aligner(encoder: File | None, device: str | None) -> "AlignerSettings":
    from taiyaku.alignment.neural.settings import AlignerSettings

    return AlignerSettings(str(encoder or ALIGNER), device=device)


@checked
def project(
    corpus: Files,
    output: File | None = None,
    *,
    from_: Literal["en", "ja"],
    spans: str | None = None,
    markup: Literal["html", "placeholders", "markdown"] | None = None,
    brackets: Literal["inside", "outside"] = "inside",
    format: Literal["text", "jsonl"] | None = None,
    encoder: File = ALIGNER,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """Move inline tags or labelled spans to the other side of a corpus, leaving its text as it is.

    Args:
        from_: The side that has the tags.
        spans: The field of JSON Lines that has offsets or BIO labels.
        markup: The codes in the text: html, those and placeholders such as %d, or both and
            markdown. By default it is placeholders for PO, and else html.
        brackets: Where brackets that only the translation has go, relative to the tags.
        format: By default text, unless the output is named .jsonl.
    """
    from taiyaku.bitext.tags.files import write_projections
    from taiyaku.bitext.tags.records import LabelledCorpus, TaggedCorpus, TranslatedFile
    from taiyaku.corpora.parallel.formats.files import find_sources
    from taiyaku.corpora.parallel.formats.translations import TranslationFile

    records: TaggedCorpus | TranslatedFile
    path = path_of(output)
    options = ReadOptions(**reading)
    as_json = format == "jsonl" if format else asks_for_json_lines(path)
    paths = [name for name in paths_of(corpus) if str(name) != SAMPLE]
    tables = [table for _, source in find_sources(paths, options.encoding) for table in source]
    file = next((table for table in tables if isinstance(table, TranslationFile)), None)
    if file and (file.format.has_source or not (format or as_json)):
        kind = file.format.name
        if len(tables) > 1:
            raise TaiyakuError(f"{kind} is written back as it is, so name one file.")
        unused = {"spans": spans, "format": format, **reading, "encoding": None, "strict": None}
        refuse_unused(f"on {kind}, which is written back as it is", **unused)
        records = TranslatedFile(file, from_, markup)
    elif spans:
        refuse_unused("beside --spans", markup=markup)
        if format == "text":
            raise TaiyakuError("Spans are written as JSON Lines, so drop --format.")
        records = LabelledCorpus(ParallelCorpus(corpus, options), from_, spans)
    else:
        records = TaggedCorpus(ParallelCorpus(corpus, options), from_, markup, as_json)
    write_projections(records, _aligner(encoder, device), brackets, path, options.strict, devices)


@checked
def score_pairs(
    corpus: Files,
    output: File | None = None,
    *,
    json: bool = False,
    encoder: File = ALIGNER,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """Write a number from 0 to 1 for each record: how surely it is a whole and right translation.

    Args:
        output: An .html page lists the doubtful pairs. By default the numbers go to stdout.
        json: Write JSON Lines with each record's line, score and faults, as an output named .jsonl
            does.
    """
    from taiyaku.bitext.quality.files import reviewed_records
    from taiyaku.reports.page import page
    from taiyaku.reports.review import review_section

    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    path = path_of(output)
    with (
        reviewed_records(pairs, _aligner(encoder, device), path, devices) as rows,
        text_output(path) as file,
    ):
        if json or asks_for_json_lines(path):
            file.writelines(map(json_line, rows))
        elif format_suffix(path) == ".html":
            file.write(page([review_section(Path(pairs.name).name, rows)]))
        else:
            file.writelines(f"{row['score']:.6f}\n" for row in rows)


@checked
def filter_pairs(
    corpus: Files,
    output: File | None = None,
    *,
    threshold: Score = 0.5,
    rejected: File | None = None,
    encoder: File = ALIGNER,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """Keep the rows that `score-pairs` rates well, as they were, and say why the others went.

    Args:
        output: The file to write, or a prefix for two. By default it is stdout.
        threshold: The lowest score to keep.
        rejected: Also write the rows that go to this file, in the same form.
    """
    from taiyaku.bitext.quality.files import write_good_rows

    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    write_good_rows(
        pairs, _aligner(encoder, device), threshold, path_of(output), path_of(rejected), devices
    )


@checked
def find_zero_pronouns(
    corpus: Files,
    output: File | None = None,
    *,
    min_confidence: Score | None = None,
    format: Literal["tsv", "jsonl"] | None = None,
    links: File | None = None,
    encoder: File | None = None,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """List the English pronouns with no Japanese counterpart, each beside its Japanese predicate.

    Args:
        min_confidence: Rows below this are left out. By default it is 0.7.
        format: By default tsv, unless the output is named .jsonl.
        links: The corpus's links, to use instead of aligning.
        encoder: The aligner, which by default is taiyaku:aligner.
    """
    from taiyaku.bitext.pronouns.cues import LEAST_CONFIDENCE
    from taiyaku.bitext.pronouns.listing import write_zero_pronouns

    if links:
        refuse_unused("beside --links", encoder=encoder, device=device)
    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    path = path_of(output)
    least = LEAST_CONFIDENCE if min_confidence is None else min_confidence
    written = format or ("jsonl" if asks_for_json_lines(path) else "tsv")
    write_zero_pronouns(
        pairs, path_of(links) or _aligner(encoder, device), path, written, least, devices
    )


@checked
def build_glossary(
    corpus: Files,
    output: File | None = None,
    *,
    format: Literal["tsv", "tbx"] | None = None,
    inconsistent: File | None = None,
    min_count: Count = 2,
    top: Count = 5,
    threshold: Score | None = None,
    neural: bool = True,
    neural_links: File | None = None,
    encoder: File | None = None,
    stages: File | None = None,
    memory: str = "4GB",
    threads: Count | None = None,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """List a corpus's Japanese terms with their English translations, the most specific first.

    Args:
        format: By default tsv, unless the output is named .tbx.
        inconsistent: Also write a table of the terms with rival translations to this file.
        min_count: The fewest uses of a term.
        top: The most translations of a term.
        threshold: The lowest best score of a term. By default it is 0.2, or none if most of five
            uses or more agree.
        encoder: The neural aligner, which by default is taiyaku:fast-aligner.
        stages: A folder that keeps the work for later runs. It may be a dictionary's `stages`.
    """
    from taiyaku.api.link_sources import neural_source
    from taiyaku.bitext.glossary.files import Outputs, Selection, write_glossary
    from taiyaku.phrases.stages.aligners import BULK, HMM
    from taiyaku.phrases.stages.memory import parse_memory

    source = neural_source(BULK if neural else None, neural_links, encoder, None, device, devices)
    path = path_of(output)
    written = format or ("tbx" if format_suffix(path) == ".tbx" else "tsv")
    write_glossary(
        ParallelCorpus(corpus, ReadOptions(**reading)),
        {"statistical": HMM, **source},
        Selection(min_count, top, threshold),
        Outputs(path, written, path_of(inconsistent), path_of(stages)),
        parse_memory(memory),
        threads or available_cores(),
    )
