"""Whether one side denies what the other says, and does not only word it otherwise.

独身 is "isn't married", although only the English has a negation. A contradiction also needs the
denied word to stand on the other side as itself. A state often has an opposite to take its place,
and an action seldom has.
"""

import re
from itertools import accumulate, pairwise

import numpy as np

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.quality.signals import associations, content_words
from taiyaku.corpora.parallel.tokenized import TokenizedPair
from taiyaku.language.lemmas import english_lemma
from taiyaku.language.parts_of_speech import Tag, tag_of, tag_words
from taiyaku.language.word_kinds import Role, is_bound, role_of

_MOST_WORDS = 40
_LEAST_ASSOCIATION = 0.15
# How far a cosine must lie from the floor toward 1: for any word, and for an action that either
# side denies.
_SAME_WORD = 0.53
_JAPANESE_ACTION = 0.28
_ENGLISH_ACTION = 0.11
_LIGHT_VERBS = {"ある", "いる", "する", "なる", "できる", "いける", "ない", "無い"}
_ENGLISH_NEGATION = re.compile(
    r"(?i)\S* (?:not|never|cannot|dunno|n?['’]t)|(?:is|are|was|were|['’]s|has|have|had|with) no"
)
# These have a negative form and deny nothing.
_JAPANESE_IDIOM = re.compile(
    # Must, as in なければならない, also without its second half.
    "(なければ|なくて[はも]|なくちゃ|なきゃ|ねば|ないと)"
    r"((なら|なり|いけ)(ません|な[いか]|[ぬん])|\W?$)"
    # Invitations, and "before".
    "|ませんか|ない(です)?か(?!ら)|ないうち"
    # Perhaps, only, sorry, surely, cannot help, and not only.
    "|(かも[しれ知]+|しか.{0,8}?|に過ぎ|にすぎ|申し?(訳|わけ)(ござい)?|[違ちが]+い"
    "|しょうが|仕方が?|ざるを.|[ずでて]には?いられ|てたまら|てなら"
    "|だけで|ばかりで|のみなら|[関かか]+わら)は?(あり)?(ません|な[いかく]|ず)"
)
_ENGLISH_IDIOM = re.compile(
    r"\?|\b(until|till|more|less|enough|only|matter|but|sooner|too|or not|t help|t wait)\b"
)
# These may carry the other side's negation.
_JAPANESE_HINT = re.compile(
    # Negative endings and prefixes.
    "ません|な[いかくし]|まい|ね[えー]|な[。！!よ]|[ずぬ不非無未否]"
    # Words of lack, difficulty and refusal.
    "|[禁止欠難嫌失違悪黙休]|にく[いく]|づら|以外|やめ|だめ|ダメ|駄目|切れ|遠慮|苦手|下手"
    "|初めて|はじめて|より|まだ|留守|結構|大丈夫|まさか|忘れ|反対"
)
_ENGLISH_HINT = re.compile(
    # A suffix, whole words, and negative prefixes.
    r"less\b|\b((no(r|ne|thing|body|where)?|out|off|ill|far|any|last|least|most|few|little|yet"
    r"|still|short|single|instead|otherwise|before)\b"
    "|nei|un(?!der|i[vtfoq]|cle)|dis(?!h|pl|t|k|cu)|i[nmr](?!t|cl|cr|st|form|port)[a-z]{5}|mis"
    # The stems of words of lack and refusal.
    "|without|illeg|fail|lack|hardly|scarcely|barely|seldom|rarely|stop|refus|reject|avoid|free"
    "|bad|poor|wrong|los[est]|beyond|error|empty|omit|exclud|prevent|prohibit|forb|den[yi]|depriv"
    "|ignor|skip|keep|kept|rem[aei][imn]|doubt|hate|absent|hide)"
)


def _japanese_negations(words: list[str], tags: list[Tag]) -> list[int]:
    in_idiom = {
        n for match in _JAPANESE_IDIOM.finditer("".join(words)) for n in range(*match.span())
    }
    starts = accumulate(map(len, words), initial=0)
    return [
        index
        for index, (tag, start) in enumerate(zip(tags, starts, strict=False))
        if start not in in_idiom
        and (role_of(tag) is Role.NEGATION or tag.lemma in ("ない", "無い"))
    ]


def _are_associated(tag: Tag, word: str) -> bool:
    """Whether each was often linked to the other in a large corpus, as written or as its lemma."""
    lemma, _ = english_lemma(word.lower())
    forward, backward, _ = associations([tag.text, tag.lemma], [word, lemma])
    return bool((forward * backward).max() > _LEAST_ASSOCIATION**2)


def is_denied(pair: TokenizedPair, grid: WordGrid, floor: float) -> bool:
    """Under the cosine `floor`, the aligner's words have nothing in common."""
    en = " ".join(pair.en).lower()
    if max(len(pair.ja), len(pair.en)) > _MOST_WORDS or _ENGLISH_IDIOM.search(en):
        return False
    tags = [word[0] if word else tag_of("") for word in tag_words(pair.ja)]
    ja_negations = _japanese_negations(pair.ja, tags)
    word_pairs = map(" ".join, pairwise(["", *pair.en]))
    en_negations = [n for n, two in enumerate(word_pairs) if _ENGLISH_NEGATION.fullmatch(two)]
    ja_content = [
        n
        for n, tag in enumerate(tags)
        if role_of(tag) >= Role.NOUN and not (is_bound(tag) or tag.lemma in _LIGHT_VERBS)
    ]
    en_content = [n for n in np.flatnonzero(content_words(pair.en, False)) if n not in en_negations]
    if not (ja_content and en_content) or len(ja_negations) + len(en_negations) != 1:
        return False
    # A Japanese negation follows what it denies, and an English one comes before that.
    if ja_negations:
        i = max((n for n in ja_content if n < ja_negations[0]), default=ja_content[0])
        j = max(en_content, key=lambda n: grid.cosines[i, n])
        is_plain = len(tags) - ja_negations[0] <= 5
        least_for_action = _JAPANESE_ACTION
        hint = _ENGLISH_HINT.search(en)
    else:
        j = min((n for n in en_content if n > en_negations[0]), default=en_content[-1])
        i = max(ja_content, key=lambda n: grid.cosines[n, j])
        is_plain = pair.en[en_negations[0]].lower() != "no"
        least_for_action = _ENGLISH_ACTION
        hint = _JAPANESE_HINT.search("".join(pair.ja))
    is_action = is_plain and (tags[i].pos == "動詞" or tags[i].subpos == "サ変接続")
    likeness = (grid.cosines[i, j] - floor) / (1 - floor)
    is_alike = likeness > (least_for_action if is_action else _SAME_WORD)
    return not hint and (is_alike or _are_associated(tags[i], pair.en[j]))
