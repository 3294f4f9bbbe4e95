"""The forms of Japanese verbs and adjectives, so that one word can be put in another's form."""

from enum import Enum
from functools import lru_cache
from typing import NamedTuple

Conjugation = Enum("Conjugation", "NONE GODAN ICHIDAN SURU ZURU KURU I_ADJECTIVE NA_ADJECTIVE")


class Form(NamedTuple):
    """A form's `name`, and the `rest` that any word may take: 建てたら is ("past", "ら")."""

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
    "う": "わいえおった",
    "く": "かきけこいた",
    "ぐ": "がぎげごいだ",
    "す": "さしせそした",
    "つ": "たちてとった",
    "ぬ": "なにねのんだ",
    "ぶ": "ばびべぼんだ",
    "む": "まみめもんだ",
    "る": "らりれろった",
}
_ICHIDAN = _Stems("", "", "た", "れ", "ろ", "よう", "られ", "させ", "られ", "")
_SURU = _Stems("し", "し", "した", "すれ", "しろ", "しよう", "され", "させ", "でき", "せ")
_KURU = _Stems("こ", "き", "きた", "くれ", "こい", "こよう", "こられ", "こさせ", "こられ", "こ")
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


def _godan_endings(lemma: str) -> _Stems:
    row = _GODAN[lemma[-1]]
    a, i, e, o = list(row[:4])
    past = row[4:]
    if lemma == "いく" or lemma.endswith(_PAST_IN_TTA):
        past = "った"
    elif lemma.endswith(_PAST_IN_UTA):
        past = "うた"
    return _Stems(a, i, past, e, e, o + "う", a + "れ", a + "せ", e, a)


def _root_and_endings(lemma: str, conjugation: Conjugation) -> tuple[str, _Stems]:
    match conjugation:
        case Conjugation.GODAN:
            return lemma[:-1], _godan_endings(lemma)
        case Conjugation.ZURU:
            return lemma[:-2] + "じ", _ICHIDAN
        case Conjugation.SURU:
            return lemma[:-2], _SURU._replace(potential="し得") if len(lemma) == 3 else _SURU
        case Conjugation.KURU if lemma.endswith("くる"):
            return lemma[:-2], _KURU
        case Conjugation.KURU:
            return lemma[:-1], _ICHIDAN._replace(imperative="い")
    return lemma[:-1], _ICHIDAN


def _verb_forms(lemma: str, conjugation: Conjugation) -> dict[str, str]:
    root, endings = _root_and_endings(lemma, conjugation)
    stems = _Stems._make(root + ending for ending in endings)
    is_aru = lemma.endswith(("ある", "有る", "在る"))
    before_nai = root[:-1] if is_aru else stems.irrealis
    before_ta = stems.past[:-1]
    forms = {
        "plain": lemma,
        "continuative": stems.continuative,
        "masu": (root + "い" if lemma.endswith(_POLITE_IN_I) else stems.continuative) + "ま",
        "past": stems.past,
        "te": before_ta + ("て" if stems.past.endswith("た") else "で"),
        **{ending: before_nai + ending for ending in _NAI},
        **{ending: stems.continuative + ending for ending in _TAI},
        "ず": stems.before_zu + "ず",
        "ぬ": stems.before_zu + "ぬ",
        "conditional": stems.conditional + "ば",
        "imperative": stems.imperative,
        "volitional": stems.volitional,
        "passive": stems.passive,
        "causative": stems.causative,
        "potential": stems.potential,
        "before ta": before_ta,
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
    names = [name for name in forms if text.startswith(forms[name])]
    if not names:
        return None
    name = max(names, key=lambda name: len(forms[name]))
    rest = text.removeprefix(forms[name])
    ends_clause = name == "plain" and rest and not rest.startswith(_NOMINALISERS)
    if ends_clause and conjugation is Conjugation.I_ADJECTIVE:
        name = "predicative"
    return Form(name, rest)


def inflect(lemma: str, conjugation: Conjugation, form: Form) -> str | None:
    """None if the word has no such form, as 大きな has no past."""
    if form in (Form(rest="と"), Form(rest="に")) and lemma.endswith(("と", "に", "く", "て")):
        # An adverb has its own ending, so あっさりと gives 簡単に.
        return lemma
    text = _forms(lemma, conjugation).get(form.name)
    return None if text is None else text + form.rest
