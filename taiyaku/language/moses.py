"""The English words of opus-fast-mosestokenizer, for platforms on which that has no wheel.

Links count words, so they must be the same everywhere. sacremoses cuts quotes, dashes and kanji
otherwise.
"""

# The patterns are full of braces, so their parts are put in with %.
# ruff: noqa: UP031

from functools import lru_cache
from itertools import pairwise

import regex

_ABBREVIATIONS = """[A-Z]|Adj|Adm|Adv|Asst|Bart|Bldg|Brig|Bros|Capt|Cmdr|Col|Comdr|Con|Corp|Cpl|DR|Drs?|Ens|Gen|Gov
    |Hon|Hr|Hosp|Insp|Lt|MM|MRS?|MS|Maj|Messrs|Mlle|Mme|Mrs?|Ms|Msgr|Op|Ord|Pfc|Ph|Prof|Pvt|Reps?|Res|[Rr]ev|Rt|Sens?
    |Sfc|Sgt|Sr|St|Supt|Surg|vs?|i\\.e|e\\.g|Rs|Nos|Nr|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec"""
_PARTS = {
    "cased": r"\p{Ll}\p{Lu}",
    "caseless": r"\p{Lo}\p{Lm}\p{Lt}",
    "hyphen": r"\-\u2010\u2011\u30a0\ufe63\uff0d",
    "abbreviation": _ABBREVIATIONS,
}
_PARTS["alone"] = r"[[\p{P}\p{S}]--[%(hyphen)s.,'`]]" % _PARTS
# A number lasts through Latin letters, as in 3rd, and through the marks that stay inside one, as in
# 1,500.
_PARTS["number"] = (
    r"""\p{N} (?: [%(cased)s] | ,(?=[%(cased)s.,'`%(hyphen)s]) | ['`](?=[%(cased)s]) | (?<!\.)\. | \.(?=\.)
        | (?<=\p{N})[%(hyphen)s](?=[.,']) | ,(?=\d) | (?<![%(cased)s%(hyphen)s])[%(hyphen)s](?=\d) | '(?=\d) )*"""
    % _PARTS
)
_PARTS["start"] = (
    r"(?: ^ | \s | %(alone)s | ['`](?![%(cased)s\d]) | \.\.(?!\.) | [%(hyphen)s]{2}(?!\p{Pd}) )"
    % _PARTS
)
_PARTS["word"] = r"(?: %(start)s | (?<!%(number)s),(?!\d) | %(start)s['`] )" % _PARTS
_CUTS = regex.compile(
    r"""
      (?=%(alone)s) | (?<=%(alone)s)

    # A number and a script without case part from each other.
    | (?=[%(caseless)s]) (?<=%(number)s)
    | (?=\p{N}) (?<=[%(caseless)s\p{M}\p{Co}`])

    # An apostrophe stays on the ending that follows it inside a word.
    | (?=['`]) | (?<=['`]) (?![%(cased)s\d]) | (?<=%(word)s['`])

    | (?=,) (?! (?<=%(number)s) ,\d )
    | (?<=,) (?<!%(number)s,) (?!\d)

    # A stop stays inside a word, after an abbreviation, and before lower case. A run of them stays together.
    | (?=\.(?![%(cased)s\d])) (?<!\.) (?:
          (?<![%(cased)s]) | (?<=%(number)s)
        | (?<! %(word)s(?:%(abbreviation)s) ) (?! (?<=%(word)s(?:No|Art|pp)) \.\s*\d ) (?:
              (?<=\.[\w%(hyphen)s]*[%(cased)s]{2})
            | (?<!\.[\w%(hyphen)s]+) (?! \.(?:\s*\p{Ll}|\p{Pd}) )
        )
    )
    | (?<=\.\.) (?!\.)

    # A run of hyphens stands alone. So does one hyphen, unless it joins two words, begins one or precedes a space.
    | (?=[%(hyphen)s]\p{Pd}) (?<!\p{Pd})
    | (?<=\p{Pd}[%(hyphen)s]) (?!\p{Pd})
    | (?=(?&loose)) | (?<=(?=(?&loose)).)
    (?(DEFINE) (?<loose>
        (?<!\p{Pd}) (?:
              (?<=%(number)s|%(word)s) [%(hyphen)s] (?![\s\p{Pd}\p{L}\p{N}\p{Po}])
            | (?<!%(number)s|%(word)s) (?:
                  (?<![\p{L}\p{N}\p{Po}]) [%(hyphen)s] (?![\s\p{Pd}])
                | (?<=\p{Po}) [%(hyphen)s] (?=\p{Po})
                | [%(hyphen)s] (?![\s\p{Pd}\p{L}\p{N}\p{Po}])
            )
        )
    ))
    """
    % _PARTS,
    regex.VERBOSE | regex.VERSION1,
)


@lru_cache(maxsize=100_000)
def _cut(run: str, following: str) -> list[str]:
    """The words of a `run` without spaces.

    Only the first character of the next run bears on them.
    """
    words = regex.sub(r"\p{Mc}", " ", _CUTS.sub(" ", run + following)).replace("`", "'").split()
    return words[:-1] if following.strip() else words


def moses_words(text: str) -> list[str]:
    """`text` has no control characters.

    A backquote becomes an apostrophe, and a spacing mark a space.
    """
    words = []
    for run, following in pairwise([*text.split(), ""]):
        if run.isascii() and run.isalpha():
            words.append(run)
        else:
            kind = "a" if following[:1].islower() else "0" if following[:1].isdecimal() else "A"
            words += _cut(run, f" {kind}" if following else " " * text[-1].isspace())
    return words
