"""Puts a focus and its context into English, as the first paper's composer does.

The phrases fall into connected components, which are joined by "and". Each has a main edge: the focus, or else its
first action or relation. The trees on the two ends of that edge become noun phrases, with prepositive and
special-dynamic attributes before the noun and postpositive ones after it: "the black sleeping cat on a table".
"""

from collections.abc import Sequence

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.framing import OPPOSITE_FRAMING
from sceneprobe.generators.hops import Hop
from sceneprobe.language.categories import GLOBAL_CATEGORIES
from sceneprobe.language.inflection import indefinite, number_word
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.shipped import shipped_toml

TEMPLATES = shipped_toml(__package__, "templates.toml")
# A longer chain is hard to follow, so what would lengthen it gets a clause of its own.
DEEPEST = 2
OWN_CLAUSE = ("higher than", "lower than", "larger than", "smaller than")
ALWAYS_DEFINITE = ("background", "place")


def compose(lexicon: Lexicon, focus: Claim, context: Sequence[Hop], wording: int) -> str:
    """`wording` is any number, and picks the focus's template."""
    sentence = Sentence(lexicon, focus, context)
    clauses = [sentence.clause(focus, wording)]
    while sentence.waiting:
        main = min(sentence.waiting, key=sentence.rank_as_main)
        sentence.waiting.remove(main)
        clauses.append(sentence.clause(main, 0))
    text = ", and ".join(clauses) if len(clauses) < 3 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    return f"{text[0].upper()}{text[1:]}."


class Sentence:
    def __init__(self, lexicon: Lexicon, focus: Claim, context: Sequence[Hop]) -> None:
        self.lexicon = lexicon
        self.waiting = [hop.claim for hop in context]
        self.plurals = {noun for hop in context for noun in hop.plurals}
        # A possession's object is new to the reader: "the man is wearing a red hat".
        self.definite = set(focus.nouns[:1] if focus.value else focus.nouns)
        self.mentioned: set[str] = set()

    def rank_as_main(self, claim: Claim) -> tuple[bool, bool, bool]:
        is_dynamic = claim.category in ("activity", "movement")
        return self.mentioned.isdisjoint(claim.nouns), not claim.object, not is_dynamic

    def clause(self, claim: Claim, wording: int) -> str:
        category, subject, predicate, target, value, side = claim
        if target:
            templates = TEMPLATES["predicates"].get(predicate) or TEMPLATES["categories"]["relation"]
        else:
            templates = TEMPLATES["categories"][f"{category} in the frame" if value in OPPOSITE_FRAMING else category]
        kind = self.lexicon.noun(subject).kind
        words = {"predicate": predicate, "value": TEMPLATES["values"].get(kind, {}).get(value, value)}
        is_new = subject not in self.definite and subject not in self.mentioned and kind not in ALWAYS_DEFINITE
        if is_new and not target and category not in GLOBAL_CATEGORIES:
            # "There are blue jeans", rather than "jeans are blue".
            self.waiting.append(claim)
            category, templates = "presence", TEMPLATES["categories"]["presence"]
        plural = False
        if not subject:
            words["a_value"] = indefinite(value)
        elif category == "counting":
            noun = self.lexicon.noun(subject)
            plural = value != "1"
            words |= {"number": number_word(int(value)), "nouns": noun.plural if plural else noun.name}
        else:
            plural = self._is_plural(subject)
            if category == "presence":
                words["a_subject"] = self._indefinite(
                    subject, " ".join([*self._adjectives(subject), self._name(subject)])
                )
                self.mentioned.add(subject)
            else:
                # A bare "pants" or "grass" can't open a clause.
                if self.lexicon.noun(subject).number != "count":
                    self.definite.add(subject)
                words["subject"] = self._noun_phrase(subject, side=side, depth=DEEPEST - 1, avoiding=target)
            if target:
                words["object"] = self._noun_phrase(target, claim.object_side, DEEPEST, value=value)
        return templates[wording % len(templates)].format_map(words | self._verbs(plural))

    def _noun_phrase(self, name: str, side: str, depth: int, avoiding: str = "", value: str = "") -> str:
        """`depth` is how many relations may follow. `avoiding` is a noun that the clause names later."""
        again = name in self.mentioned
        self.mentioned.add(name)
        words = self._name(name)
        if self.waiting or value:
            words = " ".join([*self._adjectives(name, value, again), words])
        is_definite = again or name in self.definite or (self.lexicon.noun(name).kind in ALWAYS_DEFINITE and not value)
        words = f"the {words}" if is_definite else self._indefinite(name, words)
        if side:
            return f"{words} on the {side}"
        return words if again or not (depth and self.waiting) else words + self._following(name, depth, avoiding)

    def _adjectives(self, name: str, value: str = "", again: bool = False) -> list[str]:
        own = [] if again else [claim for claim in self.waiting if claim.subject == name and not claim.object]
        for claim in own:
            self.waiting.remove(claim)
        values = [self.lexicon.value(each) for each in [claim.value for claim in own] + [value] if each]
        values.sort(key=lambda each: (each.form == "special-dynamic", each.order))
        return [each.adjective or each.name for each in values]

    def _following(self, name: str, depth: int, avoiding: str) -> str:
        """One relation only, since a reader can't tell which noun a second one belongs to."""
        for claim in self.waiting:
            if claim.subject == name and claim.object not in ("", avoiding) and claim.predicate not in OWN_CLAUSE:
                self.waiting.remove(claim)
                joint = "with" if claim.predicate == "has" else claim.predicate
                # "The man near a dog wearing a hat" could be read two ways; "near a dog that is wearing" can't.
                if depth < DEEPEST and name not in self.definite:
                    verbs = self._verbs(self._is_plural(name))
                    joint = f"that {verbs['has']}" if joint == "with" else f"that {verbs['is']} {joint}"
                return f" {joint} {self._noun_phrase(claim.object, '', depth - 1, avoiding)}"
        return ""

    def _name(self, name: str) -> str:
        return self.lexicon.noun(name).plural if name in self.plurals else name

    def _is_plural(self, name: str) -> bool:
        number = self.lexicon.noun(name).number
        return number == "pair" or (name in self.plurals and number == "count")

    def _indefinite(self, name: str, words: str) -> str:
        return words if name in self.plurals or self.lexicon.noun(name).number != "count" else indefinite(words)

    @staticmethod
    def _verbs(plural: bool) -> dict[str, str]:
        return TEMPLATES["plural" if plural else "singular"]
