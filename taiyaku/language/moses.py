"""The English words of opus-fast-mosestokenizer, for platforms on which that has no wheel.

Links count words, so they must be the same everywhere. sacremoses cuts quotes, dashes and kanji
otherwise.
"""

from functools import lru_cache
from itertools import pairwise

import regex

_ABBREVIATION = r"""[A-Z]|Adj|Adm|Adv|Asst|Bart|Bldg|Brig|Bros|Capt|Cmdr|Col|Comdr|Con|Corp|Cpl|DR
    |Drs?|Ens|Gen|Gov|Hon|Hr|Hosp|Insp|Lt|MM|MRS?|MS|Maj|Messrs|Mlle|Mme|Mrs?|Ms|Msgr|Op|Ord|Pfc|Ph
    |Prof|Pvt|Reps?|Res|[Rr]ev|Rt|Sens?|Sfc|Sgt|Sr|St|Supt|Surg|vs?|i\.e|e\.g|Rs|Nos|Nr
    |Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec"""
_CASED = r"[\p{Ll}\p{Lu}]"
_CASELESS = r"[\p{Lo}\p{Lm}\p{Lt}]"
_HYPHEN = r"[\-\u2010\u2011\u30a0\ufe63\uff0d]"
_DASH = r"\p{Pd}"
_OTHER_PUNCTUATION = r"\p{Po}"
_BINDS_A_HYPHEN = r"[\p{L}\p{N}\p{Po}]"
_SIGN = rf"[[\pP\pS]--[{_HYPHEN}.,'`]]"

# A number lasts through letters, as in 3rd, and through the marks that stay inside one: 1,500.
_IN_NUMBER = (
    _CASED,
    rf",(?=[{_CASED}{_HYPHEN}.,'`\d])",
    rf"['`](?={_CASED}) | '(?=\d)",
    r"(?<!\.)\. | \.(?=\.)",
    rf"(?<=\pN){_HYPHEN}(?=[.,'])",
    rf"(?<![{_CASED}{_HYPHEN}]){_HYPHEN}(?=\d)",
)
_NUMBER = rf"\pN(?:{'|'.join(_IN_NUMBER)})*"
_LAST_APOSTROPHE = rf"['`](?![{_CASED}\d])"
_LAST_STOP = r"\.\.(?!\.)"
_GAP = rf"(?:^|\s|{_SIGN}|{_LAST_APOSTROPHE}|{_LAST_STOP}|{_HYPHEN}{_HYPHEN}(?!{_DASH}))"
_PARTING_COMMA = rf"(?<!{_NUMBER}),(?!\d)"
_BEFORE_WORD = rf"(?:{_GAP}['`]?|{_PARTING_COMMA})"

# A stop stays inside a word, after an abbreviation, and before lower case.
_NO_ABBREVIATION = rf"(?<!{_BEFORE_WORD}(?:{_ABBREVIATION}))"
_NO_NUMBERED = rf"(?!(?<={_BEFORE_WORD}(?:No|Art|pp))\.\s*\d)"
_AFTER_DOMAIN = rf"(?<=\.[\w{_HYPHEN}]*{_CASED}{_CASED})"
_ENDS_SENTENCE = rf"(?<!\.[\w{_HYPHEN}]+)(?!\.(?:\s*\p{{Ll}}|{_DASH}))"
_PARTING_STOP = rf"""(?=\.(?![{_CASED}\d]))(?<!\.)(?:(?<!{_CASED})|(?<={_NUMBER})
    |{_NO_ABBREVIATION}{_NO_NUMBERED}(?:{_AFTER_DOMAIN}|{_ENDS_SENTENCE}))"""
# One hyphen stands alone, unless it joins two words, begins one or precedes a space.
_LONE_HYPHEN = rf"""(?={_HYPHEN}[^\s{_DASH}]|{_HYPHEN}$)(?<!{_DASH})(?:.(?!{_BINDS_A_HYPHEN})
    |(?<!{_NUMBER}|{_BEFORE_WORD})
    (?:(?<!{_BINDS_A_HYPHEN}).|(?<={_OTHER_PUNCTUATION}).(?={_OTHER_PUNCTUATION})))"""

# Each matches a place between two words, or a character that is a word.
_CUTS = (
    _SIGN,
    _LONE_HYPHEN,
    _PARTING_STOP,
    # A number and a script without case part from each other.
    rf"(?={_CASELESS})(?<={_NUMBER})",
    rf"(?=\pN)(?<=[{_CASELESS}\pM\p{{Co}}`])",
    # An apostrophe stays on the ending that follows it inside a word.
    rf"(?=['`])|(?<={_LAST_APOSTROPHE}|{_BEFORE_WORD}['`])",
    # A comma stays inside a number.
    rf"(?=,)(?!(?<={_NUMBER}),\d)|(?<={_PARTING_COMMA})",
    # A run of stops or of hyphens is one word.
    rf"(?<={_LAST_STOP})",
    rf"(?={_HYPHEN}{_DASH})(?<!{_DASH})|(?<={_DASH}{_HYPHEN})(?!{_DASH})",
)
_CUT = regex.compile("|".join(_CUTS), regex.VERBOSE | regex.VERSION1)


@lru_cache(maxsize=100_000)
def _cut(run: str, following: str) -> list[str]:
    """The words of a `run` without spaces, on which only the `following` character bears."""
    spaced = _CUT.sub(r" \g<0> ", run + following)
    words = regex.sub(r"\p{Mc}", " ", spaced).replace("`", "'").split()
    return words[:-1] if following.strip() else words


def _stand_in(letter: str) -> str:
    """One character for all that Moses treats alike after a full stop, so that cuts are cached."""
    if letter.islower():
        return "a"
    return "0" if letter.isdecimal() else "A"


def moses_words(text: str) -> list[str]:
    """The words of text without control characters.

    A backquote becomes an apostrophe, and a spacing mark a space.
    """
    words = []
    for run, following in pairwise([*text.split(), ""]):
        if run.isascii() and run.isalpha():
            words.append(run)
        elif following:
            words += _cut(run, " " + _stand_in(following[0]))
        else:
            words += _cut(run, " " * text[-1].isspace())
    return words
