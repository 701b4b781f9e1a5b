"""Interprets a triplet that a person typed, such as (dog, color, brown), (cow, is, absent) or (man, has no, hat).

People have many ways to state a value, a presence, a count or a denial. `meaning_of` says which of those a row is.
"""

import re
from typing import Literal, NamedTuple

from sceneprobe.language.inflection import parse_number
from sceneprobe.language.labels import COUNTING, global_reading, may_be_whole_image
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise

# (dog, color, brown) and (dog, has color, brown) give a value, as (dog, is, brown) does.
KINDS_OF_VALUE = frozenset(
    {"color", "colour", "shape", "material", "size", "pattern", "attribute", "state", "emotion", "activity"}
)
VERDICTS = dict.fromkeys(("yes", "y", "true", *"\u2713\u2714\u2705"), True)  # Words and symbols for yes and no.
VERDICTS |= dict.fromkeys(("no", "n", "false", *"\u2717\u2718\u274c"), False)
_PICTURE = r"(the |this )?(image|picture|photo|photograph|scene|frame|view|shot|sight)"
_PRESENT = re.compile(
    r"present|visible|there|here|(can )?(be )?(seen|found)|shown|pictured|depicted|detected|exists?|appears?"
    rf"|in {_PICTURE}"
)
_ABSENT = re.compile(
    r"absent|missing|gone|invisible|unseen|undetected|non-?existent|nowhere( to be (seen|found))?"
    rf"|off[ -]?(screen|camera)|(out of|outside|absent from|missing from) {_PICTURE}"
)
_ASKS_PRESENCE = frozenset({"presence", "existence", "visibility", "status", "state"})  # (cow, status, absent)
# Words of doubt. A row that has one states and denies nothing that an exam could ask about.
_UNSURE = re.compile(
    r"\b(maybe|perhaps|possibly|probably|likely|might|may be|could be|unsure|uncertain|unclear|neither)\b|\?$"
    r"|^(nobody|no[ -]one|nothing|unknown|hidden|removed)$"
)
_NEGATION = re.compile(
    r"\b(?:(?:do|does|did) ?(?:not|n'?t)|can'?t|cannot|not|no longer|no|never|fail(?:s|ed|ing)? to)\b[ -]?"
    r"|^(?:!=|<>|[\u2260\xac!])|(?:(?<=\bis)|(?<=are|was|has|ave))n'?t\b"
)
_NEGATIVE_VERBS = dict.fromkeys(("without", "lacks", "lack", "lacking", "missing", "free of", "devoid of"), "has")
_NEGATIVE_VERBS["excludes"] = "contains"
_NEGATED_WORD = re.compile(
    r"(?:not|no|never|without|anything but)(?: an?| any)? |(?:zero|0) (?=.*s$)|not?-|[\xac!] ?(?=\w)"
)


class TripletMeaning(NamedTuple):
    """What a triplet says. Its `kind` is one of these:

    - thing: the subject is in the image, and nothing more is said
    - relation, value: the subject has that relation to the object, or has that value
    - label: the whole image has that value
    - presence, count: a noun is or is not in the image, or there is an `amount` of it
    - unusable, unsure: no phrase can hold it, or the writer was in doubt
    """

    kind: Literal["thing", "relation", "value", "label", "presence", "count", "unusable", "unsure"]
    word: str = ""  # a relation's predicate, a value or a label
    holds: bool = True  # False for a denial
    of_object: bool = False  # the present thing is the object and not the subject, as in (image, contains, dog)
    amount: int | None = None


def affirmed(text: str) -> tuple[str, bool]:
    """Strips "no" or "not" from a subject or an object. Returns the rest, and True if there was no such word.

    A "no parking sign" is a kind of sign, and is left as it is.
    """
    plain = normalise(text)
    found = _NEGATED_WORD.match(plain)
    return (plain[found.end() :], False) if found and not plain.endswith((" sign", " signs", " zone")) else (text, True)


def is_plain_name(text: str) -> bool:
    """True for an ordinary name, as opposed to words such as "absent", "3" or "image" that change a row's meaning."""
    plain = normalise(text)
    is_other = (
        plain in VERDICTS
        or plain == "there"
        or _UNSURE.search(plain)
        or parse_number(plain) is not None
        or may_be_whole_image(plain)
    )
    return (
        bool(plain)
        and not is_other
        and affirmed(text)[1]
        and not (_PRESENT.fullmatch(plain) or _ABSENT.fullmatch(plain))
    )


def is_plain_predicate(predicate: str, lexicon: Lexicon) -> bool:
    """True if the predicate, between two ordinary names, always states a relation."""
    return meaning_of("dog", predicate, "ball", False, False, lexicon).kind == "relation" and predicate.lower() != "in"


def meaning_of(
    subject: str, predicate: str, object: str, subject_boxed: bool, object_boxed: bool, lexicon: Lexicon
) -> TripletMeaning:
    """What the triplet says. `subject_boxed` and `object_boxed` tell whether the row gives a box for that end."""
    if any(_UNSURE.search(normalise(text)) for text in (subject, predicate, object)):
        return TripletMeaning("unsure")
    (subject, subject_is), (object, object_is) = affirmed(subject), affirmed(object)
    predicate, predicate_holds = _affirmed_predicate(predicate, bool(object))
    if [subject_is, predicate_holds, object_is].count(False) > 1:
        return TripletMeaning("unusable")
    holds = subject_is and predicate_holds and object_is
    is_flag = normalise(object) in VERDICTS or (object in ("0", "1") and normalise(predicate) not in COUNTING)
    if is_flag:  # (door, open, no)
        holds, object = holds == VERDICTS.get(normalise(object), object == "1"), ""
    is_copula = not predicate or lexicon.parse_predicate(predicate)[0] == "is"
    if normalise(predicate) in _ASKS_PRESENCE:
        is_copula |= any(words.fullmatch(normalise(object)) for words in (_PRESENT, _ABSENT))
    state = normalise(object if is_copula else f"{re.sub(r'^(is|are) ', '', predicate)} {object}")
    if _PRESENT.fullmatch(state) or _ABSENT.fullmatch(state) or not (state or object):
        is_there = holds == (_ABSENT.fullmatch(state) is None)
        return (
            TripletMeaning("thing")
            if is_there and (subject_boxed or not state)
            else TripletMeaning("presence", holds=is_there)
        )
    if normalise(subject) == "there" and is_copula:
        return TripletMeaning("presence", holds=holds, of_object=True)
    if (
        object
        and not subject_boxed
        and (whole := global_reading(lexicon, subject or "image", predicate or "is", object))
    ):
        if whole.predicate == "counts":
            return TripletMeaning("count", amount=whole.amount) if holds else TripletMeaning("unusable")
        is_label = whole.predicate == "is"
        return (
            TripletMeaning("label", whole.object, holds)
            if is_label
            else TripletMeaning("presence", holds=holds, of_object=True)
        )
    if not subject_is:  # "no dog is brown" is about no dog in particular
        return TripletMeaning("unusable")
    kind = lexicon.predicate(lexicon.parse_predicate(predicate)[0]).kind
    if (
        not object
        or is_copula
        or normalise(predicate).removeprefix("has ") in KINDS_OF_VALUE
        or (kind == "material" and not object_boxed)
    ):
        return TripletMeaning("value", object or re.sub("^(is|are) ", "", predicate), holds)
    return TripletMeaning("relation", predicate, holds)


def _affirmed_predicate(predicate: str, has_object: bool) -> tuple[str, bool]:
    """Strips a negation from a predicate: "does not hold" gives "hold". Also returns True if there was none."""
    plain = normalise(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", predicate))
    if has_object and (verb := _NEGATIVE_VERBS.get(re.sub("^(is|are) ", "", plain))):
        return verb, False
    rest, negations = _NEGATION.subn("", plain)
    return (" ".join(rest.split()) or "is", False) if negations else (predicate, True)
