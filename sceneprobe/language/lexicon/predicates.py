"""Parses predicates into their canonical names, and looks up what each implies about its subject and object."""

import re
from dataclasses import replace
from typing import cast, get_args

from sceneprobe.language.inflection import ing_candidates
from sceneprobe.language.lexicon.lists import Lists, heading_of, word_sets
from sceneprobe.language.words import Geometry, Predicate, PredicateKind, normalise


class Predicates:
    def __init__(self, lists: Lists) -> None:
        self._kinds = heading_of(lists["wordnet-verbs"]) | heading_of(lists["predicates"])
        self._aliases = heading_of(lists["predicate-aliases"])
        self._inverses = heading_of(lists["inverses"])
        self._traits = word_sets(lists, "predicate-traits")
        self._opposites = heading_of(lists["opposites"]) | {a: bs[0] for a, bs in lists["opposites"].items() if bs}
        self._postures = heading_of(lists["postures"])
        self._past = heading_of(lists["past-forms"])
        # "on top of", "on the top of" and "on top" are one predicate.
        spellings = {name: name for name in self._kinds} | self._aliases
        self._by_key = {self._key(spelling.split()): name for spelling, name in spellings.items()}

    def _key(self, words: list[str]) -> str:
        """The words without fillers such as "the", by which spellings are compared."""
        return " ".join(word for word in words if word not in self._traits["filler"])

    def _listed(self, words: list[str]) -> str | None:
        """The canonical name, if the words are a listed predicate or an alias of one."""
        key = self._key(words)
        if " " in key and key not in self._by_key:
            key += " of"
        return self._by_key.get(key) if key else None

    def parse(self, raw: str) -> tuple[str, bool]:
        """Returns the canonical predicate, and whether subject and object must be swapped, as for "held by"."""
        text = normalise(raw).strip(" .,") or normalise(raw)
        words = self._key(re.findall(r"[^\s()]+", text)).split()
        if text in self._aliases or not words:
            return self._aliases.get(text, text), False
        if active := self._active_voice(words):
            return active, True
        name = self._listed(words) or self._verb_phrase(words) or text
        if self._kinds.get(name) == "participle":
            name = self._ing_form(name) or name  # with no preposition, it is a past tense: "cut the cake"
        return (self._inverses[name], True) if name in self._inverses else (name, False)

    def _active_voice(self, words: list[str]) -> str | None:
        """If the words are the inverse or the passive of a predicate, that predicate."""
        if inverse := self._inverses.get(" ".join(words)):
            return inverse
        verb = words[0]
        if words[1:] == ["by"] and self._is_past(verb) and verb not in self._traits["not passive"]:
            return self._ing_form(verb)
        return None

    def _is_past(self, verb: str) -> bool:
        return verb in self._past or (verb.endswith("ed") and not verb.endswith("eed"))

    def _ing_form(self, verb: str) -> str | None:
        """The -ing form of a verb in any tense, if it is a known one."""
        forms = (self._aliases.get(form, form) for form in (self._past.get(verb, verb), *ing_candidates(verb)))
        return next((form for form in forms if form.endswith("ing") and form in self._kinds), None)

    def _verb_phrase(self, words: list[str]) -> str | None:
        """The canonical form of a verb and the words after it: "sits on top" gives "sitting on top of".

        None if the first word is no verb.
        """
        verb = self._aliases.get(words[0], words[0])
        if verb == "is":
            verb = words[0]  # "looks" is a copula only by itself
        if verb not in self._kinds:
            active = self._ing_form(verb) or verb
            # A past form is active only for a verb of place or motion: "walked on" is "walking on", but "held in" is
            # passive.
            is_passive = self._is_past(verb) and len(words) > 1 and active not in self._traits["placing"]
            verb = verb if is_passive else active
        if verb not in self._kinds and not verb.endswith("ing") and not self._is_past(verb):
            return None
        rest = self._listed(words[1:])
        if not rest and words[1:2] in (["up"], ["down"]) and verb in self._traits["placing"]:
            rest = self._listed(words[2:])  # "sitting down next to"
        # "with" is a preposition here, and "playing with" must not become "playing has".
        tail = [rest] if rest and self._kinds.get(rest) == "spatial" else words[1:]
        return self._listed([verb, *tail]) or " ".join([verb, *tail])

    def predicate(self, name: str) -> Predicate:
        """The predicate's record. For an unlisted one, it is put together from its verb and its preposition."""
        verb, _, rest = name.partition(" ")
        kind = self._kinds.get(name)
        is_verb = self._kinds.get(verb) in ("action", "participle") or verb.endswith("ing") or self._is_past(verb)
        if rest and is_verb and kind in (None, "action"):
            found = self._combination(name, verb, rest)
        else:
            found = self._simple(name, kind)
        return replace(
            found,
            geometry=self._geometry(name) or found.geometry,
            opposite=self._opposites.get(name, found.opposite),
            posture=self._postures.get(name) or self._postures.get(verb),
            vague=found.vague or name in self._traits["vague"],
        )

    def _simple(self, name: str, kind: str | None) -> Predicate:
        if kind is None:
            if name.endswith(" than"):
                return Predicate(name, "compare")
            return Predicate(name, "action") if name.endswith("ing") else Predicate(name, vague=True)
        if kind == "participle":
            return Predicate(name, vague=True, known=True)
        return Predicate(name, cast(PredicateKind, kind), spatial=kind == "spatial", known=True)

    def _combination(self, name: str, verb: str, rest: str) -> Predicate:
        """The record of a verb with the words after it.

        The preposition says where the subject is only after a verb of place or motion: in "sitting on", but not in
        "looking at".
        """
        is_place = self._kinds.get(rest) == "spatial" or rest in self._traits["path"]
        placing = is_place and verb in self._traits["placing"]
        passive = self._kinds.get(verb) == "participle" or (verb not in self._kinds and self._is_past(verb))
        complete = name in self._kinds or is_place or rest in self._traits["after any verb"]
        opposite = self._opposites.get(rest) if placing else None
        return Predicate(
            name,
            kind=("spatial" if is_place else "other") if passive else "action",
            spatial=placing or (passive and is_place),
            geometry=self._geometry(rest) if placing else None,
            opposite=opposite and f"{verb} {opposite}",
            # An incomplete predicate, such as "holding a bat in", makes no sentence.
            vague=not complete or rest in self._traits["needs several"],
            known=name in self._kinds or (complete and (verb in self._kinds or bool(self._ing_form(verb)))),
        )

    def _geometry(self, name: str) -> Geometry | None:
        return next((geometry for geometry in get_args(Geometry) if name in self._traits[geometry]), None)
