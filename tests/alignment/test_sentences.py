"""From documents to sentence pairs."""

import numpy as np
import pytest
from scipy.special import logsumexp

from taiyaku.alignment.sentences.job import DocumentsJob
from taiyaku.alignment.sentences.layout import Layout
from taiyaku.alignment.sentences.search import Search
from taiyaku.alignment.sentences.splitting import Sentences
from taiyaku.corpora.prose.partners import find_partners
from taiyaku.corpora.prose.reading import read_prose
from taiyaku.errors import TaiyakuError
from taiyaku.language.sentences import ends_sentence, split_english, split_quotations_too

SHAPES = [(1, 1), (2, 1), (1, 2), (1, 0), (0, 1)]


def every_path(end):
    if end == (0, 0):
        return [[]]
    starts = ((step, (end[0] - a, end[1] - b)) for step, (a, b) in enumerate(SHAPES))
    return [
        [*path, (*end, step)]
        for step, start in starts
        if min(start) >= 0
        for path in every_path(start)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_search_agrees_with_trying_every_path_in_its_band(seed):
    scores = np.random.default_rng(seed).normal(size=(6, 6, len(SHAPES))).astype(np.float32)
    search = Search(np.arange(6).repeat(2).reshape(6, 2), 0, 2, SHAPES)
    inside = {(i, j) for rows, columns in search.tiles for i in rows for j in columns}
    paths = [path for path in every_path((5, 5)) if all(step[:2] in inside for step in path)]
    totals = np.array([sum(scores[step] for step in path) for path in paths])
    expected = np.zeros(scores.shape)
    for path, share in zip(paths, np.exp(totals - logsumexp(totals)), strict=True):
        expected[tuple(np.array(path).T)] += share
    tiled = [scores[np.ix_(*tile)] for tile in search.tiles]
    total, probabilities = search.probabilities(tiled)
    assert len(inside) < 36
    assert search.best_path(tiled)[1:].tolist() == [
        list(step[:2]) for step in paths[totals.argmax()]
    ]
    assert total == pytest.approx(logsumexp(totals), abs=1e-4)
    for tile, found in zip(search.tiles, probabilities, strict=True):
        np.testing.assert_allclose(found, expected[np.ix_(*tile)], atol=1e-4)


@pytest.mark.parametrize(
    ("split", "sentences"),
    [
        (
            split_english,
            [
                "Mr. J. Li paid $3.50 in the U.S. Army, e.g. Monday.",
                ' "Why?" he asked.',
                " In the U.S.",
                " It rained",
            ],
        ),
        (
            split_quotations_too,
            ["「来た。", "見た。」と言った。", "「はい。」", "彼（男。若い。）は笑う。"],
        ),
        (split_quotations_too, ["残念 :-( また来ます。", "1) 準備です。", "（閉じない。", "次。"]),
        (
            split_quotations_too,
            ["a.txt を使います.", " 次に.NETを入れます(任意).", " えっと...はい."],
        ),
        (
            split_quotations_too,
            ["本当だ。[注 1][2]", "次だ。", "[3]によれば違う。", "最後。※1", " 以上。"],
        ),
        (
            split_english,
            ["It failed. :-(", " True.[citation needed]", " Also.[1][2]", " Last.¹", " End"],
        ),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(split, sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in split(text) if start < end] == sentences


@pytest.mark.parametrize(
    ("text", "also", "ends"),
    [
        ("行く。", "", True),
        ("「行く？」 ", "", True),
        ('(He said "go.")', "", True),
        ("「題名」", "", False),
        ("「題名」", "」", True),
        ("3.14", "", False),
    ],
)
def test_a_text_ends_a_sentence_if_only_closing_marks_follow_its_stop(text, also, ends):
    assert ends_sentence(text, also) == ends


@pytest.mark.parametrize(
    ("names", "folders", "found", "lone"),
    [
        (
            ["ja/a.md", "en/a.md", "ja/sub/b.txt", "en/sub/b.html", "en/c.md", "en/d.png"],
            ("ja", "en"),
            ["a", "sub/b"],
            ["en/c.md"],
        ),
        (
            ["a.ja.md", "a.en.md", "README.md", "README.ja.md", "b_ja.txt"],
            ("", ""),
            ["README", "a"],
            ["b_ja.txt"],
        ),
        (["a.md", "ja/a.md"], ("ja", ""), ["a"], []),
        (
            [
                f"{side}/{name}"
                for side in ("ja", "en")
                for name in ("learn-japanese.md", "en-dash.md", "a.md", "a.txt")
            ],
            ("ja", "en"),
            ["a", "a.txt", "en-dash", "learn-japanese"],
            [],
        ),
        (
            ["ja/a.docx", "ja/~$a.docx", "ja/a-jp.md", "en/a.docx"],
            ("ja", "en"),
            ["a"],
            ["ja/a-jp.md"],
        ),
    ],
)
def test_files_are_matched_by_name(write, tmp_path, names, folders, found, lone):
    for name in names:
        write(name, "")
    partners, others = find_partners(*(tmp_path / folder for folder in folders))
    assert (list(partners), others) == (found, [tmp_path / name for name in lone])
    assert all("ja" in str(ja.relative_to(tmp_path)) and ja != en for ja, en in partners.values())


def test_mistakes_are_refused_before_any_work(cli, write):
    ja = write("a.ja.txt", "猫が寝る。")
    en = write("a.en.txt", "The cat sleeps.")
    assert "Name the Japanese first" in cli.error("align-documents", en, ja)
    assert "two files or two folders" in cli.error("align-documents", ja, en.parent)
    assert "also an input" in cli.error("align-documents", ja, en, "--unpaired", en)
    assert "Name a .tsv" in cli.error(
        "align-documents", ja, en, "--output", en.with_suffix(".xlsx")
    )


@pytest.mark.slow
def test_a_file_is_checked_for_changes_when_it_is_read_and_not_when_others_are(write, tmp_path):
    for name in "ab":
        write(f"{name}.ja.txt", "猫が寝る。")
        write(f"{name}.en.txt", "The cat sleeps.")
    job = DocumentsJob(find_partners(tmp_path, tmp_path)[0], None, "auto", None)
    write("b.en.txt", "The dog sleeps here.")
    blocks = job.blocks(2, [0, 1], None)
    assert next(blocks) == (0, ["猫が寝る。", "The cat sleeps."])
    with pytest.raises(TaiyakuError, match="has changed"):
        next(blocks)


@pytest.mark.parametrize(
    ("cues", "japanese", "sentences"),
    [
        (
            ["今日は", "雨が降ったので", "家にいます", "猫", "はい"],
            True,
            ["今日は雨が降ったので家にいます", "猫", "はい"],
        ),
        (
            ["[Music]", "It rained. So we", "stayed in", "Kyoto."],
            False,
            ["[Music]", "It rained.", "So we stayed in Kyoto."],
        ),
        (["it rained so we", "stayed in"], False, ["it rained so we", "stayed in"]),
    ],
)
def test_cues_are_joined_as_far_as_their_text_shows_a_sentence_to_go_on(cues, japanese, sentences):
    source = "".join(
        f"00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n\n" for n, text in enumerate(cues)
    )
    side = Sentences.of(read_prose(source, "subtitles"), japanese)
    assert side.texts == sentences
    seconds = Layout(side).seconds
    assert (seconds[0, 0], seconds[-1, 1]) == (0, len(cues))


@pytest.mark.parametrize("markup", ["plain", "markdown", "html"])
def test_output_keeps_a_kanjis_shape_and_a_joined_emoji(markup):
    written = "葛\U000e0100城さんの👨\u200d👩\u200d👧が好き❤\ufe0fです。"
    side = Sentences.of(
        read_prose(written.replace("好き", "好\u200bき") + "次です。", markup), japanese=True
    )
    assert side.texts[0] == "葛城さんの👨👩👧が好き❤です。"
    assert side.joined(range(2)) == written + "次です。"
