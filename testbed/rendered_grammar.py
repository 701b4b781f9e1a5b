"""Reads a statement about a rendered scene as a person would, from its English alone. Uses nothing of Sceneprobe's."""

import re
from dataclasses import dataclass, field

NOUN = "table|tent|chair|lamp|cup|bottle|car|ball|umbrella|kite|clock|sign|pillow|plate"
VALUE = "red|orange|yellow|green|blue|purple|pink|white|black|round|square|triangular|plain|striped|dotted"
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
PICTURE = "the (?:picture|image)"
RELATIONS = {
    f"to the left of|farther left in {PICTURE} than": "left",
    f"to the right of|farther right in {PICTURE} than": "right",
    f"higher in {PICTURE} than|closer to the top of {PICTURE} than": "higher",
    f"lower in {PICTURE} than|closer to the bottom of {PICTURE} than": "lower",
    f"takes up more (?:of|space in) {PICTURE} than": "larger",
    f"takes up less (?:of|space in) {PICTURE} than": "smaller",
    "on top of|on": "on",
    "inside|in": "inside",
    "next to|beside|near": "next to",
    "above|over": "above",
    "under|below|beneath": "under",
}
AMOUNT = f"(exactly|at least|fewer than) ({'|'.join(NUMBERS)}) (?:({VALUE}) )?({NOUN})(s?)"


class Unparsed(Exception):
    pass


@dataclass(eq=False)
class Referent:
    noun: str
    definite: bool
    side: str | None


@dataclass
class Meaning:
    """A parsed statement. It is true if things can be found for its referents so that all of its conditions hold."""

    referents: list[Referent] = field(default_factory=list)
    descriptions: list[tuple] = field(default_factory=list)  # the conditions that say which thing "the" points at
    assertions: list[tuple] = field(default_factory=list)


def parse(text: str) -> Meaning:
    if not re.fullmatch(r"[A-Z][a-z, ]+\.", text):
        raise Unparsed(text)
    meaning = Meaning()
    for clause in re.split(", (?:and )?", text[:-1].lower().replace("in this picture, ", "")):
        reader = Reader(clause, meaning, text)
        reader.clause()
        reader.expect("$")
    return meaning


class Reader:
    def __init__(self, clause: str, meaning: Meaning, text: str) -> None:
        self.rest, self.meaning, self.text = clause, meaning, text

    def take(self, pattern: str) -> re.Match | None:
        if found := re.match(f"(?:{pattern})(?: |$)", self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def expect(self, pattern: str) -> re.Match:
        if found := self.take(pattern):
            return found
        raise Unparsed(f"{self.text} (at {self.rest!r})")

    def clause(self) -> None:
        said = self.meaning.assertions
        self.take("the picture shows that")
        if place := self.take("(?:this is|the picture shows) an (in|out)door (?:scene|setting)"):
            said.append(("place", f"{place[1]}doors"))
        elif self.take("the color of"):
            said.append(("is", self.noun_phrase(said), self.expect(f"is ({VALUE})")[1]))
        elif self.take("there is|there are|the picture shows"):
            self.amount() or self.noun_phrase(said)
            self.take(f"in {PICTURE}")
        elif self.amount():
            self.expect("can be seen")
        else:
            subject = self.noun_phrase(said)
            self.predicate(subject)
            while self.take("and"):
                self.predicate(subject)

    def amount(self) -> bool:
        if not (found := self.take(AMOUNT)):
            return False
        if (found[2] == "one") == bool(found[5]):
            raise Unparsed(f"{self.text} (number and noun disagree)")
        self.meaning.assertions.append(("count", (found[4], found[3]), found[1], NUMBERS.index(found[2])))
        return True

    def predicate(self, subject: Referent) -> None:
        said = self.meaning.assertions
        if value := self.take(f"(?:is|looks|appears to be) ({VALUE})"):
            said.append(("is", subject, value[1]))
        elif half := self.take(f"(?:is|appears|can be found) in the (left|right|top|bottom) half of {PICTURE}"):
            said.append(("half", subject, half[1]))
        elif span := self.take(f"(?:spans|takes up) (more|less) than half the (width|height) of {PICTURE}"):
            said.append(("span", subject, span[1], span[2]))
        elif self.take("has"):
            self.turned(subject, said)
        elif not self.take("is visible|can be seen"):
            if not self.rest.startswith("takes"):
                self.expect("is")
            if not self.relation(subject, said):
                raise Unparsed(f"{self.text} (at {self.rest!r})")

    def relation(self, subject: Referent, conditions: list[tuple]) -> bool:
        for words, name in RELATIONS.items():
            if self.take(f"(?:{words})(?= (?:an?|the) (?:{VALUE}|{NOUN}))"):
                conditions.append((name, subject, self.noun_phrase(conditions)))
                return True
        return False

    def turned(self, host: Referent, conditions: list[tuple]) -> None:
        """Parses what follows "has" or "with", such as "a cup on top of it", where the host is the relation's
        object.
        """
        thing = self.noun_phrase(conditions, bare=True)
        found = next((name for words, name in RELATIONS.items() if self.take(f"(?:{words}) it")), None)
        if found is None:
            raise Unparsed(f"{self.text} (at {self.rest!r})")
        conditions.append((found, thing, host))

    def noun_phrase(self, conditions: list[tuple], bare: bool = False) -> Referent:
        article, values, noun, side = self.expect(
            f"(the|an(?= [aeiou])|a(?! [aeiou])) ((?:(?:{VALUE}) )*)({NOUN})(?: on the (left|right))?"
        ).groups()
        earlier = [each for each in self.meaning.referents if each.noun == noun and side in (None, each.side)]
        if article == "the" and earlier and not values:
            referent = earlier[-1]
        else:
            referent = Referent(noun, article == "the", side)
            self.meaning.referents.append(referent)
            conditions = self.meaning.descriptions if referent.definite else conditions
        conditions += [("is", referent, value) for value in values.split()]
        if side:
            conditions.append(("side", referent, side))
        if bare:
            return referent
        if self.take("with"):
            self.turned(referent, conditions)
        elif self.take("that is"):
            if not self.relation(referent, conditions):
                raise Unparsed(f"{self.text} (at {self.rest!r})")
        elif not self.rest.startswith("takes"):
            self.relation(referent, conditions)
        return referent
