"""Sorting the answers of one lookup into senses, by the English that joins each to the query."""

from dataclasses import replace

from taiyaku.paraphrase.dictionary.entries import Paraphrase


def is_own_spelling(hit: Paraphrase) -> bool:
    """Whether it is counted as one word with the query. A homophone is not."""
    return hit.count is not None and hit.shared_count is None


def _shares_sense(hit: Paraphrase, leader: Paraphrase) -> bool:
    """The main pivot of each is a pivot of the other."""
    return hit.pivots[0] in leader.pivots and leader.pivots[0] in hit.pivots


def with_senses(hits: list[Paraphrase]) -> list[Paraphrase]:
    """`hits` are best first.

    Each joins the first sense that fits it, or else leads a new one, named by its pivot.
    """
    leaders: list[Paraphrase] = []
    named = []
    for hit in hits:
        if hit.pivots and not is_own_spelling(hit):
            leader = next((leader for leader in leaders if _shares_sense(hit, leader)), hit)
            if leader is hit:
                leaders.append(hit)
            hit = replace(hit, sense=leader.pivots[0])
        named.append(hit)
    return named


def by_sense(hits: list[Paraphrase]) -> list[Paraphrase]:
    """The answers of each sense together, and the senses in the order of their best answers."""
    senses = [hit.sense for hit in hits]
    return sorted(hits, key=lambda hit: senses.index(hit.sense))
