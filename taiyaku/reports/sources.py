"""Telling what a path holds, and writing the page for it."""

import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from jinja2 import UndefinedError
from markupsafe import Markup

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.text import format_suffix, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.reports.analyses import arcs_section
from taiyaku.reports.links import links_section
from taiyaku.reports.page import GENERATOR, page
from taiyaku.reports.paraphrases import dictionary_section
from taiyaku.reports.runs import experiment_section, run_section
from taiyaku.shipped.models import manifest_if
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.owned import OwnedFolder


@dataclass(frozen=True)
class Extras:
    """What a file of results does not hold itself, and how much of it to show."""

    gold: Path | None
    one_based: bool
    corpus: list[Path] | None
    options: ReadOptions
    limit: int
    examples: bool = False


def _folder_section(folder: Path, extras: Extras) -> Markup:
    if manifest_if(str(folder), "dictionary"):
        return dictionary_section(folder, extras.examples)
    if (folder / "config.yaml").is_file():
        return run_section(folder)
    if (folder / "report.csv").is_file():
        return experiment_section(folder)
    raise TaiyakuError(f"{folder} is not the --output of fit, experiment or paraphrase build.")


def _file_section(path: Path, extras: Extras) -> Markup:
    head = list(islice(filter(str.strip, read_lines(path)), extras.limit))
    if not head:
        raise TaiyakuError(f"{path} is empty.")
    if format_suffix(path) == ".knp" or head[0].startswith("# S-ID"):
        from taiyaku.corpora.knp.corpus import KnpCorpus
        from taiyaku.reports.errors import errors_section

        if extras.gold is None:
            raise TaiyakuError(
                f"The report of {path} is its errors. Name the gold KNP with --gold."
            )
        return errors_section(
            KnpCorpus(extras.gold, extras.options.encoding), KnpCorpus(path), extras.limit
        )
    if head[0].startswith("{") and '"predicates": ' in head[0]:
        try:
            return arcs_section(list(map(json.loads, head)), path.name)
        except (ValueError, LookupError, TypeError, RecursionError, UndefinedError):
            raise TaiyakuError(f"{path} is not what `analyze --format json` writes.") from None
    if not head[0].startswith("{") and extras.corpus is None:
        raise TaiyakuError(
            f"{path} has no words. If it holds links, name their text with --corpus."
        )
    corpus = ParallelCorpus(extras.corpus, extras.options) if extras.corpus else None
    return links_section(path, corpus, extras.gold, extras.one_based, extras.limit)


def _is_our_page(path: Path) -> bool:
    return not path.is_file() or GENERATOR.encode() in path.read_bytes()


def write_page(paths: list[Path], extras: Extras, output: Path | None) -> Path:
    """Without an `output`, the page goes in or beside the first path, and replaces only an earlier
    page of ours.
    """
    sections = [
        _folder_section(path, extras) if path.is_dir() else _file_section(path, extras)
        for path in paths
    ]
    if output is None:
        output = (
            paths[0] / "report.html"
            if paths[0].is_dir()
            else paths[0].with_name(f"{paths[0].name}.html")
        )
        OwnedFolder(output.parent, recognised=_is_our_page).check(output.name)
    corpus = ParallelCorpus(extras.corpus, extras.options).files if extras.corpus else []
    check_output(
        output, [*paths, *corpus, *filter(Path.exists, [extras.gold] if extras.gold else [])]
    )
    with text_output(output) as file:
        file.write(page(sections))
    return output
