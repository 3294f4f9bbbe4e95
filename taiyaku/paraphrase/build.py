"""From a parallel corpus to a dictionary, stage by stage."""

import logging
import shutil
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from taiyaku.alignment.statistical.model import default_symmetrization
from taiyaku.corpora.labelled import check_link_count
from taiyaku.corpora.parallel import ParallelCorpus
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase import link_stages
from taiyaku.paraphrase.dictionary import ENTRIES_FILE, KIND
from taiyaku.paraphrase.phrase_table import write_pairs, write_phrases, write_table
from taiyaku.paraphrase.pivot_stage import count_all_pairs, write_paraphrases
from taiyaku.paraphrase.sentences import write_sentences
from taiyaku.paraphrase.stages import Stage, Workspace
from taiyaku.storage.atomic import claim, remove, replacing
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.manifest import MANIFEST, check_folder_output, manifest_text

log = logging.getLogger(__name__)

RECIPES = {"statistical": ("statistical",), "neural": ("neural",), "paper": ("statistical", "neural")}
_STAGES_FOLDER = "stages"


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a dictionary, but for the corpus. `links` are files that replace an aligner."""

    name: str
    links: dict[str, Path]
    statistical_model: str | None
    symmetrization: str | None
    encoder: str
    method: str
    max_words: int
    max_length: int
    word2phrase: tuple[float, ...]
    top: int

    def aligner(self, source: str) -> dict[str, Any]:
        """Where one source's links come from. `paper` has the paper's Model 2 unless another is asked for."""
        if source in self.links:
            return {"file": self.links[source].name, "fingerprint": fingerprint(files=[self.links[source]])}
        if source == "neural":
            return {"encoder": self.encoder, "method": self.method}
        model = self.statistical_model or ("ibm2" if self.name == "paper" else "hmm")
        return {"model": model, "symmetrization": self.symmetrization or default_symmetrization(model)}


def _check(corpus: ParallelCorpus, recipe: Recipe) -> dict[str, object]:
    """Find every fault that can be found before any work. Gives what identifies each source's links."""
    corpus.require_japanese()
    for source, path in recipe.links.items():
        if source not in RECIPES[recipe.name]:
            raise TaiyakuError(f"The {recipe.name} recipe does not use --{source}-links. Choose another --recipe.")
        check_link_count(path, corpus)
    identities: dict[str, object] = {source: recipe.aligner(source) for source in RECIPES[recipe.name]}
    if "neural" in identities and "neural" not in recipe.links:
        from taiyaku.encoders.loading import load_tokenizer, model_identity

        load_tokenizer(recipe.encoder)
        identities["neural"] = identities["neural"], model_identity(recipe.encoder)
    return identities


def _links(
    source: str,
    identity: object,
    corpus: ParallelCorpus,
    sentences: Stage,
    recipe: Recipe,
    workspace: Workspace,
) -> Stage:
    if source in recipe.links:
        build = partial(link_stages.import_links, path=recipe.links[source])
    elif source == "neural":
        key = fingerprint(corpus.fingerprint, identity)
        build = partial(link_stages.neural_links, corpus=corpus, encoder=recipe.encoder, method=recipe.method, key=key)
    else:
        build = partial(link_stages.statistical_links, threads=workspace.threads, **recipe.aligner(source))
    # Only the statistical aligner sees the cleaned corpus, so the hours of the neural one outlast --max-words.
    trained = source == "statistical" and source not in recipe.links
    inputs = [sentences if trained else corpus.fingerprint, identity]
    return workspace.stage(f"links-{source}", inputs, partial(build, sentences=sentences.folder))


def _run_stages(
    corpus: ParallelCorpus, recipe: Recipe, identities: dict[str, object], workspace: Workspace
) -> list[Stage]:
    """Every stage up to the phrase tables."""
    threads = workspace.threads
    sentences = workspace.stage(
        "sentences",
        [corpus.fingerprint, recipe.max_words],
        lambda folder: write_sentences(folder, corpus, recipe.max_words, threads),
    )
    # Files first: a link that is out of range then stops the build before any aligner runs.
    sources = sorted(identities, key=lambda source: source not in recipe.links)
    links = {source: _links(source, identities[source], corpus, sentences, recipe, workspace) for source in sources}
    phrases = None
    if recipe.word2phrase:
        phrases = workspace.stage(
            "phrases",
            [sentences, recipe.word2phrase],
            lambda folder: write_phrases(folder, sentences.folder, recipe.word2phrase, workspace),
        )
    tables = []
    for source in identities:
        extract = partial(
            write_pairs,
            sentences=sentences.folder,
            links=links[source].folder,
            phrases=phrases.folder if phrases else None,
            max_length=recipe.max_length,
            threads=threads,
        )
        pairs = workspace.stage(f"pairs-{source}", [sentences, links[source], phrases, recipe.max_length], extract)
        count = partial(write_table, pairs=pairs.folder, workspace=workspace)
        tables.append(workspace.stage(f"table-{source}", [pairs], count))
    return tables


def build_dictionary(
    corpus: ParallelCorpus, output: Path, recipe: Recipe, memory: int, threads: int, count_pairs: bool
) -> None:
    """An earlier dictionary in `output` stays usable until the new one replaces it."""
    check_folder_output(output, KIND, _STAGES_FOLDER)
    identities, lines = _check(corpus, recipe), corpus.size
    workspace = Workspace(output / _STAGES_FOLDER, memory, threads)
    lock = claim(workspace.folder)
    try:
        for abandoned in [*output.glob(".draft-*"), *workspace.folder.glob(".draft-*")]:
            remove(abandoned)
        tables = _run_stages(corpus, recipe, identities, workspace)
        folders = [table.folder for table in tables]
        paraphrases = workspace.stage(
            "paraphrases",
            [*tables, recipe.top],
            lambda folder: write_paraphrases(folder, folders, recipe.top, workspace),
        )
        if count_pairs:
            workspace.stage("all-pairs", [*tables], lambda _: count_all_pairs(folders, workspace))
        with replacing(output / ENTRIES_FILE) as draft:
            shutil.copyfile(paraphrases.folder / ENTRIES_FILE, draft)
        settings = {"recipe": recipe.name, **{source: recipe.aligner(source) for source in identities}}
        settings |= {name: getattr(recipe, name) for name in ("max_words", "max_length", "word2phrase", "top")}
        source = {
            "name": corpus.path.name,
            "lines": lines,
            "fingerprint": corpus.fingerprint,
            **asdict(corpus.options),
        }
        with replacing(output / MANIFEST) as draft:
            draft.write_text(manifest_text(KIND, settings, corpus=source, stages=workspace.records), encoding="utf-8")
    finally:
        lock.release()
    log.info("The dictionary is in %s, with %s phrases.", output, f"{paraphrases.counts['phrases']:,}")
