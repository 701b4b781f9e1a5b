"""A quartet at one hop count, as the rows of an exam."""

from sceneprobe.exams.statement import Statement, View, statement_id
from sceneprobe.generators.claims.claim import Tier
from sceneprobe.generators.composing.context import Composed
from sceneprobe.generators.pairing.quartet import Quartet, QuartetSide


def rows_of(quartet: Quartet, sides: list[Composed]) -> list[Statement]:
    group = f"{quartet.key}-{len(sides[0].context) + 1}"
    return [
        row
        for number, (side, composed) in enumerate(zip(quartet.sides, sides, strict=True))
        for row in _of_side(quartet, side, composed, group, group if len(quartet.claims) == 1 else f"{group}-{number}")
    ]


def _of_side(quartet: Quartet, side: QuartetSide, composed: Composed, group: str, pair: str) -> list[Statement]:
    picture, claims, context = side.picture, quartet.claims, composed.context
    scene, image = picture.scene, picture.scene.image
    view = View(picture.window and tuple(picture.window), picture.mirror) if picture.window or picture.mirror else None
    main, sentence = side.verdicts[side.main], composed.sentences[0]
    grounds = [phrase for verdict in (main, *side.verdicts) for phrase in verdict.phrases]
    around = [context[place - 1].claim for place in sentence.order if place]
    # With their nouns in the order that a focus has them, or "to the right of" would be said of foci alone.
    context_phrases = [each.triplet(each.names(())) for each in around]
    is_long = bool(context)
    shared = {
        "group": group,
        "pair": pair,
        "quartet": quartet.key,
        "image": image.key,
        "image_path": image.path,
        "digest": image.digest,
        "view": view,
        "category": claims[0].category,
        "fallback": claims[0].tier is Tier.LAST_RESORT,
        "dataset": image.dataset,
        "photo": image.photo,
        "width": image.width,
        "height": image.height,
        "boxes": tuple([entity.box for entity in main.entities if entity.box]),
        "entity_keys": tuple([entity.key for entity in main.entities]),
        "phrase_keys": tuple(dict.fromkeys([phrase.key for phrase in (*grounds, *(hop.phrase for hop in context))])),
        "origin": grounds[0].origin if grounds else None,
        "proposer": next((each.source for each in grounds if each.source and each.origin != "answered"), None),
        "source": grounds[0].source if grounds and grounds[0].origin == "answered" else None,
        "view_kind": "close-up" if picture.window else "whole",
        "distractor": claims[1 - side.main].is_elsewhere(picture, main.entities) if len(claims) == 2 else None,
        "place": sentence.place if is_long else None,
        "role": sentence.role if is_long else None,
        "focus_at": sentence.order.index(0) if is_long else None,
    }
    rows = []
    for claim, verdict, key, said in zip(claims, side.verdicts, side.keys, composed.sentences, strict=True):
        own = claim.phrases()
        nouns = {noun for each in (claim, *around) for noun in each.nouns}
        rows.append(
            Statement(
                id=statement_id(image.key, view, said.text),
                text=said.text,
                label=bool(verdict.holds),
                hops=len(own) + len(around),
                witness=None if verdict.holds else verdict.reason,
                phrases=(*own, *context_phrases),
                nouns_present=scene.named.keys() >= nouns
                if claim.referents
                else _is_named(claim.nouns, side, verdict.holds),
                concept=claim.concept,
                claim=key,
                wording=said.wording,
                chain=len(own) - 1 or None,
                **shared,  # type: ignore[arg-type]
            )
        )
    return rows


def _is_named(nouns: tuple[str, ...], side: QuartetSide, holds: bool | None) -> bool:
    """Whether the view has the noun of a global claim, which people's answers may show without marking it."""
    picture = side.picture
    if not nouns or holds:
        return True
    phrase = picture.scene.global_phrase("contains", nouns[0])
    marks = picture.scene.named.get(nouns[0], ())
    return any(map(picture.shown, marks)) if marks else bool(phrase and not phrase.denied)
