"""Negatives for `--negatives resampled`, made as in earlier work (see docs/papers.md).

One element of a true claim is replaced by that of another claim in its category. Nothing checks that the result is
false, and such statements can be told from true ones without the image.
"""

from collections import defaultdict

import msgspec

from sceneprobe.generators.claims.claim import Claim, Verdict
from sceneprobe.generators.pairing.quartet import Quartet, quartet_of
from sceneprobe.generators.pairing.sighting import Sighting
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.generators.stable_random import stable_random

UNCHECKED = "none"  # the witness of a resampled negative
TRIES = 12  # the most random claims that are drawn to make one negative


def resampled(sightings: list[Sighting]) -> list[Quartet]:
    """A true and a false claim on the whole picture, for each sighting. As in earlier work, no claim is judged."""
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
    """The sighting's claim with one field taken from a random claim of the `pool`.

    `said` has the triplets that are stated of this image already. The result is not among them, and is added.
    """
    claim = sighting.claim
    for attempt in range(TRIES):
        draw = stable_random(sighting.random_key, attempt)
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
