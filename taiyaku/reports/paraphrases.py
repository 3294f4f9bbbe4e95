"""A dictionary's build, and a searchable sample of its paraphrases."""

from pathlib import Path

from markupsafe import Markup

from taiyaku.paraphrase.dictionary.entries import by_phrase
from taiyaku.paraphrase.dictionary.folder import KIND
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.reports.page import section
from taiyaku.storage.manifest import read_manifest

_PHRASES, _GROUPS, _TOP = 1500, 300, 5


def dictionary_section(folder: Path) -> Markup:
    """Phrases from all over the dictionary. Short ones are preferred, since long ones are mostly seen once."""
    dictionary = ParaphraseDictionary.open(folder)
    groups, entries = list(dictionary.entries.groups(_GROUPS)), []
    for rows in groups:
        own = sorted(by_phrase(rows), key=lambda entry: (-len(entry[1]), len(entry[0])))
        entries += [(phrase, hits[:_TOP]) for phrase, hits in own[: _PHRASES // len(groups)]]
    stages = read_manifest(folder, KIND).get("stages", {})
    return section(
        "paraphrases", name=folder.resolve().name, entries=entries, stages=stages, settings=dictionary.settings
    )
