"""Find each predicate's arguments in raw Japanese text. An empty line ends a document."""

from pathlib import Path

from taiyaku.commands.arguments import Parser
from taiyaku.corpora.text import format_suffix

_FORMATS = ("text", "json", "jsonl", "knp", "html")


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("model", type=Path, help="RUN/model of fit --config cohesion")
    parser.add_argument("file", type=Path, nargs="?", help="default: stdin")
    parser.add_argument(
        "--format", choices=_FORMATS, help="json is JSON Lines (default: by --output's name, else text)"
    )
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--lines", action="store_true", help="take each line as a document")
    parser.add_encoding()
    given = parser.parse_intermixed_args(arguments)
    from taiyaku.api.analysis_files import analyze_file

    suffix = format_suffix(given.output or Path())[1:]
    format = given.format or (suffix if suffix in _FORMATS else "text")
    path = None if given.file == Path("-") else given.file
    analyze_file(given.model, path, given.output, format, given.lines, given.encoding)
