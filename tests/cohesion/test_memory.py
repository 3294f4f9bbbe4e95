"""The compact design's windows recall nouns from any earlier place."""

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.questions import labels
from taiyaku.cohesion.windows import WindowMaker
from taiyaku.language.documents import Answer, Document
from taiyaku.language.segmentation import SegmentedText

OPENING = "京都大学は古い。猫が走った。"
FILLER = "とても速く走った。ゆっくり歩いた。"


def text_of(window):
    return "".join(window.document.phrases[index].text for index in window.phrases)


def test_a_whole_name_can_be_the_answer_two_hundred_sentences_later(sentencepiece):
    phrases = SegmentedText.of(OPENING + FILLER * 100 + "有名だ。").document.phrases
    university = next(index for index, phrase in enumerate(phrases) if phrase.text == "大学は")
    question = len(phrases) - 1, "ガ"
    document = Document("", phrases, {question: Answer((university,), (university,))})
    compact, paper = (
        WindowMaker(sentencepiece, 512, 64, design).windows(document)[-1]
        for design in ("compact", "paper")
    )
    assert text_of(compact).startswith("京都大学は猫が")
    assert len(compact.ids) <= 64
    assert (labels(compact, *question), labels(paper, *question)) == ([university], [])
    batch = CohesionBatch.of([compact])
    row = compact.questions.index(question)
    assert batch.referents[row][batch.labels[row]].tolist() == [university]
    (node,) = batch.candidates[row][batch.labels[row]].tolist()
    assert sentencepiece.tokenizer.decode(batch.tokens.ids[batch.nodes[node]]) == "大学"


def test_a_noun_that_recurs_outlasts_later_ones_and_is_recalled_once(sentencepiece):
    passing = "".join(f"{noun}が見えた。" for noun in "山川海空森雲星月花鳥")
    document = SegmentedText.of("太郎は走った。" * 4 + passing + FILLER * 10).document
    recalled = text_of(WindowMaker(sentencepiece, 512, 48, "compact").windows(document)[-1])
    assert recalled.count("太郎") == 1
    assert "鳥" in recalled
    assert "山" not in recalled
