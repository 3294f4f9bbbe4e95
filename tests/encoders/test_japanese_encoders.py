"""Tiny models of the classes that the usual Japanese encoders have."""

import io
import json
import shutil

import pytest
import torch
import transformers
from sentencepiece import SentencePieceTrainer
from tokenizers.processors import TemplateProcessing

from taiyaku import TaiyakuError, sample
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.encoders.loading import load_subwords
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.lightning_modules.cohesion import CohesionModule
from taiyaku.lightning_modules.mt_mlm import MTMLMModule
from taiyaku.lightning_modules.tlm import TLMModule
from tests.lightning_modules.test_gpu_path import loss_of, module_and_batch

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 2,
    "num_hidden_layers": 3,
}


def with_model(folder, kind, tokenizer=None, **settings):
    tokenizer = tokenizer or transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    settings |= {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "max_position_embeddings": 512,
    }
    config = transformers.AutoConfig.for_model(kind, **SIZES, **settings)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return str(folder)


def spaced_sentences():
    """The sample's sentences as its KNP file splits them, which is the JUMAN system."""
    lines = [
        line for line in sample.KNP.read_text().splitlines() if line[:2] not in ("# ", "* ", "+ ")
    ]
    return [
        sentence.strip()
        for sentence in " ".join(line.split()[0] for line in lines).split("EOS")[:-1]
    ]


@pytest.fixture(scope="module")
def encoders(tiny_bert, tiny_xlmr, tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    load = transformers.AutoTokenizer.from_pretrained
    vocabulary = load(tiny_bert).get_vocab()
    (root / "vocab.txt").write_text(
        "".join(f"{piece}\n" for piece in sorted(vocabulary, key=vocabulary.get))
    )
    mecab = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "ipadic"}}
    tohoku = transformers.BertJapaneseTokenizer(str(root / "vocab.txt"), **mecab)
    model = io.BytesIO()
    text = [*spaced_sentences() * 5, *sample.PARALLEL.read_text().split("\t")[2::2]]
    SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model,
        vocab_size=600,
        hard_vocab_limit=False,
        model_type="bpe",
        minloglevel=2,
        character_coverage=1.0,
        control_symbols=["[PAD]", "[CLS]", "[SEP]", "[MASK]"],
        unk_piece="[UNK]",
    )
    (root / "kyoto").mkdir()
    (root / "kyoto/spm.model").write_bytes(model.getvalue())
    (root / "kyoto/tokenizer_config.json").write_text('{"tokenizer_class": "DebertaV2Tokenizer"}')
    # Its template has <s> and </s>, though other tokens are called class and separator.
    modern = transformers.PreTrainedTokenizerFast(
        tokenizer_object=load(tiny_xlmr).backend_tokenizer,
        cls_token="<cls>",
        sep_token="<sep>",
        pad_token="<pad>",
        mask_token="<mask>",
        unk_token="<unk>",
        bos_token="<s>",
        eos_token="</s>",
    )
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}
    return {
        "tohoku": with_model(root / "tohoku", "bert", tohoku),
        "kyoto": with_model(root / "kyoto", "deberta-v2", **relative, conv_kernel_size=3),
        "modernbert": with_model(root / "modernbert", "modernbert", modern),
        "luke": with_model(
            root / "luke", "luke", load(tiny_xlmr), entity_vocab_size=9, entity_emb_size=8
        ),
    }


@pytest.mark.parametrize("kind", [TLMModule, MTMLMModule, CohesionModule, AlignerTrainingModule])
@pytest.mark.parametrize("name", ["tohoku", "kyoto", "modernbert", "luke"])
@pytest.mark.filterwarnings("ignore:You are trying to `self.log")
def test_every_trained_parameter_gets_a_gradient_and_the_export_opens(
    encoders, tmp_path, name, kind
):
    module, batch = module_and_batch(kind, encoders[name], None, 2)
    loss_of(module, batch).backward()
    assert not [
        key
        for key, value in module.named_parameters()
        if value.requires_grad and value.grad is None
    ]
    frozen = [key for key, value in module.named_parameters() if not value.requires_grad]
    assert all("entit" in key or "2e_query" in key or "e2w_query" in key for key in frozen)
    module.export(tmp_path)
    again = kind(str(tmp_path))
    torch.testing.assert_close(again.state_dict(), module.state_dict())
    assert again.subwords.of_japanese("本を借りた。") == module.subwords.of_japanese("本を借りた。")


def test_a_tokeniser_in_python_goes_through_mlm_cohesion_analyze_and_align(
    cli, encoders, write, tmp_path
):
    briefly = ("--trainer.max_steps=2", "--trainer.limit_val_batches=1", "--output")
    cli("fit", "--config", "mlm", "--model.encoder", encoders["tohoku"], *briefly, tmp_path / "mlm")
    cli(
        "fit",
        "--config",
        "cohesion",
        "--model.encoder",
        tmp_path / "mlm/model",
        *briefly,
        tmp_path / "ca",
    )
    text = write("text.txt", "気が向いたら行くよ。\n")
    assert "\n  行く" in cli("analyze", tmp_path / "ca/model", text).out
    assert all(cli("predict", "--config", "align", "--model.encoder", tmp_path / "mlm/model").lines)


def test_a_tokeniser_in_python_keeps_special_tokens_as_text_and_places_pronouns(encoders):
    subwords = load_subwords(encoders["tohoku"])
    assert subwords.of_japanese("本を借りた。") == subwords.tokenizer.encode(
        "本を借りた。", add_special_tokens=False
    )
    assert subwords.special.isdisjoint(subwords.of_japanese("本[SEP][MASK]"))
    ids, offsets = subwords.with_offsets("So I went")
    assert ids[offsets.index((3, 4))] == subwords.tokenizer.convert_tokens_to_ids("I")


def test_an_encoder_that_learnt_from_spaced_text_gets_spaced_text(
    encoders, sentencepiece, tiny_bert, write
):
    sentences = spaced_sentences()[:8]
    corpus = write(
        "a.tsv",
        "".join(f"{n}\t{text.replace(' ', '')}\tIt is so.\n" for n, text in enumerate(sentences)),
    )
    data = YomiuriDataModule(str(corpus), encoders["kyoto"], "mlm", lines_per_document=1)
    data.setup("fit")
    assert (
        list(data.table.chunks["ja"])
        == data.subwords.tokenizer(sentences, add_special_tokens=False).input_ids
    )
    assert not sentencepiece.expects_spaced_japanese
    assert not load_subwords(tiny_bert).expects_spaced_japanese


def test_sequences_are_framed_by_the_tokenisers_template_unless_a_stored_model_learnt_otherwise(
    encoders, tmp_path
):
    def frame(folder):
        subwords = load_subwords(str(folder))
        return subwords.tokenizer.convert_ids_to_tokens([subwords.cls, subwords.sep])

    assert frame(encoders["modernbert"]) == ["<s>", "</s>"]
    stored = shutil.copytree(encoders["modernbert"], tmp_path / "stored")
    (stored / "taiyaku.json").write_text(
        json.dumps({"format_version": 1, "kind": "masked_lm", "settings": {}})
    )
    assert frame(stored) == ["<cls>", "<sep>"]


def test_a_template_with_more_special_tokens_is_refused_with_the_reason(encoders, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoders["modernbert"])
    special = [("<s>", 0), ("</s>", 2)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        "<s> <s> $A </s>", special_tokens=special
    )
    with pytest.raises(TaiyakuError, match="one special token before a text and one after"):
        TLMModule(with_model(tmp_path, "modernbert", tokenizer))
