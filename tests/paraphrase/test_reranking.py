import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.context import fits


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
    assert "would be lost" in cli.error(
        "paraphrase", "adapt", tmp_path / "cars", text, "--output", general
    )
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
    photo, breakfast = (cli(*lookup, sentence).json for sentence in sentences)
    assert (photo[0]["paraphrase"], breakfast[0]["paraphrase"]) == ("撮る", "食べる")
    assert all(0 < hit["score"] < 1 for hit in photo + breakfast)
    assert "does not hold とる" in cli.error(*lookup, "猫が寝る。")


def test_a_fit_is_the_stock_models_pseudo_log_likelihood(tiny_bert):
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert)
    stock = AutoModelForMaskedLM.from_pretrained(tiny_bert)

    def guess(before, answer, after):
        with torch.no_grad():
            logits = stock(**tokenizer(f"{before}[MASK]{after}", return_tensors="pt")).logits[
                0, 1 + len(before)
            ]
        return float(logits.log_softmax(0)[tokenizer.convert_tokens_to_ids(answer)])

    words = ["自動車", "犬"]
    for word, found in zip(words, fits("白", words, "来", tiny_bert), strict=True):
        inside = sum(
            guess(f"白{word[:n]}", word[n], "[MASK]" * (len(word) - n - 1) + "来")
            for n in range(len(word))
        )
        around = guess("", "白", f"{word}来") + guess(f"白{word}", "来", "")
        assert found == pytest.approx((inside, around, len(word)), abs=1e-4)
