"""The forms of Japanese verbs and adjectives, so that one word can be put in another's form."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Conjugation(Enum):
    NONE = auto()
    GODAN = auto()
    ICHIDAN = auto()
    SURU = auto()
    ZURU = auto()
    KURU = auto()
    I_ADJECTIVE = auto()
    NA_ADJECTIVE = auto()


class Form(NamedTuple):
    """A form's `name`, and the `rest` of the text, which is the same after any word: ("past", "ら")
    for 建てたら.
    """

    name: str = "plain"
    rest: str = ""


class _Stems(NamedTuple):
    irrealis: str
    continuative: str
    past: str
    conditional: str
    imperative: str
    volitional: str
    passive: str
    causative: str
    potential: str
    before_zu: str


# For each final kana: its a, i, e and o rows, and the past tense.
_GODAN = {
    "う": "わいえおった", "く": "かきけこいた", "ぐ": "がぎげごいだ", "す": "さしせそした", "つ": "たちてとった",
    "ぬ": "なにねのんだ", "ぶ": "ばびべぼんだ", "む": "まみめもんだ", "る": "らりれろった",
}  # fmt: skip
_PAST_IN_TTA = ("行く", "逝く", "往く", "ていく", "でいく", "てゆく")
_PAST_IN_UTA = ("問う", "請う", "乞う")
_POLITE_IN_I = ("なさる", "くださる", "下さる", "いらっしゃる", "おっしゃる", "仰る", "ござる")
_NAI = ("ない", "なかっ", "なく", "なけれ")
_TAI = ("たい", "たかっ", "たく", "たけれ")
# A verb of state has no form such as あられる or できたい.
_NOT_OF_STATES = {"passive", "causative", "potential", "imperative", *_TAI}
# Each form's ending for an adjective in い and for one in な.
_ADJECTIVE_ENDINGS = {
    "plain": ("い", "な"),
    "predicative": ("い", "だ"),
    "written": ("い", "である"),
    "polite": ("いです", "です"),
    "adjective past": ("かった", "だった"),
    "written past": ("かった", "であった"),
    "polite past": ("かったです", "でした"),
    "adverbial": ("く", "に"),
    "linking": ("くて", "で"),
    "negative": ("くな", "ではな"),
    "short negative": ("くな", "でな"),
    "spoken negative": ("くな", "じゃな"),
    "polite negative": ("くありません", "ではありません"),
    "becoming": ("くなる", "になる"),
    "become": ("くなっ", "になっ"),
    "becomes": ("くなり", "になり"),
    "if": ("ければ", "ならば"),
    "short if": ("ければ", "なら"),
    "degree": ("さ", "さ"),
    "excess": ("すぎ", "すぎ"),
}
# After these, an adjective in な keeps its な. After anything else it takes だ.
_NOMINALISERS = ("の", "ん", "こと", "もの", "よう", "ため", "はず")


def _godan(lemma: str) -> _Stems:
    stem = lemma[:-1]
    row = _GODAN[lemma[-1]]
    a, i, e, o = (stem + kana for kana in row[:4])
    past = row[4:]
    if lemma == "いく" or lemma.endswith(_PAST_IN_TTA):
        past = "った"
    elif lemma.endswith(_PAST_IN_UTA):
        past = "うた"
    return _Stems(a, i, stem + past, e, e, o + "う", a + "れ", a + "せ", e, a)


def _ichidan(stem: str) -> _Stems:
    return _Stems(
        *(
            stem + ending
            for ending in ("", "", "た", "れ", "ろ", "よう", "られ", "させ", "られ", "")
        )
    )


def _stems(lemma: str, conjugation: Conjugation) -> _Stems:
    stem = lemma[:-2]
    if conjugation is Conjugation.GODAN:
        return _godan(lemma)
    if conjugation is Conjugation.ZURU:
        return _ichidan(stem + "じ")
    if conjugation is Conjugation.SURU:
        potential = "し得" if len(stem) == 1 else "でき"
        endings = ("し", "し", "した", "すれ", "しろ", "しよう", "され", "させ", potential, "せ")
        return _Stems(*(stem + ending for ending in endings))
    if conjugation is Conjugation.KURU and lemma.endswith("くる"):
        return _ichidan(stem + "こ")._replace(
            continuative=stem + "き",
            past=stem + "きた",
            conditional=stem + "くれ",
            imperative=stem + "こい",
        )
    stems = _ichidan(lemma[:-1])
    return (
        stems._replace(imperative=lemma[:-1] + "い") if conjugation is Conjugation.KURU else stems
    )


def _verb_forms(lemma: str, conjugation: Conjugation) -> dict[str, str]:
    stems = _stems(lemma, conjugation)
    is_aru = lemma.endswith(("ある", "有る", "在る"))
    before_nai = lemma[:-2] if is_aru else stems.irrealis
    forms = {
        "plain": lemma,
        "continuative": stems.continuative,
        "masu": (lemma[:-1] + "い" if lemma.endswith(_POLITE_IN_I) else stems.continuative) + "ま",
        "past": stems.past,
        "te": stems.past[:-1] + {"た": "て", "だ": "で"}[stems.past[-1]],
        **{ending: before_nai + ending for ending in _NAI},
        **{ending: stems.continuative + ending for ending in _TAI},
        **{ending: stems.before_zu + ending for ending in "ずぬ"},
        "conditional": stems.conditional + "ば",
        "imperative": stems.imperative,
        "volitional": stems.volitional,
        "passive": stems.passive,
        "causative": stems.causative,
        "potential": stems.potential,
        "before ta": stems.past[:-1],
        "irrealis": stems.irrealis,
    }
    if is_aru or lemma.endswith(("できる", "出来る")):
        return {name: text for name, text in forms.items() if name not in _NOT_OF_STATES}
    return forms


@lru_cache(maxsize=20_000)
def _forms(lemma: str, conjugation: Conjugation) -> dict[str, str]:
    """Where two forms are written alike, the commoner is first."""
    if conjugation is Conjugation.NONE:
        return {"plain": lemma}
    if conjugation is Conjugation.NA_ADJECTIVE:
        return {name: lemma[:-1] + endings[1] for name, endings in _ADJECTIVE_ENDINGS.items()}
    if conjugation is Conjugation.I_ADJECTIVE:
        is_ii = lemma == "いい" or lemma.endswith(("がいい", "のいい", "っこいい"))
        stem = lemma[:-2] + "よ" if is_ii else lemma[:-1]
        return {
            name: (lemma[:-1] if ending[0] == "い" else stem) + ending
            for name, (ending, _) in _ADJECTIVE_ENDINGS.items()
        }
    return _verb_forms(lemma, conjugation)


def form_of(text: str, lemma: str, conjugation: Conjugation) -> Form | None:
    """The form of `lemma` that `text` is, if it is one. An adjective's lemma ends in い or な."""
    forms = _forms(lemma, conjugation)
    name = max(
        (name for name in forms if text.startswith(forms[name])),
        key=lambda n: len(forms[n]),
        default=None,
    )
    if name is None:
        return None
    rest = text[len(forms[name]) :]
    if (
        conjugation is Conjugation.I_ADJECTIVE
        and name == "plain"
        and rest
        and not rest.startswith(_NOMINALISERS)
    ):
        name = "predicative"
    return Form(name, rest)


def inflect(lemma: str, conjugation: Conjugation, form: Form) -> str | None:
    """None if the word has no such form, as 大きな has no past."""
    if form in (Form(rest="と"), Form(rest="に")) and lemma.endswith(("と", "に", "く", "て")):
        # An adverb has its own ending, so あっさりと gives 簡単に.
        return lemma
    text = _forms(lemma, conjugation).get(form.name)
    return None if text is None else text + form.rest
