"""Jobs that analyse a text file, score analyses, and prune an analyser."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from taiyaku.api.options import Count, File, Files, Score, checked, path_of, paths_of, refuse_unused
from taiyaku.corpora.text import AUTO, TextFile, format_suffix
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import CASES
from taiyaku.shipped.models import ANALYZER

Format = Literal["text", "json", "jsonl", "knp", "html", "restored"]


@checked
def analyze_file(
    file: File | None = None,
    output: File | None = None,
    *,
    model: File = ANALYZER,
    format: Format | None = None,
    lines: bool = False,
    markup: Literal["plain", "markdown", "html", "subtitles"] | None = None,
    field: str | None = None,
    speaker_field: str | None = None,
    threshold: Score | None = None,
    cases: Sequence[str] | None = None,
    names: bool = False,
    encoding: str = AUTO,
    device: str | None = None,
    devices: Count = 1,
) -> None:
    """Find each predicate's arguments in raw Japanese text. An empty line ends a document.

    Args:
        file: Prose, or records in JSON or a table. By default it is stdin.
        model: taiyaku:analyzer-open, whose terms allow commercial use, or the RUN/model of a fit.
        format: json is JSON Lines, and restored puts dropped arguments back. By default the
            output's name decides, and else it is text.
        lines: Take each line as a document.
        markup: How the text is written. By default the file's name decides.
        field: The records' field that holds the text, by name or by number from 1.
        speaker_field: The one that names the speaker, if it is not called speaker.
        threshold: For restored, the least probability of an argument. By default it is 0.6.
        cases: For restored, some of ガ, ヲ, ニ and ガ２. By default they are the first three.
        names: For restored, also put names in place of pronouns such as 彼.
    """
    from taiyaku.api.analysis_files import AnalysisJob
    from taiyaku.cohesion.restoration import Restoring
    from taiyaku.corpora.prose.reading import markup_of
    from taiyaku.corpora.prose.records import TextRecords, holds_records

    suffix = format_suffix(path_of(output))[1:]
    written = format or (suffix if suffix in get_args(Format) else "text")
    if written != "restored":
        refuse_unused("but with --format restored", threshold=threshold, cases=cases, names=names)
    if set(cases or ()) - set(CASES):
        raise TaiyakuError(f"--cases takes some of {' '.join(CASES)}.")
    least = Restoring.threshold if threshold is None else threshold
    restoring = Restoring(least, tuple(cases or Restoring.cases), names)
    text = TextFile(path_of(file or "-"), encoding)
    records = None
    if field or speaker_field or holds_records(text):
        records = TextRecords(text.path, encoding, field, speaker_field)
    markup = markup or markup_of(text.path)
    job = AnalysisJob(str(path_of(model)), text, markup, lines, records, restoring, device, written)
    job.write(path_of(output), devices)


@checked
def score_cohesion(gold: File, predicted: File, *, encoding: str = AUTO) -> dict[str, Any]:
    """Score the predicted documents of a cohesion analysis against gold KNP.

    Args:
        gold: A KNP file or a corpus's folder.
        predicted: A KNP file or folder, for all or some of its documents.
    """
    from taiyaku.cohesion.corpus_scores import score_corpora
    from taiyaku.corpora.knp.corpus import KnpCorpus

    result = score_corpora(KnpCorpus(gold, encoding), KnpCorpus(predicted, encoding))
    details = {}
    for task, parts in result.items():
        if isinstance(parts, dict):
            details[task] = {part: vars(score) for part, score in parts.items()}
            result[task] = {part: score.f1 for part, score in parts.items()}
    return result | {"details": details}


@checked
def prune_analyzer(
    model: File,
    sources: Files,
    output: File,
    *,
    keep: Annotated[float, Field(gt=0, le=1)] = 0.45,
    rounds: Count = 12,
    steps: Count = 20,
    device: str | None = None,
) -> None:
    """Take the least useful attention heads and feed-forward units out of an analyser.

    Args:
        model: The analyser, which was trained with adapters.
        sources: KNP corpora and text files, whose documents are read in turn. They need no labels.
        output: The folder of the pruned analyser.
        keep: The share of the layers' weights that stays.
        rounds: How many times a part of the rest is taken out.
        steps: The optimiser's steps in a round.
    """
    from taiyaku.cohesion.pruning import write_pruned

    shares = [keep + (1 - keep) * (1 - done / rounds) ** 2 for done in range(1, rounds + 1)]
    write_pruned(str(path_of(model)), paths_of(sources), path_of(output), shares, steps, device)
