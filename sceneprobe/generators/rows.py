"""A quartet at one hop count, as the rows of an exam."""

from sceneprobe.exams.statement import Statement, View, statement_id
from sceneprobe.generators.claim import Claim, reflected
from sceneprobe.generators.composer import compose
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.hops import Context
from sceneprobe.generators.quartet import Quartet
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.tables import phrase_key


def rows_of(quartet: Quartet, contexts: list[Context], hops: int, crops: list[Box] | None) -> list[Statement]:
    group = f"{quartet.key}-{hops}"
    rows = []
    texts: dict[tuple[object, ...], str] = {}
    for number, side in enumerate(quartet.sides):
        facts, truth, image = side.facts, side.truth, side.facts.image
        context = contexts[number][: hops - 1]
        around = [hop for hop, _ in context]
        view = View(tuple(crops[number]) if crops else None, side.mirror) if crops or side.mirror else None
        things, grounds = (truth.things, truth.grounds) if truth else ((), ())
        boxes = tuple(thing.box for thing in things if thing.box)
        entity_keys = tuple(thing.key for thing in things)
        phrase_keys = (*(fact.key for fact in grounds), *(fact.key for _, fact in context))
        triplets = [hop.claim.triplet() for hop in around]
        context_present = all(noun in facts.named for hop in around for noun in hop.claim.nouns)
        proposer = next((fact.source for fact in grounds if fact.source), None)
        for claim in quartet.claims:
            label = claim != side.false
            if (wording := (claim, *around)) not in texts:
                texts[wording] = compose(facts.lexicon, claim, around, quartet.number)
            rows.append(
                Statement(
                    statement_id(image.key, view, texts[wording]),
                    group,
                    group if len(quartet.claims) == 1 else f"{group}-{number}",
                    quartet.key,
                    image.key,
                    image.path,
                    view,
                    texts[wording],
                    label,
                    claim.category,
                    hops,
                    None if label else side.witness,
                    quartet.fallback,
                    (claim.triplet(), *triplets),
                    context_present and all(noun in facts.named for noun in claim.nouns),
                    claim.subject or claim.value,
                    image.dataset,
                    image.name,
                    image.width,
                    image.height,
                    boxes,
                    grounds[0].origin if grounds else None,
                    proposer,
                    claim_key(facts, (side.mirror and reflected(claim, facts.lexicon)) or claim),
                    entity_keys,
                    phrase_keys,
                )
            )
    return rows


def claim_key(facts: Facts, claim: Claim) -> str:
    subject, predicate, target = claim.triplet()
    return phrase_key(f"{facts.image.key}: {subject}", predicate, target)
