import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.context import log_probabilities


def test_a_domains_wording_rises_and_the_total_score_stays(cli, store_dictionary, write, tmp_path):
    general = store_dictionary("general", {"車": ["牛車", "自動車", "動"], "本": ["書籍", "書物"]})
    text = write("text.txt", "自動車を売る。\n" * 40)
    cli("paraphrase", "adapt", general, text, "--output", tmp_path / "cars")
    adapted = ParaphraseDictionary.open(tmp_path / "cars")
    # 動 is in the text only inside another word.
    assert [hit.paraphrase for hit in adapted.lookup("車")] == ["自動車", "牛車", "動"]
    assert sum(hit.score for hit in adapted.lookup("車")) == pytest.approx(1 + 1 / 2 + 1 / 3)
    assert adapted.lookup("本") == ParaphraseDictionary.open(general).lookup("本")
    assert "would be lost" in cli.error("paraphrase", "adapt", general, text, "--output", general)
    assert "would be lost" in cli.error("paraphrase", "adapt", tmp_path / "cars", text, "--output", general)
    assert "none of the" in cli.error(
        "paraphrase", "adapt", general, write("en.txt", "cars\n"), "--output", tmp_path / "en"
    )


@pytest.mark.slow
def test_a_sentence_chooses_between_two_senses(cli, store_dictionary):
    lookup = (
        "paraphrase",
        "lookup",
        store_dictionary("dict", {"とる": ["撮る", "食べる"]}),
        "とる",
        "--json",
        "--context",
    )
    sentences = ("カメラで写真をとるのが好きだ。", "毎朝、食堂で朝ごはんをとる。")
    assert [cli(*lookup, sentence).json[0]["paraphrase"] for sentence in sentences] == ["撮る", "食べる"]
    assert "does not hold とる" in cli.error(*lookup, "猫が寝る。")


def test_candidates_have_the_stock_models_log_probabilities(tiny_bert):
    tokenizer, stock = AutoTokenizer.from_pretrained(tiny_bert), AutoModelForMaskedLM.from_pretrained(tiny_bert)
    expected = []
    for word in ("自動車", "犬", "猫"):
        with torch.no_grad():
            logits = stock(**tokenizer(f"白{'[MASK]' * len(word)}来", return_tensors="pt")).logits[0, 2:-2]
        expected.append(
            float(logits.log_softmax(1)[range(len(word)), tokenizer.convert_tokens_to_ids(list(word))].mean())
        )
    assert log_probabilities("白", ["自動車", "犬", "猫"], "来", tiny_bert) == pytest.approx(expected, abs=1e-4)
