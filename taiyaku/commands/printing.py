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
    print(f"{scores['links']:,} links in {scores['sentences']:,} pairs; AER {scores['aer']:.3f}")
    for name, row in (("pooled", scores), ("per sentence", scores["per_sentence"])):
        print(
            f"{name:<14}precision {row['precision']:.3f}  recall {row['recall']:.3f}  F {row['f1']:.3f}"
        )
    print(f"signature: {scores['signature']}")


def cohesion_scores(scores: Scores) -> None:
    print(
        f"{scores['documents']:,} of {scores['gold_documents']:,} documents; targets from {scores['targets']}"
    )
    print(f"{'':<12}precision  recall       F     gold")
    for task, parts in scores["details"].items():
        for part, row in parts.items():
            figures = f"{row['precision']:9.3f}{row['recall']:8.3f}{row['f1']:8.3f}{row['gold']:9,}"
            print(f"{task if part == 'all' else '':<12}{figures}  {part}")
    print(f"signature: {scores['signature']}")


def dictionary_scores(scores: Scores) -> None:
    for name, row in [("all", scores), *scores["by_domain"].items()]:
        print(
            f"recall@10 {row['recall_at_10']:.3f}  MRR {row['mrr']:.3f}  {row['references']:>7,} references  {name}"
        )
    print(f"signature: {scores['signature']}")


def rating_scores(scores: Scores) -> None:
    for name, row in scores["dictionaries"].items():
        print(
            f"precision {row['precision']:.3f}  recall@10 {row['recall_at_10']:.3f}  F {row['f1']:.3f}  {name}"
        )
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
        fields = (WITH_EXAMPLES if opened.entries.has_evidence else opened.entries.schema).names[1:]
        print_json([{name: getattr(hit, name) for name in (*fields, "sense")} for hit in hits])
        return
    if not hits:
        log.info("%s has no paraphrase of %s.", dictionary, phrase)
    for hit in hits if context else by_sense(hits):
        cells = [hit.paraphrase, f"{hit.score:.4g}", ", ".join(hit.pivots)]
        if hit.count is not None:
            cells.append(
                f"seen {hit.count:,}"
                + (f", shared {hit.shared_count:,}" if hit.shared_count else "")
            )
        if hit.variant:
            cells.append("(spelling variant)")
        if hit.sense:
            cells.append(f"sense: {hit.sense}")
        print(*cells, sep="\t")
        if examples and hit.example_ja:
            print(
                *(
                    f"    {without_controls(str(side))}"
                    for side in (hit.example_ja, hit.example_en)
                ),
                sep="\n",
            )
