"""Turns a quartet into the rows of an exam. docs/exports.md describes their columns."""

from sceneprobe.exams.edits import Repaint
from sceneprobe.exams.statement import Statement, View, statement_id
from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.claims.partner import Partner
from sceneprobe.generators.composing.context import Composed, alone
from sceneprobe.generators.pairing.quartet import Quartet, QuartetSide
from sceneprobe.generators.pairing.sighting import LITTLE_CONTEXT
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.reliability.windows import SHAPES
from sceneprobe.generators.scene_graph import REPAINTED

# A clean exam takes a quartet only if each of its tightest crops has at most this share of its ordinary view's area.
TIGHTER = 0.7

REJECTED = "a person rejected its label"
NO_CROP = "it has no tighter view"

Groups = list[list[Statement]]  # the rows of one quartet, at each of its hop counts


def groups_of(quartet: Quartet, task: BuildTask) -> Groups:
    """The quartet's rows at each of its hop counts. There are none if it is set aside, and the task notes why.

    People's rejections apply only here, after all twins are chosen, so that rejecting one quartet changes no other.
    """
    found = _groups_or_reason(quartet, task)
    if isinstance(found, str):
        task.dropped[quartet.claims[0].category, found] += len(quartet.sides)
        return []
    return found


def _groups_or_reason(quartet: Quartet, task: BuildTask) -> Groups | str:
    options = task.options
    if any(each.status == "rejected" for side in quartet.sides for v in side.verdicts for each in v.phrases):
        return REJECTED
    if (shown := _tightest(quartet) if options.kind == "clean" else quartet) is None:
        return NO_CROP
    worded = task.contexts.worded(shown) if options.kind == "complexity" else alone(shown)
    if max(worded, default=0) < 1 + options.is_connected:
        return LITTLE_CONTEXT
    groups = [rows_of(shown, sides) for sides in worded.values()]
    if task.rejected:
        keys = [{key for row in rows for key in (row.claim, *row.phrase_keys, *row.entity_keys)} for rows in groups]
        groups = [rows for rows, own in zip(groups, keys, strict=True) if task.rejected.isdisjoint(own)]
    return groups or REJECTED


def _tightest(quartet: Quartet) -> Quartet | None:
    """The quartet in its smallest views of one shape, or None unless each is clearly tighter than its usual view."""

    def areas(each: Quartet) -> list[int]:
        return [side.view.area for side in each.sides]

    found = filter(None, map(quartet.tightest, SHAPES))
    tight = min(found, key=lambda each: sum(areas(each)), default=None)
    if tight and all(new <= TIGHTER * old for new, old in zip(areas(tight), areas(quartet), strict=True)):
        return tight
    return None


def _stored_view(view: SceneView) -> View | None:
    """The view as a row stores it, or None for the whole, unedited photograph."""
    paint = sorted(view.visible_paint.items(), key=lambda each: each[0].key)
    edits = tuple(Repaint(color, entity.surface.mask) for entity, color in paint if entity.surface)  # type: ignore[arg-type]
    stored = View(view.window and tuple(view.window), view.mirror, edits)
    return None if stored == View() else stored


def rows_of(quartet: Quartet, sides: list[Composed]) -> list[Statement]:
    """The quartet's rows at one hop count. `sides` has the context and the sentences for each of its views."""
    group = f"{quartet.key}-{len(sides[0].context) + 1}"
    return [
        row
        for number, (side, composed) in enumerate(zip(quartet.sides, sides, strict=True))
        for row in _of_side(quartet, side, composed, group, group if len(quartet.claims) == 1 else f"{group}-{number}")
    ]


def _of_side(quartet: Quartet, side: QuartetSide, composed: Composed, group: str, pair: str) -> list[Statement]:
    """One view's rows: one for each of the quartet's claims."""
    view, claims, context = side.view, quartet.claims, composed.context
    scene, image = view.scene, view.scene.image
    stored_view = _stored_view(view)
    main, sentence = side.verdicts[side.main], composed.sentences[0]
    grounds = [phrase for verdict in (main, *side.verdicts) for phrase in verdict.phrases]
    around = [context[place - 1].claim for place in sentence.order if place]
    # Context lists its nouns in the same order as a focus does. Otherwise only a focus would be "to the right of".
    context_phrases = [each.triplet(each.names(())) for each in around]
    is_long = bool(context)
    stored = [phrase for phrase in (*grounds, *(hop.phrase for hop in context)) if phrase.origin != REPAINTED]
    masks = [entity.mask_key for entity in view.visible_paint]
    shared = {
        "group": group,
        "pair": pair,
        "quartet": quartet.key,
        "image": image.key,
        "image_path": image.path,
        "digest": image.digest,
        "view": stored_view,
        "category": claims[0].category,
        "fallback": isinstance(claims[0], Partner),
        "dataset": image.dataset,
        "photo": image.photo,
        "width": image.width,
        "height": image.height,
        "boxes": tuple([entity.box for entity in main.entities if entity.box]),
        "entity_keys": tuple([entity.key for entity in main.entities]),
        "phrase_keys": tuple(dict.fromkeys([*(phrase.key for phrase in stored), *masks])),
        "edit": quartet.edit,
        "origin": grounds[0].origin if grounds else None,
        "proposer": next((each.source for each in grounds if each.source and each.origin != "answered"), None),
        "source": grounds[0].source if grounds and grounds[0].origin == "answered" else None,
        "view_kind": "close-up" if view.window else "whole",
        "distractor": claims[1 - side.main].is_elsewhere(view, main.entities) if len(claims) == 2 else None,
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
                id=statement_id(image.key, stored_view, said.text),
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
    """For a claim about the whole image: whether its noun is in the view, by a box or by a person's answer."""
    view = side.view
    if not nouns or holds:
        return True
    phrase = view.scene.global_phrase("contains", nouns[0])
    marks = view.scene.named.get(nouns[0], ())
    return any(map(view.shown, marks)) if marks else bool(phrase and not phrase.denied)
