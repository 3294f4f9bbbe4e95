"""A meaning that a common opposite turns round. Only short, plain sentences show that safely."""

import re

_LONGEST = 60
_DENIED = re.compile("ません|な[いかく]|\\bnot\\b|cannot|never|n['’]t|[?？]|。.")
_OPPOSITES = [
    [re.compile(pattern) for pattern in row.split()]
    for row in r"""
有効[にで] \benabl|\bactivat|(?:urn\w*|\bis|^)\s?\bon\b 無効[にで] \bdisabl|\bdeactivat|\boff\b
上昇|上が[るっり] \b(?:r[io]s[ei]|incre|up\b|rais) 下[落降]|下が[るっり]|低下 \b(?:f[ae]ll|decre|dropp|declin)
増[加えや] \b(?:r[io]s[ei]|increas|up\b|gr[eo]w) 減[少るっらり] \b(?:f[ae]ll|decreas|dropp|declin|reduc)
開[くきけい] \bopen 閉[じめま] \bclos[ei]|\bshut
追加 \badd(?:s|ed)?\b 削除 \bdelet|\bremov
最大 \bmax|\blargest 最小 \bmin(?:im|\b)|\bsmallest
成功 \bsucce 失敗 \bfail
勝[ちつっ利] \bw[io]n 負け|敗[北れ] \blos[et]
買[ういっ]|購入 \bbuy|\bbought|\bpurchas 売[るりっ却] \bsell|\bsold
昇順 \bascend 降順 \bdescend
左 \bleft\b 右 \bright\b
水平 \bhorizontal 垂直 \bvertical
内側 \binner|\binside 外側 \bouter|\boutside
最初|先頭 \bfirst\b 最後|末尾 \blast\b
開始 \bstart|\bbegin 終了 \bend\b|\bfinish
入力 \binput 出力 \boutput
インポート|輸入 \bimport(?!an) エクスポート|輸出 \bexport
送信 \bsen[dt] 受信 \breceiv
昨日 \byesterday 明日 \btomorrow
""".strip().splitlines()
]


def has_opposite(ja: str, en: str) -> bool:
    en = en.lower()
    if len(ja) > _LONGEST or _DENIED.search(ja.rstrip()) or _DENIED.search(en):
        return False
    for row in _OPPOSITES:
        word, same, other, opposite = (
            bool(pattern.search(text)) for pattern, text in zip(row, (ja, en) * 2, strict=True)
        )
        if word == opposite != other == same:
            return True
    return False
