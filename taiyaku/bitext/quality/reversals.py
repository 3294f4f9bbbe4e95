"""A meaning that is turned round, by a negation or by an opposite. Only short, plain sentences show that safely."""

import re

_LONGEST = 60
_DENIED = re.compile("(?:ません(?:でした)?|なかった|(?<![危少切汚情つ])ない(?:でください|です)?)[。.!！]?$")
# These end in a negative and deny nothing, or become "only" or "still" in English.
_NOT_DENIED = re.compile(
    "(?:なければ|なくては|なくちゃ|なきゃ|ねば|ないと)\\w{0,8}\\W?$|(?:かも[しれ知]+|しか\\w*|だけ\\w*"
    "|しょうが|仕方が?|[違ちが]+い|過ぎ|すぎ|ざるを\\w"
    "|すみ|すい|申し?訳\\w*|かまい|構[いわ]|[ずでて]には?いられ"
    "|てたまら|てなら|ほか\\w*|じゃ|まで\\w*|つまら|くだら|もったい|とんでも)(?:あり)?(?:ません|な[いか])"
)
_ANY_DENIAL = re.compile(
    "ません|な[いかくけきしさ]|[ずぬ不非無未否禁止欠難嫌失違悪]|まい|にく[いく]|づら|以外|やめ|だめ|ダメ|駄目|ね[えー]"
    "|ん[。だのでよな]|な[。！!よ]|切れ|遠慮|苦手|下手|初めて|まだ|留守|結構|大丈夫|まさか|か[。？?]|、"
)
_ENGLISH_DENIED = re.compile(
    r"(?:\b(?:is|are|was|were|do|does|did|can|could|will|would|must|should|has|have) ?not|n['’]t)\b"
)
_ANY_ENGLISH_DENIAL = re.compile(
    r"n['’]?t\b|less\b|\b(?:no|never|nei|nor\b|cannot|without|un|dis|i[nmr][a-z]{5}|illeg|mis|fail|lack|hardly|scarcely"
    r"|barely|seldom|rarely|few|little|only|too\b|stop|refus|avoid|free|out\b|off\b|yet|still|bad|poor|wrong|los[est]"
    r"|far|beyond|error|empty|omit|exclud|prevent|prohibit|forb|den[yi]|ignor|skip|keep|leave|remain|all\b|any|every"
    r"|but\b|best|most|more|doubt|hate|dead|gone|broke|absent|hide)"
)
_OPPOSITES = [
    [re.compile(pattern) for pattern in row.split()]
    for row in r"""
有効[にで] \benabl|\bactivat|\bon\b 無効[にで] \bdisabl|\bdeactivat|\boff\b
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


def is_reversed(ja: str, en: str) -> bool:
    if len(ja) > _LONGEST or "。" in ja.rstrip("。 ") or ja.rstrip().endswith(("?", "？")) or "?" in en:
        return False
    en = en.lower()
    for row in _OPPOSITES:
        a, same, b, opposite = (bool(pattern.search(text)) for pattern, text in zip(row, (ja, en) * 2, strict=True))
        if a == opposite != b == same and not (_ENGLISH_DENIED.search(en) or _DENIED.search(ja)):
            return True
    if _DENIED.search(ja) and not _NOT_DENIED.search(ja) and len(re.findall("ません|な[いかくけ]|ず", ja)) == 1:
        return not _ANY_ENGLISH_DENIAL.search(en)
    return (
        bool(_ENGLISH_DENIED.search(en))
        and not _ANY_DENIAL.search(ja)
        and not re.search(r"help|wait|until|till|more|enough", en)
    )
