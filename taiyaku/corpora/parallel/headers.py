"""What a column's name suggests that it holds."""

import re
import unicodedata

DOCUMENT_NAMES = (
    "document",
    "documentid",
    "doc",
    "docid",
    "article",
    "articleid",
    "文書",
    "文書id",
    "記事",
    "記事id",
)
"""In order of preference."""

_TEXT = (
    "sentences?|sent|texts?|segment|phrase|terms?|words?|tokens?|tok|raw|source|target|src|tgt|trg"
    "|original|translation|translated|input|output|reference"
    "|原文|訳文|本文|例文|翻訳|対訳|テキスト|用語|単語|文章|文|訳|版|側"
)
_FILLER = f"(?:{_TEXT}|の|[0-9])*"
_JAPANESE = "jajp|japanese|jpn|jpnjpan|ja|jp|日本語|日本(?=文)|[和日邦](?=[文訳]|$)"
_ENGLISH = "en(?:us|gb|uk)?|english(?:us|uk)?|eng|englatn|英語|英(?=[文訳]|$)"
_SCORE = "(?:bicleaner|labse|laser)?(?:score|スコア)|bicleaner|similarity|confidence|類似度"
_NOTE = (
    "notes?|comments?|remarks?|context|speaker|author|title|lang|language|url|domain|category"
    "|licen[cs]e|備考|注記|メモ|コメント|出典|話者|読み|よみ|分野|タイトル"
)
_ROLES = {
    "ja": re.compile(f"{_FILLER}(?:(?:{_JAPANESE}){_FILLER})+"),
    "en": re.compile(f"{_FILLER}(?:(?:{_ENGLISH}){_FILLER})+"),
    "document": re.compile("|".join(DOCUMENT_NAMES) + "|id"),
    "score": re.compile(_SCORE),
    "text": re.compile(f"(?:{_TEXT}){_FILLER}"),
    "note": re.compile(f"no|key|index|番号|.{{0,12}}(?:{_NOTE})[s欄名]?"),
}
_LONGEST_NAME = 40


def plain_name(name: str) -> str:
    """A name without its case, width, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def role_of(name: str) -> str | None:
    """One of the roles above. None for an unknown name, and for one that ends as a sentence does.

    `text` is a side in either language, such as `source`. `note` is anything else beside a pair.
    """
    if len(name) > _LONGEST_NAME or name.rstrip().endswith(tuple("。？！?!")):
        return None
    plain = plain_name(name)
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(plain)), None)
