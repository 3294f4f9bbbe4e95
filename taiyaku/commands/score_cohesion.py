"""Score the predicted documents of a cohesion analysis against gold KNP."""

from dataclasses import asdict

from taiyaku.cohesion.corpus_scores import score_corpora
from taiyaku.commands.arguments import Parser, print_json
from taiyaku.corpora.knp.corpus import KnpCorpus


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("gold", help="a KNP file or corpus folder")
    parser.add_argument("predicted", help="a KNP file or folder, for all or some of its documents")
    parser.add_encoding()
    parser.add_json()
    given = parser.parse_args(arguments)
    result = score_corpora(KnpCorpus(given.gold, given.encoding), KnpCorpus(given.predicted, given.encoding))
    tasks = {task: parts for task, parts in result.items() if isinstance(parts, dict)}
    if given.json:
        scores = {task: {part: score.f1 for part, score in parts.items()} for task, parts in tasks.items()}
        details = {task: {part: asdict(score) for part, score in parts.items()} for task, parts in tasks.items()}
        print_json(result | scores | {"details": details})
        return
    print(f"{result['documents']:,} of {result['gold_documents']:,} documents; targets from {result['targets']}")
    print(f"{'':<12}precision  recall       F     gold")
    for task, parts in tasks.items():
        for part, score in parts.items():
            figures = f"{score.precision:9.3f}{score.recall:8.3f}{score.f1:8.3f}{score.gold:9,}"
            print(f"{task if part == 'all' else '':<12}{figures}  {part}")
    print(f"signature: {result['signature']}")
