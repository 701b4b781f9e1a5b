"""Turns one claim into English, by the templates in wordings.toml."""

from sceneprobe.generators.claims.claim import Claim, Referent
from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.storage import shipped_toml

WORDINGS = shipped_toml(__package__, "wordings.toml")


def clause(claim: Claim, lexicon: Lexicon, draw: int) -> tuple[str, str]:
    """The claim as a clause, and the template that was used. `draw` is any number, and picks the template."""
    templates, words = claim.words(lexicon)
    template = templates[draw % len(templates)]
    return template.format_map(words), template


def templates_of(category: str) -> list[str]:
    """The templates under this name in the table [categories]."""
    return list(WORDINGS["categories"][category])


def relation_templates(predicate: str) -> list[str]:
    """The predicate's own templates, or else those for relations in general."""
    return list(WORDINGS["predicates"].get(predicate) or WORDINGS["categories"]["relation"])


def verbs(plural: bool) -> dict[str, str]:
    """The forms of {is}, {has} and the templates' other verbs."""
    return dict(WORDINGS["plural" if plural else "singular"])


def subject_words(referent: Referent, lexicon: Lexicon) -> dict[str, str]:
    """The words for a template's {subject}, and the verb forms that agree with it."""
    return verbs(lexicon.noun(referent.noun).number == "pair") | {"subject": definite(referent, lexicon)}


def definite(referent: Referent, lexicon: Lexicon, inner: bool = False) -> str:
    """The referent with its article: "the dog", "the pawn to the left of the king".

    `inner` is True for a landmark inside another referent. Its own relation needs "that is", to show which noun it
    belongs to.
    """
    if not (referent.hop and referent.landmark):
        return f"the {referent.label}"
    joint = f"that {verbs(lexicon.noun(referent.noun).number == 'pair')['is']} " if inner else ""
    predicate = referent.hop.triplet()[1]
    said = WORDINGS["modifiers"].get(predicate, predicate)
    return f"the {referent.noun} {joint}{said} {definite(referent.landmark, lexicon, inner=True)}"


def some(noun: str, lexicon: Lexicon, adjectives: str = "") -> str:
    """The noun with an indefinite article if it takes one: "a dog", "green grass", "pants"."""
    words = f"{adjectives} {noun}".lstrip()
    return indefinite(words) if lexicon.noun(noun).number == "count" else words


def value_words(noun: str, value: str, lexicon: Lexicon) -> str:
    """The value as it is said of this kind of noun, if wordings.toml has special words for that."""
    return str(WORDINGS["values"].get(lexicon.noun(noun).kind, {}).get(value, value))
