"""A meaning that a common opposite turns round. Only short, plain sentences show that safely."""

import re

_LONGEST = 60
_DENIED = re.compile("ません|な[いかく]|\\bnot\\b|cannot|never|n['’]t|[?？]|。.")
_OPPOSITES = r"""
有効[にで] enabl|activat|turn\w*\son\b|is\son\b|^on\b 無効[にで] disabl|deactivat|off\b
上昇|上が[るっり] r[io]s[ei]|incre|up\b|rais 下[落降]|下が[るっり]|低下 f[ae]ll|decre|dropp|declin
増[加えや] r[io]s[ei]|increas|up\b|gr[eo]w 減[少るっらり] f[ae]ll|decreas|dropp|declin|reduc
開[くきけい] open 閉[じめま] clos[ei]|shut
追加 add(s|ed)?\b 削除 delet|remov
最大 max|largest 最小 minim|min\b|smallest
成功 succe 失敗 fail
勝[ちつっ利] w[io]n 負け|敗[北れ] los[et]
買[ういっ]|購入 buy|bought|purchas 売[るりっ却] sell|sold
昇順 ascend 降順 descend
左 left\b 右 right\b
水平 horizontal 垂直 vertical
内側 inner|inside 外側 outer|outside
最初|先頭 first\b 最後|末尾 last\b
開始 start|begin 終了 end\b|finish
入力 input 出力 output
インポート|輸入 import(?!an) エクスポート|輸出 export
送信 sen[dt] 受信 receiv
昨日 yesterday 明日 tomorrow
"""
"""A Japanese word and how its English begins, and then the same for its opposite."""


def has_opposite(ja: str, en: str) -> bool:
    en = en.lower()
    if len(ja) > _LONGEST or _DENIED.search(ja.rstrip()) or _DENIED.search(en):
        return False
    for row in _OPPOSITES.strip().splitlines():
        patterns = row.split()
        japanese = [bool(re.search(word, ja)) for word in patterns[::2]]
        if sum(japanese) == 1:
            english = [bool(re.search(rf"\b({word})", en)) for word in patterns[1::2]]
            if english == japanese[::-1]:
                return True
    return False
