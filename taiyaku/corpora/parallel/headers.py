"""What a column's name suggests that it holds."""

import re
import unicodedata
from typing import Literal

Role = Literal["ja", "en", "text", "document", "score", "note"]
"""`text` is a side in either language, such as `source`.

`note` is anything else that stands beside a pair.
"""

_TEXT = (
    "sentences?|sent|texts?|segment|phrase|terms?|words?|tokens?|tok|raw|source|target|src|tgt|trg|original|translation"
    "|translated|input|output|reference|原文|訳文|本文|例文|翻訳|対訳|テキスト|用語|単語|文章|文|訳|版|側"
)
_FILLER = rf"(?:{_TEXT}|の|[0-9])*"
_LANGUAGES: dict[Role, str] = {
    "ja": "jajp|japanese|jpn(?:jpan)?|ja|jp|日本語|日本(?=文)|[和日邦](?=[文訳]|$)",
    "en": "en(?:us|gb|uk)?|english(?:us|uk)?|eng(?:latn)?|英語|英(?=[文訳]|$)",
}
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
    "id",
)
"""In order of preference."""
_ROLES: dict[Role, re.Pattern[str]] = {
    **{
        role: re.compile(f"{_FILLER}(?:(?:{names}){_FILLER})+")
        for role, names in _LANGUAGES.items()
    },
    "document": re.compile("|".join(DOCUMENT_NAMES)),
    "score": re.compile(
        "(?:bicleaner|labse|laser)?(?:score|スコア)|bicleaner|similarity|confidence|類似度"
    ),
    "text": re.compile(f"(?:{_TEXT}){_FILLER}"),
    "note": re.compile(
        "no|key|index|番号|.{0,12}(?:notes?|comments?|remarks?|context|speaker|author|title|lang|language|url|domain"
        "|category|licen[cs]e|備考|注記|メモ|コメント|出典|話者|読み|よみ|分野|タイトル)[s欄名]?"
    ),
}
_LONGEST_NAME = 40


def plain_name(name: str) -> str:
    """A name without its case, width, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def role_of(name: str) -> Role | None:
    """None for an unknown name, and for anything that ends as a sentence does."""
    if len(name) > _LONGEST_NAME or name.rstrip().endswith(("。", "？", "！", "?", "!")):
        return None
    plain = plain_name(name)
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(plain)), None)
