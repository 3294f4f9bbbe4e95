"""The results of the scoring commands and of a lookup, as people read them."""

import json
import logging
from typing import Any

from taiyaku.api.options import Count, File, checked, path_of, refuse_unused
from taiyaku.language.characters import without_controls
from taiyaku.shipped.models import DICTIONARY

log = logging.getLogger(__name__)

Scores = dict[str, Any]


def print_json(result: object) -> None:
    print(json.dumps(result, ensure_ascii=False, indent=2))


def link_scores(scores: Scores) -> None:
    print("{links:,} links in {sentences:,} pairs; AER {aer:.3f}".format_map(scores))
    line = "{:<14}precision {precision:.3f}  recall {recall:.3f}  F {f1:.3f}"
    print(line.format("pooled", **scores))
    print(line.format("per sentence", **scores["per_sentence"]))
    print("signature:", scores["signature"])


def cohesion_scores(scores: Scores) -> None:
    print(
        "{documents:,} of {gold_documents:,} documents; targets from {targets}".format_map(scores)
    )
    print("            precision  recall       F     gold")
    line = "{:<12}{precision:9.3f}{recall:8.3f}{f1:8.3f}{gold:9,}  {}"
    for task, parts in scores["details"].items():
        for part, row in parts.items():
            print(line.format(task if part == "all" else "", part, **row))
    print("signature:", scores["signature"])


def dictionary_scores(scores: Scores) -> None:
    line = "recall@10 {recall_at_10:.3f}  MRR {mrr:.3f}  {references:>7,} references  {}"
    for domain, row in [("all", scores), *scores["by_domain"].items()]:
        print(line.format(domain, **row))
    print("signature:", scores["signature"])


def rating_scores(scores: Scores) -> None:
    line = "precision {precision:.3f}  recall@10 {recall_at_10:.3f}  F {f1:.3f}  {}"
    for name, row in scores["dictionaries"].items():
        print(line.format(name, **row))
    for row in scores["weighted_kappa"]:
        kappa = "undefined" if row["kappa"] is None else f"{row['kappa']:.3f}"
        print(f"weighted kappa {kappa}  {' and '.join(row['sheets'])}")


@checked
def lookup(
    phrase: str,
    dictionary: File = DICTIONARY,
    *,
    top: Count = 10,
    context: str | None = None,
    encoder: File | None = None,
    examples: bool = False,
    json: bool = False,
) -> None:
    """Print a phrase's paraphrases sense by sense, with their scores, English pivots and counts.

    Args:
        phrase: It may be in any inflection or spelling.
        top: How many are printed.
        context: A sentence that holds the phrase. The paraphrases are ranked by their fit in it.
        encoder: The masked language model for --context.
        examples: Also print a sentence pair that uses each.
        json: Print JSON.
    """
    from taiyaku.paraphrase.dictionary.entries import WITH_EXAMPLES
    from taiyaku.paraphrase.dictionary.lookup import CONTEXT_ENCODER, ParaphraseDictionary
    from taiyaku.paraphrase.dictionary.senses import by_sense

    if context is None:
        refuse_unused("without --context", encoder=encoder)
    opened = ParaphraseDictionary.open(path_of(dictionary))
    hits = opened.lookup(phrase, top, context=context, encoder=str(encoder or CONTEXT_ENCODER))
    if json:
        schema = WITH_EXAMPLES if opened.entries.has_evidence else opened.entries.schema
        fields = [*schema.names[1:], "sense"]
        print_json([{name: getattr(hit, name) for name in fields} for hit in hits])
        return
    if not hits:
        log.info("%s has no paraphrase of %s.", dictionary, phrase)
    for hit in hits if context else by_sense(hits):
        cells = [hit.paraphrase, f"{hit.score:.4g}", ", ".join(hit.pivots)]
        if hit.count is not None:
            shared = f", shared {hit.shared_count:,}" if hit.shared_count else ""
            cells.append(f"seen {hit.count:,}{shared}")
        if hit.variant:
            cells.append("(spelling variant)")
        if hit.sense:
            cells.append(f"sense: {hit.sense}")
        print(*cells, sep="\t")
        if examples and hit.example_ja:
            for side in (hit.example_ja, hit.example_en):
                print("   ", without_controls(str(side)))
