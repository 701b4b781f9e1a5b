"""Finds who does what to whom in a caption, by reading its chunks once from left to right."""

from dataclasses import dataclass, field
from itertools import zip_longest

from sceneprobe.language.captions.noun_phrases import Adjectives, Chunk, NounPhrase, WordTriplet
from sceneprobe.language.captions.roles import Role, Word
from sceneprobe.language.lexicon import Lexicon

_ALIVE = ("person", "animal")


@dataclass
class _Clause:
    """The state of the clause that is being read."""

    subjects: list[NounPhrase] = field(default_factory=list)
    objects: list[NounPhrase] = field(default_factory=list)  # the latest relation's objects; "and" can add more
    # The latest relation's subjects, which need not be the clause's.
    agents: list[NounPhrase] = field(default_factory=list)
    predicate: str = ""
    # An object that came before its subject: the chair, in "the chair a jacket hangs on".
    fronted: NounPhrase | None = None
    negated: bool = False


def triplets(lexicon: Lexicon, chunks: list[Chunk]) -> list[WordTriplet]:
    """The triplets that a caption's chunks state."""
    reader = _Reader(lexicon)
    for chunk, ahead in zip_longest([*chunks, Word(".", Role.STOP)], chunks[1:]):
        reader.read(chunk, ahead)
    return [found for found in reader.found if lexicon.caption_words["not a thing"].isdisjoint(found[::2])]


class _Reader:
    """Takes one chunk at a time, and collects triplets in `found`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.found: dict[WordTriplet, None] = {}
        self._lexicon = lexicon
        self._clause = _Clause()
        self._pending: list[Word] = []  # the verbs and other words since the last noun phrase

    def read(self, chunk: Chunk, ahead: Chunk | None) -> None:
        match chunk:
            case NounPhrase():
                self._mention(chunk, ahead)
            case Adjectives(values):
                self._describe(values)
            case Word(role=Role.PRONOUN):
                self._refer_back()
            case Word(role=Role.STOP):
                self._finish_verb()
                self._clause = _Clause()
            case Word(role=Role.NEGATION):
                self._clause.negated = True
            case Word(role=role):
                if role in (Role.VERB, Role.AND) and self._has(Role.VERB):
                    self._finish_verb()
                self._pending.append(chunk)

    def _mention(self, thing: NounPhrase, ahead: Chunk | None) -> None:
        """Handles a noun phrase. The pending words decide whether it is a subject, an object or a value."""
        clause, predicate = self._clause, self._predicate()
        opens_clause = isinstance(ahead, Word) and ahead.role == Role.BE
        if not clause.negated:
            self.found |= dict.fromkeys(thing.triplets)
        if not clause.subjects:
            clause.subjects = [thing]
        elif self._is_copula() and self._lexicon.value(self._lexicon.parse_value(thing.name)).known:
            self._say(self._agents(), "is", thing.name)
        elif predicate:
            clause.agents, clause.predicate, clause.objects = self._agents(thing), predicate, [thing]
            self._say(clause.agents, predicate, thing.name)
        elif self._has(Role.AND) and not clause.predicate:
            clause.subjects.append(thing)
        elif self._has(Role.AND) and not opens_clause:
            clause.objects.append(thing)
            self._say(clause.agents, clause.predicate, thing.name)
        elif not self._has(Role.BE):
            fronted = None if self._has(Role.AND) else (clause.objects or clause.subjects)[-1]
            self._clause = _Clause([thing], fronted=fronted, negated=clause.negated)
        self._pending = []

    def _describe(self, values: list[str]) -> None:
        """Handles adjectives that stand apart from their noun, as in "the car is red"."""
        if not self._predicate() or self._is_copula():
            for value in values:
                self._say(self._agents(), "is", value)
        self._pending = []

    def _refer_back(self) -> None:
        """Handles a pronoun: in "a plate with food on it", the food is on the plate."""
        clause = self._clause
        if self._has(Role.PREPOSITION) and self._canonical(clause.predicate) in ("with", "has"):
            for thing in clause.objects:
                self.found.pop((clause.agents[0].name, clause.predicate, thing.name), None)
            self._say(clause.objects, self._predicate(), clause.agents[0].name)
        self._pending = []

    def _finish_verb(self) -> None:
        """Handles a verb that no object follows. Its object came earlier, or the verb is a value: "a man walking"."""
        predicate = self._predicate()
        if predicate and self._clause.fronted:
            self._say(self._clause.subjects, predicate, self._clause.fronted.name)
        elif predicate and self._lexicon.value(self._lexicon.parse_value(predicate)).known:
            just_mentioned = self._canonical(self._clause.predicate) in ("with", "has") and predicate.endswith("ed")
            self._say(self._clause.objects if just_mentioned else self._agents(), "is", predicate)
        self._pending = []

    def _agents(self, target: NounPhrase | None = None) -> list[NounPhrase]:
        """The subjects of the pending verb or preposition: the clause's subject, its owner, or the latest object."""
        subjects, objects = self._clause.subjects, self._clause.objects
        if objects and self._has(Role.RELATIVE):
            return objects
        if not subjects or self._has(Role.BE, Role.AND):
            return subjects
        # In "the skis of a man going downhill" and "a hat on a man riding a horse", it is the man who acts.
        actors = [thing for thing in (objects or subjects[0].owners) if thing.kind in _ALIVE]
        if actors and self._has(Role.VERB) and subjects[0].kind not in _ALIVE:
            return actors
        return objects if objects and self._attaches_to_object(target) else subjects

    def _attaches_to_object(self, target: NounPhrase | None) -> bool:
        """True if the pending words are about the latest object, and not about the clause's subject.

        In "a dog next to a man holding a ball", the man holds it. `target` is the noun phrase after the pending words.
        """
        subject, latest = self._clause.subjects[0].kind, self._clause.objects[-1].kind
        before, now = self._canonical(self._clause.predicate), self._canonical(self._predicate())
        if self._has(Role.VERB):
            return (latest == "person" and subject != "person") or (before == "has" and subject not in _ALIVE)
        if target and target.kind == "clothing" and latest in ("person", "clothing"):
            return latest == "person" or now not in ("in", "with")
        if target and target.kind == "body part":
            return now != "with" or latest in _ALIVE
        if now == "with":
            return subject != "person" and before != "with" and latest != "background"
        return before == "has"

    def _say(self, subjects: list[NounPhrase], predicate: str, object: str) -> None:
        if not self._clause.negated:
            self.found |= dict.fromkeys((subject.name, predicate, object) for subject in subjects)

    def _has(self, *roles: Role) -> bool:
        """True if a pending word has one of these roles."""
        return any(word.role in roles for word in self._pending)

    def _predicate(self) -> str:
        return " ".join(word.text for word in self._pending if word.role in (Role.VERB, Role.PREPOSITION))

    def _is_copula(self) -> bool:
        """True if the pending words only mean "is" or "is made of"."""
        predicate = self._predicate()
        return self._canonical(predicate) in ("is", "made of") if predicate else self._has(Role.BE)

    def _canonical(self, predicate: str) -> str:
        return self._lexicon.parse_predicate(predicate)[0]
