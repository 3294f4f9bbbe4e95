import re

import pytest
import rhoknp
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import TaiyakuError, sample
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.language.documents import AUTHOR, Answer

NOUN = "名詞 6 普通名詞 1 * 0 * 0"


def sentence(name, *tags, word="猫"):
    phrases = "".join(
        f"* -1D\n+ -1D {tag}".rstrip() + f"\n{word} {word} {word} {NOUN}\n" for tag in tags or [""]
    )
    return f"# S-ID:{name}\n{phrases}EOS\n"


def documents(path):
    return [read_document(source) for source in KnpCorpus(path)]


@pytest.fixture(scope="module")
def restored_kc(unpacked, tmp_path_factory):
    """KC's real annotation in its layout, with each word's reading for the newspaper's text."""
    source = unpacked("kyoto-corpus-annotations")
    folder = tmp_path_factory.mktemp("kc") / "KC"
    for name in ("dat/rel", "dat/syn"):
        (folder / name).mkdir(parents=True)
        for path in (source / "dat/num").iterdir():
            text = re.sub(r"(?m)^\d+-\d+ ([^ ]+)", r"\1 \1", path.read_text())
            (folder / name / f"{path.stem}.knp").write_text(text)
    (folder / "id").symlink_to(source / "id")
    return folder


def test_kc_without_its_text_asks_for_it_to_be_restored(unpacked):
    with pytest.raises(TaiyakuError, match="newspaper text must be restored"):
        documents(unpacked("kyoto-corpus-annotations"))


def test_kc_is_grouped_into_its_documents_and_official_splits(restored_kc):
    text = "".join(path.read_text() for path in (restored_kc / "dat/rel").iterdir())
    ids = set(re.findall(r"S-ID:(\d{9})", text))
    splits = KnpCorpus(restored_kc).splits(None)
    for split, name in (("train", "train"), ("val", "dev"), ("test", "test")):
        listed = set((restored_kc / f"id/full/{name}.id").read_text().split())
        assert {document.id for document in splits[split]} == ids & listed
    assert sum(len(document.relations) for document in splits["train"]) > 1000


def test_kc_is_written_as_knp_that_rhoknp_reads(restored_kc):
    sources = list(KnpCorpus(restored_kc))
    assert sum(len(source.sentences) for source in sources) == 1825
    for source in sources:
        parsed = rhoknp.Document.from_knp(source.with_relations({}, []))
        assert len(parsed.base_phrases) == sum(sentence.size for sentence in source.sentences)


def test_a_morpheme_line_of_ten_columns_is_read(write):
    (document,) = documents(
        write(
            "a.knp",
            "# S-ID:a-1\n* -1D\n+ -1D\n日 にち 接尾辞 14 名詞性名詞助数辞 3 * 0 * 0 \nEOS\n",
        )
    )
    assert document.phrases[0].morphemes == (("日", "日", "接尾辞", "名詞性名詞助数辞", "*"),)


def test_a_relation_that_points_outside_is_dropped_and_counted(write):
    tags = [
        f'<rel type="ガ" target="猫" sid="{name}" id="{index}"/>'
        for name, index in (("a-1", 9), ("b-1", 0), ("a-1", 0))
    ]
    (document,) = documents(write("a.knp", sentence("a-1") + sentence("a-7", "".join(tags))))
    assert (document.dropped, document.relations) == (2, {(1, "ガ"): Answer((0,), (0,))})


def test_a_parent_past_the_end_of_its_sentence_is_no_parent(write):
    (document,) = documents(write("a.knp", sentence("a-1").replace("-1D", "1D") + sentence("a-2")))
    assert [phrase.parent for phrase in document.phrases] == [None, None]


def test_sentence_ids_with_a_part_number_stay_in_their_document(write):
    ids = [
        "w201106-0000137320-3-01",
        "w201106-0000137320-3-02",
        "w201106-0000137320-4",
        "w201106-0000137321-1",
    ]
    found = documents(write("many.knp", "".join(map(sentence, ids))))
    assert [(d.id, len(d.phrases)) for d in found] == [
        ("w201106-0000137320", 3),
        ("w201106-0000137321", 1),
    ]


@pytest.mark.parametrize("word", ["*", "+", "#", "EOS", '"', " ", "\u3000", "@", "<"])
def test_awkward_morphemes_are_read_and_written_back(write, word):
    text = sentence("a-1", "", "", word=word)
    (source,) = KnpCorpus(write("a.knp", text))
    assert [phrase.text for phrase in read_document(source).phrases] == [word, word]
    assert source.with_relations({}, []) == text
    (linked,) = documents(
        write("b.knp", source.with_relations({1: [("ヲ", 0), ("ガ", AUTHOR)]}, [word, word]))
    )
    assert {key: answer.labelled for key, answer in linked.relations.items()} == {
        (1, "ヲ"): (0,),
        (1, "ガ"): (AUTHOR,),
    }


def test_a_morpheme_with_a_space_is_read_and_written_back(inputs):
    (source,) = KnpCorpus(inputs / "cases/space-in-morpheme.knp")
    assert [phrase.text for phrase in read_document(source).phrases] == ["猫(- -)が", "寝る"]
    assert source.with_relations({1: [("ガ", 0)]}, ["猫", "寝る"]) == source.path.read_text()


def test_a_sentence_that_knp_failed_on_is_counted_and_written_back(cli, inputs, write):
    path = inputs / "cases/failed-sentence.knp"
    (source,) = KnpCorpus(path)
    assert read_document(source).relations == {
        (1, "ガ"): Answer((0,), (0,)),
        (3, "ガ"): Answer((2,), (2,)),
    }
    assert (
        source.with_relations({1: [("ガ", 0)], 3: [("ガ", 2)]}, ["猫", "寝る"] * 2)
        == path.read_text()
    )
    assert re.search("1 empty sentence.*line 10", cli("score-cohesion", path, path).err)
    text = f"# S-ID:a-1\n;; too long\nEOS\n{sentence('b-1')}# S-ID:c-1\nEOS\n"
    assert [source.with_relations({}, []) for source in KnpCorpus(write("a.knp", text))] == [text]


def test_a_validation_split_may_be_listed_in_valid_id(unpacked):
    corpus = KnpCorpus(unpacked("j-cre3"))
    assert corpus.split_ids([])["val"] == set((corpus.path / "id/valid.id").read_text().split())


TAGS = st.tuples(
    st.sampled_from(["=", "=", "=≒", "=構", "ガ", "ガ≒", "判ガ"]),
    st.sampled_from(["", "", ' mode="OR"']),
    st.sampled_from(
        [
            *(f'"猫" sid="a-1" id="{n}"' for n in range(6)),
            '"著者"',
            '"読者"',
            '"不特定:人"',
            '"なし"',
        ]
    ),
).map(lambda parts: '<rel type="{}"{} target={}/>'.format(*parts))


@given(st.lists(st.lists(TAGS, max_size=2).map("".join), min_size=6, max_size=6))
def test_arguments_and_chains_are_those_that_rhoknp_finds(tmp_path_factory, tags):
    path = tmp_path_factory.getbasetemp() / "chains.knp"
    path.write_text(sentence("a-1", *tags))
    (ours,) = documents(path)
    for index, phrase in enumerate(rhoknp.Document.from_knp(path.read_text()).base_phrases):
        arguments = [
            a
            for case in ("ガ", "判ガ")
            for a in phrase.pas.get_arguments(case, include_nonidentical=True)
        ]
        expected = {
            "ガ": {a.base_phrase.index for a in arguments if hasattr(a, "base_phrase")} - {index},
            "=": {
                mention.index for mention in phrase.get_coreferents(True) if mention.index < index
            },
        }
        for relation, phrases in expected.items():
            assert {
                n for n in ours.relations.get((index, relation), Answer((), ())).accepted if n >= 0
            } == phrases


def test_a_file_saved_on_windows_gives_the_same_documents(write):
    resaved = "\ufeff" + sample.KNP.read_text().replace("EOS\n", "EOS\n\n").replace("\n", "\r\n")
    assert documents(write("A.KNP", resaved)) == documents(sample.KNP)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("猫が寝る。\n", "line 1: not a line of the KNP format"),
        (sentence("a-1")[:-4], "does not end with EOS"),
        (sentence("a-1")[:-4] + sentence("a-2"), "line 5: the sentence above"),
        (sentence("a-1") * 2, "sentence id twice"),
        (sentence("a-1") + sentence("b-1") + sentence("a-2"), "already read"),
        (f"猫 猫 猫 {NOUN}\nEOS\n", "needs phrase"),
    ],
)
def test_a_broken_file_gets_its_cause(write, text, cause):
    with pytest.raises(TaiyakuError, match=cause):
        documents(write("a.knp", text))


def test_the_cache_gives_the_parsed_documents_and_follows_a_change(write):
    path = write("a.knp", sample.KNP.read_text())
    for _ in range(2):
        cached = [document for split in KnpCorpus(path).splits(None).values() for document in split]
        assert sorted(cached, key=lambda document: document.id) == documents(path)
        path.write_text(path.read_text().replace("著者", "読者"))


@pytest.mark.parametrize(
    ("name", "sizes"), [("kwdlc", [3915, 512, 700]), ("wikipedia-annotated", [3679, 100, 200])]
)
def test_released_corpora_have_their_official_splits(unpacked, name, sizes):
    corpus = KnpCorpus(unpacked(name))
    present = [source.id for source in corpus]
    assert [len(ids.intersection(present)) for ids in corpus.split_ids(present).values()] == sizes
