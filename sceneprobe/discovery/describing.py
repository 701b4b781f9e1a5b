"""Entities and phrases in words, for people to check."""

from sceneprobe.discovery.topics import blanks, with_article
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.language.lexicon import Lexicon


def described(element: Element, image: ImageGraph, lexicon: Lexicon) -> str:
    if element.table == "entities" or element.predicate == "contains":
        noun = lexicon.noun(element.object)
        return f"there are {noun.plural}" if element.plural else f"there is {with_article(noun.name, lexicon)}"
    if element.predicate == "counts":
        return f"{lexicon.noun(element.object).plural} marked: {element.amount}"
    if element.table == "globals":
        return f"the {element.category or 'scene'} is {element.object}"
    subject = blanks(image.elements[element.subject], lexicon)
    target = element.object
    if element.table == "relations":
        target = "the " + blanks(image.elements[target], lexicon)["noun"]
    verb = {"is": subject["is"], "has": "has"}.get(element.predicate, f"{subject['is']} {element.predicate}")
    return f"the {subject['noun']} {verb} {target}"


def box_of(element: Element, image: ImageGraph) -> tuple[int, int, int, int] | None:
    return image.elements[element.subject].box if element.ends else element.box
