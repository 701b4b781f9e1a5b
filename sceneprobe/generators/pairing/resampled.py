"""The first paper's negatives: one element is drawn anew from its category. Nothing checks that the result is false."""

from collections import defaultdict

import msgspec

from sceneprobe.generators.claims.claim import Claim, Verdict
from sceneprobe.generators.pairing.quartet import Quartet, drawn, quartet_of
from sceneprobe.generators.pairing.sighting import Sighting
from sceneprobe.generators.scene_graph import SceneGraph

UNCHECKED = "none"
TRIES = 12


def resampled(sightings: list[Sighting]) -> list[Quartet]:
    """The paper takes every phrase at its word, so the judge is not asked."""
    stated = [each for each in sightings if each.instance.holds and not any(e.rejected for e in each.instance.entities)]
    pool = [each.claim for each in sorted(stated, key=lambda each: each.random_key)]
    said: defaultdict[SceneGraph, set[object]] = defaultdict(set)
    for sighting in stated:
        said[sighting.whole.scene].add(sighting.claim.triplet())
    quartets = []
    for sighting in sorted(stated, key=lambda each: each.random_key):
        if sighting.in_slice and (false := _negative(sighting, pool, said[sighting.whole.scene])):
            sighting.is_paired = True
            claim, entities, phrase, _ = sighting.instance
            verdicts = Verdict(True, "", entities, (phrase,) if phrase else ()), Verdict(False, UNCHECKED, entities)
            quartets.append(quartet_of((claim, false), [(sighting.whole, verdicts)]))
    return quartets


def _negative(sighting: Sighting, pool: list[Claim], said: set[object]) -> Claim | None:
    claim = sighting.claim
    for attempt in range(TRIES):
        draw = drawn(sighting.random_key, attempt)
        donor = pool[draw % len(pool)]
        changes = (
            msgspec.structs.replace(claim, **{field: getattr(donor, field)}) for field in claim.__struct_fields__
        )
        # Not every field is said, and a thing is not related to itself.
        others = [
            other
            for other in changes
            if other.triplet() not in said and len(set(other.referents)) == len(other.referents)
        ]
        if others:
            false = others[draw // len(pool) % len(others)]
            said.add(false.triplet())
            return false
    return None
