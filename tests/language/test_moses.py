import lzma
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.language import words
from taiyaku.language.characters import without_controls
from taiyaku.language.moses import moses_words

PIECES = [
    "Mr.",
    "U.S.",
    "No.",
    "don't",
    "'90s",
    "1,500.25",
    "3rd",
    "e-mail",
    "--",
    "...",
    "(a)",
    "2-3",
    "京都",
    "`x`",
    "it",
]


@pytest.fixture(scope="module")
def compiled():
    return pytest.importorskip("mosestokenizer").MosesTokenizer("en").tokenize


@pytest.mark.parametrize("name", ["kyoto-wikipedia", "tatoeba", "python-docs", "libreoffice-ui"])
def test_real_text_has_the_compiled_tokenisers_words(compiled, data, name):
    with lzma.open(data / f"{name}.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
        sentences = [
            without_controls(row.split("\t")[-1]) for row in file.readlines(1_000_000)[::3]
        ]
    assert list(map(moses_words, sentences)) == [
        list(filter(None, compiled(text))) for text in sentences
    ]


@given(
    st.lists(
        st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", ", ", ". ", "; ", "' "])),
        min_size=1,
    )
)
def test_any_sentence_of_awkward_words_has_them_too(compiled, pieces):
    text = "".join(word + gap for word, gap in pieces).strip()
    assert moses_words(text) == list(filter(None, compiled(text)))


def test_english_is_tokenised_where_the_compiled_tokeniser_is_not_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "mosestokenizer", None)
    monkeypatch.setattr(words, "_moses", words._moses.__wrapped__)
    assert words.english_words("Mr. Sato isn't here.") == ["Mr.", "Sato", "isn", "'t", "here", "."]
