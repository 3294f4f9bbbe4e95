from taiyaku import sample
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.transfer.masking import Kind
from taiyaku.transfer.preparation import SKIPPED_FILE


def training_split(corpus, encoder, **settings):
    module = YomiuriDataModule(str(corpus), encoder, held_out=(0, 0), **settings)
    module.setup("fit")
    return module.examples("train")


def test_the_taggers_pronouns_are_the_first_masked_subwords(inputs, tiny_bert):
    batch = training_split(inputs / "documents.tsv", tiny_bert, en_mask_ratio=0.25)[
        Microbatch([0], 0, 1.0)
    ]
    pronouns = load_tokenizer(tiny_bert).convert_ids_to_tokens(
        batch.labels[batch.kinds == Kind.PRONOUN].tolist()
    )
    assert pronouns == ["I", "I", "it", "me"]


def test_masks_are_drawn_anew_each_epoch_and_counted_in_advance(tiny_bert):
    split = training_split(sample.PARALLEL, tiny_bert)
    first, again, second = (
        split[Microbatch([0, 1, 2], epoch, 1.0)].masked.tolist() for epoch in (0, 0, 1)
    )
    assert first == again != second
    assert len(first) == len(second) == split.targets[:3].sum()


def test_mlm_sees_only_japanese(inputs, tiny_bert):
    split = training_split(inputs / "documents.tsv", tiny_bert, task="mlm")
    batch = split[Microbatch([0], 0, 1.0)]
    assert set(batch.kinds.tolist()) == {Kind.JAPANESE}
    assert batch.tokens.positions.max() < 30
    assert len(batch.masked) == split.targets[0]


def test_a_pair_that_is_left_out_is_counted_and_ends_its_chunk(write, tiny_bert):
    rows = ["猫\tIt is.", "猫" * 20 + "\tIt is.", "犬\tIt is.", "鳥\t", "猫\tIt is.", "犬\tIt is."]
    corpus = write("a.tsv", "document\tja\ten\n" + "".join(f"d\t{row}\n" for row in rows))
    split = training_split(corpus, tiny_bert, task="mlm", max_tokens=12)
    assert split.table.chunks["line"] == [2, 4, 6]
    skipped = (split.table.folder / SKIPPED_FILE).read_text()
    assert skipped == "2 skipped (too long: 1 (line 3); empty side: 1 (line 5))"


def test_the_cache_is_built_once_and_again_when_the_corpus_or_a_setting_changes(
    write, tiny_bert, tmp_path
):
    corpus = write(
        "a.tsv", "document\tja\ten\nd\t猫が寝る。\tIt sleeps.\nd\t犬が走る。\tIt runs.\n"
    )
    cache = tmp_path / "cache"

    def built(**settings):
        chunks = len(training_split(corpus, tiny_bert, cache_dir=str(cache), **settings).targets)
        return chunks, {path: path.stat().st_mtime_ns for path in cache.glob("*/chunks.arrow")}

    chunks, files = built()
    assert (chunks, files) == built(en_mask_ratio=0.3) == (1, files)
    assert built(max_tokens=9)[0] == 2
    corpus.write_text(corpus.read_text().replace("\nd", "\ne", 1))
    chunks, files = built()
    assert (chunks, len(files)) == (2, 3)
