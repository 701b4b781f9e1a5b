"""Finds the images that show what a user typed, such as "dogs", "red car" or "man wearing a hat"."""

from typing import NamedTuple

from sceneprobe.graphdb import Graph
from sceneprobe.language.lexicon import Lexicon

FILLERS = frozenset({"a", "an", "the", "some", "is", "are", "and"})
LONGEST_TERM = 5  # the most words in one term of a longer search; "to the left of" has four


class Term(NamedTuple):
    """One or more words of the search, with each thing that they could mean in this graph.

    "Orange" could be a noun and a value, and "wearing" is a predicate. A meaning that they can't have is "".
    """

    noun: str
    values: tuple[str, ...]  # the attributes before the noun, such as "red" in "red car"
    value: str
    predicate: str
    is_turned: bool  # the graph stores this predicate with its subject and object swapped


def images_showing(text: str, graph: Graph) -> set[str]:
    """The keys of the images that match every term of the text.

    A value must be an attribute of the noun after it, and a predicate must connect the nouns on either side of it.
    """
    lexicon = graph.lexicon()
    terms = _terms(
        text, set(graph.read("graph/concepts")["name"]), set(graph.read("search/predicates")["name"]), lexicon
    )
    found = [_images_with(term, terms[:place], terms[place + 1 :], graph, lexicon) for place, term in enumerate(terms)]
    return set.intersection(*found) if found else set()


def _terms(text: str, concepts: set[str], predicates: set[str], lexicon: Lexicon) -> list[Term]:
    """Split the text into the longest sequences of words that the graph knows. Returns [] if it has an unknown word."""
    words, terms = text.lower().split(), []
    while words:
        for length in (len(words), *range(min(len(words) - 1, LONGEST_TERM), 0, -1)):
            if term := _term(" ".join(words[:length]), concepts, predicates, lexicon):
                terms.append(term)
                break
        else:
            if words[0] not in FILLERS:
                return []
        del words[:length]
    return terms


def _term(words: str, concepts: set[str], predicates: set[str], lexicon: Lexicon) -> Term | None:
    noun, _, values = (words, False, ()) if words in concepts else lexicon.parse_noun(words)
    value = words if words in concepts else lexicon.parse_value(words)
    predicate, is_turned = (words, False) if words in predicates else lexicon.parse_predicate(words)
    known = noun * (noun in concepts), tuple(values), value * (value in concepts), predicate * (predicate in predicates)
    return Term(*known, is_turned) if known[0] or known[2] or known[3] else None


def _images_with(term: Term, before: list[Term], after: list[Term], graph: Graph, lexicon: Lexicon) -> set[str]:
    """The images that match one term in any of its meanings. `before` and `after` are the search's other terms."""

    def is_thing(each: Term) -> bool:
        return bool(each.noun) and not lexicon.value(each.value).known

    def keys(query: str, **parameters: str) -> set[str]:
        return set(graph.read(f"search/{query}", **parameters)["key"])

    subject, target = (next((each.noun for each in side if is_thing(each)), "") for side in (before[::-1], after))
    found: set[str] = set()
    if term.noun and term.values:
        found |= set.intersection(*(keys("with_value", noun=term.noun, value=value) for value in term.values))
    elif term.value and target and not is_thing(term) and not term.predicate:
        return keys("with_value", noun=target, value=term.value)
    else:
        found = found.union(*(keys("with_concept", name=name) for name in {term.noun, term.value} - {""}))
    if term.predicate:
        subject, target = (target, subject) if term.is_turned else (subject, target)
        found |= keys("with_relation", subject=subject, predicate=term.predicate, object=target)
    return found
