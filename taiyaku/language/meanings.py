"""A word's category and its opposites, by JUMAN's dictionary and by its kanji.

JUMAN's synonyms are not read.
"""

import re
from typing import NamedTuple

from taiyaku.language.juman import mecab_lines

_WORD = re.compile(r"[^:;]+/[^:;]+")
# A word with one kanji of a set in place of another means something else: 上限 and 下限.
_CONTRASTS = """
上下左右 前後 前次 先後 東西南北 内外 大小 高低 長短 強弱 増減 加減 乗除 昇降 始終 初後 初終
開閉 入出 送受 正負 縦横 行列 男女 父母 兄弟 姉妹 新旧 有無 春夏秋冬 朝夕 昼夜 赤青白黒黄
売買 勝敗 明暗 遠近 表裏 親子 偶奇 全半 読書 年月週日
"""
_CONTRASTING = {(a, b) for kanji in _CONTRASTS.split() for a in kanji for b in kanji}
NEGATIVE_PREFIXES = tuple("不非無未反逆")


class Meaning(NamedTuple):
    """Words have JUMAN's names, such as 増える/ふえる. All is empty for a phrase that it lacks.

    Attributes:
        opposites: Its antonyms, and the verb that differs from it only in transitivity.
        category: For a noun, such as 人 or 場所-施設.
    """

    word: str = ""
    opposites: tuple[str, ...] = ()
    category: str = ""


def meaning_of(phrase: str) -> Meaning:
    """Of one word in its dictionary form. 増加する has the meaning of 増加."""
    lines = mecab_lines(phrase)
    if not lines or not all(line.startswith("する\t") for line in lines[1:]):
        return Meaning()
    last_field = lines[0].split(",")[-1]
    notes = dict(note.partition(":")[::2] for note in last_field.split(" "))
    opposites = _WORD.findall(f"{notes.get('反義', '')};{notes.get('自他動詞', '')}")
    return Meaning(notes.get("代表表記", ""), tuple(opposites), notes.get("カテゴリ", ""))


def are_contrasts(a: str, b: str) -> bool:
    """Whether all that tells them apart is a contrasting kanji, or a prefix such as 非."""
    a, b = sorted((a, b), key=len)
    if len(a) == len(b):
        differences = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
        return len(differences) == 1 and differences[0] in _CONTRASTING
    return any(b.replace(prefix, "", 1) == a for prefix in NEGATIVE_PREFIXES)
