"""Telling what a path holds, and writing the page for it."""

import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from jinja2 import UndefinedError
from markupsafe import Markup

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import format_suffix, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.reports.analyses import arcs_section
from taiyaku.reports.links import links_section
from taiyaku.reports.page import GENERATOR, page
from taiyaku.reports.paraphrases import dictionary_section
from taiyaku.reports.runs import experiment_section, run_section
from taiyaku.shipped.models import manifest_if
from taiyaku.storage.atomic import check_output, write_text
from taiyaku.storage.owned import OwnedFolder


def _is_our_page(path: Path) -> bool:
    return not path.is_file() or GENERATOR.encode() in path.read_bytes()


@dataclass
class PageMaker:
    """What a file of results does not hold itself, and how much of it to show."""

    gold: Path | None
    one_based: bool
    encoding: str
    corpus: ParallelCorpus | None
    limit: int
    examples: bool

    def write(self, paths: list[Path], output: Path | None) -> Path:
        """By default the page goes in or beside the first path, and replaces only one of ours."""
        sections = list(map(self._section, paths))
        if output is None:
            first = paths[0]
            output = first / "report.html" if first.is_dir() else Path(f"{first}.html")
            OwnedFolder(output.parent, recognised=_is_our_page).check(output.name)
        inputs = paths + (self.corpus.files if self.corpus else [])
        if self.gold and self.gold.exists():
            inputs.append(self.gold)
        check_output(output, inputs)
        write_text(output, page(sections))
        return output

    def _section(self, path: Path) -> Markup:
        if not path.is_dir():
            return self._file_section(path)
        if manifest_if(str(path), "dictionary"):
            return dictionary_section(path, self.examples)
        if (path / "config.yaml").is_file():
            return run_section(path)
        if (path / "report.csv").is_file():
            return experiment_section(path)
        raise TaiyakuError(f"{path} is not the --output of fit, experiment or paraphrase build.")

    def _file_section(self, path: Path) -> Markup:
        head = list(islice(filter(str.strip, read_lines(path)), self.limit))
        if not head:
            raise TaiyakuError(f"{path} is empty.")
        if format_suffix(path) == ".knp" or head[0].startswith("# S-ID"):
            from taiyaku.corpora.knp.corpus import KnpCorpus
            from taiyaku.reports.errors import errors_section

            if self.gold is None:
                raise TaiyakuError(
                    f"The report of {path} is its errors. Name the gold KNP with --gold."
                )
            return errors_section(KnpCorpus(self.gold, self.encoding), KnpCorpus(path), self.limit)
        is_json = head[0].startswith("{")
        if is_json and '"predicates": ' in head[0]:
            try:
                return arcs_section(list(map(json.loads, head)), path.name)
            except (ValueError, LookupError, TypeError, RecursionError, UndefinedError):
                raise TaiyakuError(f"{path} is not what `analyze --format json` writes.") from None
        if not is_json and self.corpus is None:
            raise TaiyakuError(
                f"{path} has no words. If it holds links, name their text with --corpus."
            )
        return links_section(path, self.corpus, self.gold, self.one_based, self.limit)
