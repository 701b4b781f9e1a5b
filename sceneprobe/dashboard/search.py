"""Finds the images that show what a user typed, such as "dogs", "red car" or "man wearing a hat"."""

from typing import NamedTuple

from sceneprobe.graphdb import Graph
from sceneprobe.language.lexicon import Lexicon

FILLERS = frozenset({"a", "an", "the", "some", "is", "are", "and"})
LONGEST_TERM = 5  # the most words in one term of a longer search; "to the left of" has four


class Term(NamedTuple):
    """One or more words of the search, with each thing that they could mean in this graph.

    The graph's concepts hold both nouns and values, so a word such as "red" or "dog" fills both `noun` and `value`,
    and `_thing_names` tells them apart. A field is "" if the graph has no such concept or predicate.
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
    things = _thing_names(terms, lexicon)
    found = [_images_with(term, place, things, graph) for place, term in enumerate(terms)]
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


def _thing_names(terms: list[Term], lexicon: Lexicon) -> list[str]:
    """For each term, the noun of the thing that it names, or "" if it is a value or a predicate.

    A word that can be both, such as "glass", is a value only where another noun or value follows it.
    """

    def names_thing(term: Term, following: Term | None) -> bool:
        if not lexicon.value(term.value).known:
            return True
        return lexicon.noun(term.noun).known and (following is None or bool(following.predicate))

    pairs = zip(terms, [*terms[1:], None], strict=False)
    return [term.noun if names_thing(term, following) else "" for term, following in pairs]


def _images_with(term: Term, place: int, things: list[str], graph: Graph) -> set[str]:
    """The images that match the term at `place` in any of its meanings. `things` are those of all the terms."""

    def keys(query: str, **parameters: str) -> set[str]:
        return set(graph.read(f"search/{query}", **parameters)["key"])

    subject, target = (next(filter(None, side), "") for side in (things[:place][::-1], things[place + 1 :]))
    found: set[str] = set()
    if term.noun and term.values:
        found |= set.intersection(*(keys("with_value", noun=term.noun, value=value) for value in term.values))
    elif term.value and target and not things[place] and not term.predicate:
        return keys("with_value", noun=target, value=term.value)
    else:
        found = found.union(*(keys("with_concept", name=name) for name in {term.noun, term.value} - {""}))
    if term.predicate:
        subject, target = (target, subject) if term.is_turned else (subject, target)
        found |= keys("with_relation", subject=subject, predicate=term.predicate, object=target)
    return found
