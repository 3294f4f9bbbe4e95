"""The first stages of every build: the tokenised sentences, and each aligner's links."""

from collections.abc import Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import match_tokenizer
from taiyaku.corpora.parallel.links import read_links
from taiyaku.language.tokenizers import Tokenizer
from taiyaku.phrases.sentences import write_sentences
from taiyaku.phrases.stages.aligners import LinkFile, Linking, LinkSource, link_files
from taiyaku.phrases.stages.workspace import Stage, Workspace
from taiyaku.workers import Cluster


def checked_corpus(
    corpus: ParallelCorpus, aligners: Mapping[str, LinkSource], tokenizer: Tokenizer
) -> ParallelCorpus:
    """Raise any fault that can be found before the work, and settle the corpus's tokeniser.

    A file of links counts the words that it was made from, whatever `tokenizer` says.
    """
    corpus.require_japanese("Finding phrases")
    for aligner in aligners.values():
        aligner.check(corpus)
    files = link_files(aligners)
    for path in files:
        corpus = match_tokenizer(corpus, path)
    return corpus if files or corpus.options.tokenizer else corpus.with_tokenizer(tokenizer)


def _without_skipped(passing: bytes | None, links: Path, size: int) -> bytes | None:
    """A record that was skipped for its low score when `links` were made stays out altogether."""
    aligned = bytes(bool(line.possible or line.words) for line in islice(read_links(links), size))
    if all(aligned):
        return passing
    return bytes(map(min, passing, aligned)) if passing else aligned


def link_sentences(
    workspace: Workspace,
    corpus: ParallelCorpus,
    aligners: Mapping[str, LinkSource],
    max_words: int,
    memory: int,
    cluster: Cluster,
    passing: bytes | None = None,
    keep_repeats: bool = True,
) -> tuple[Stage, dict[str, Stage]]:
    """The stage of the sentences, and that of each aligner's links in the order of `aligners`.

    `passing` says of each record whether it may be used.
    """
    has_scores = any(table.columns.score is not None for table in corpus.tables)
    for path in link_files(aligners) if has_scores else ():
        passing = _without_skipped(passing, path, corpus.size)
    sentences = workspace.stage(
        "sentences", write_sentences, corpus, max_words, keep_repeats, passing, cluster=cluster
    )
    job = Linking(corpus, sentences, memory, cluster)
    links = {}
    # Files first: a link that is out of range then stops the build before any aligner runs.
    for name in sorted(aligners, key=lambda name: not isinstance(aligners[name], LinkFile)):
        write = partial(aligners[name].write, job=job)
        links[name] = workspace.keyed_stage(f"links-{name}", aligners[name].inputs(job), write)
    return sentences, {name: links[name] for name in aligners}
