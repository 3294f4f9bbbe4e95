"""Find each predicate's arguments in raw Japanese text. An empty line ends a document."""

from pathlib import Path

from taiyaku.commands.arguments import Parser
from taiyaku.corpora.text import format_suffix
from taiyaku.storage.manifest import ANALYZER, LARGE_ANALYZER, model_path

_FORMATS = ("text", "json", "jsonl", "knp", "html", "restored")


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    models = f"the slower, unpruned {LARGE_ANALYZER}, or the RUN/model of a fit (default: {ANALYZER})"
    parser.add_argument("model", type=Path, nargs="?", help=models)
    parser.add_argument("file", type=Path, nargs="?", help="default: stdin")
    parser.add_argument(
        "--format",
        choices=_FORMATS,
        help="json is JSON Lines, and restored puts dropped arguments back (default: by --output's name, else text)",
    )
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--lines", action="store_true", help="take each line as a document")
    parser.add_encoding()
    parser.add_device()
    given = parser.parse_intermixed_args(arguments)
    from taiyaku.api.analysis_files import analyze_file

    suffix = format_suffix(given.output or Path())[1:]
    format = given.format or (suffix if suffix in _FORMATS else "text")
    model, path = given.model, given.file
    if path is None and not (model and model_path(str(model)).expanduser().is_dir()):
        model, path = ANALYZER, model
    analyze_file(
        model, None if path == Path("-") else path, given.output, format, given.lines, given.encoding, given.device
    )
