"""Computes what an image should hold, from its import, the models' proposals and the decisions that are in force.

It always starts from those three, and never from the result of an earlier edit. So any order of decisions, an undo, a
re-import and a killed command all lead to the same graph, with the same ids.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import STATUS_AFTER, Decision
from sceneprobe.graphdb.edits.derived import derived_phrases
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity, StoredPhrase
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import FIRST_ADDED_SLOT, SLOTS, imported_status


def journal_fields(added: Stored) -> dict[str, Any]:
    """Serialize an added entity or phrase for the journal, so that `element_of` can recreate it after a re-import.

    The journal uses a phrase's field names for both: an entity's key is its `subject`, and its name is its `object`.
    """
    fields = {name: value for name, value in added._asdict().items() if name not in ("status", "id")}
    if isinstance(added, StoredEntity):
        fields |= {"table": "entities", "subject": fields.pop("key"), "predicate": "", "object": fields.pop("name")}
    return fields


def element_of(decision: Decision) -> Stored | None:
    """The added entity or phrase that is stored in the decision, or None if the decision stores none."""
    if not (fields := decision.details.get("element")):
        return None
    if fields["table"] != "entities":
        return StoredPhrase(**{name: fields[name] for name in StoredPhrase._fields if name in fields})
    fields = fields | {
        "key": fields["subject"],
        "name": fields["object"],
        "box": fields["box"] and tuple(fields["box"]),
    }
    return StoredEntity(**{name: fields[name] for name in StoredEntity._fields if name in fields})


def replay_decisions(
    images: Sequence[ImageGraph], decisions: dict[str, list[Decision]], lexicon: Lexicon, exhaustive: bool
) -> list[ImageGraph]:
    """Return copies of the `images`, which are all of one data set, with the `decisions` applied.

    `decisions` maps an image's key to its decisions, oldest first. Each image must hold the proposals that are to stay,
    and its `complete` must have only the nouns that came with the import.
    """
    decided = [_decided(image, decisions.get(image.key, [])) for image in images]
    # Phrases are derived before and after the decisions, and only the difference is applied. So the rest of an image
    # stays as it was imported, even if a newer release derives phrases by other rules.
    before = derived_phrases([_as_imported(image) for image in images], lexicon, exhaustive)
    after = derived_phrases(decided, lexicon, exhaustive)
    return [
        _numbered(_rederived(image, before[image.key], after[image.key], decisions.get(image.key, [])))
        for image in decided
    ]


def _as_imported(image: ImageGraph) -> ImageGraph:
    """The image without additions, and with every status as the import set it."""
    imported = (each for each in image.contents.values() if each.imported)
    restored = (each._replace(status=imported_status(each.confidence), round=None) for each in imported)
    return image.with_only(restored)


def _decided(image: ImageGraph, decisions: list[Decision]) -> ImageGraph:
    """The imported image plus the proposals and the decisions' own additions, each with the status that was decided."""
    imported = _as_imported(image).contents
    added = {key: each._replace(status="pending") for key, each in image.contents.items() if each.origin == "proposed"}
    added |= {each.key: each for each in map(element_of, decisions) if each and each.image == image.key}
    contents = imported | {key: added[key]._replace(id=None) for key in sorted(added.keys() - imported.keys())}
    # A rejection outweighs every other decision, as it does in reports.
    for decision in sorted(decisions, key=lambda decision: decision.kind == "reject"):
        if decision.kind in STATUS_AFTER and decision.key in contents:
            # Confirming an imported phrase restores its imported status, which may be "denied" (known to be false).
            as_imported = decision.kind == "confirm" and decision.key in imported
            status = imported[decision.key].status if as_imported else STATUS_AFTER[decision.kind]
            contents[decision.key] = contents[decision.key]._replace(status=status)
    image = image.with_only(contents.values())
    phrases = {
        key: _limited_by_entities(phrase, image)
        for key, phrase in image.phrases.items()
        if set(phrase.ends) <= image.entities.keys()
    }
    return replace(image, phrases=phrases, complete=image.complete.union(_complete_nouns(image, decisions)))


def _limited_by_entities(phrase: StoredPhrase, image: ImageGraph) -> StoredPhrase:
    """An added phrase is pending while one of its entities is, and rejected if one of them is."""
    statuses = {image.entities[end].status for end in phrase.ends}
    if phrase.imported or phrase.status == "rejected" or statuses <= {"accepted"}:
        return phrase
    return phrase._replace(status="rejected" if "rejected" in statuses else "pending")


def _complete_nouns(image: ImageGraph, decisions: list[Decision]) -> Iterator[str]:
    """The nouns that people declared completely marked in the image.

    A declaration lapses if one of the entities that the person saw at the time is no longer accepted.
    """
    accepted = {each.key for each in image.entities_with("accepted")}
    for decision in decisions:
        if decision.kind == "complete" and decision.details["image"] == image.key:
            yield from (noun for noun, keys in decision.marks.items() if accepted.issuperset(keys))


def _rederived(
    image: ImageGraph, before: list[StoredPhrase], after: list[StoredPhrase], decisions: list[Decision]
) -> ImageGraph:
    """Update the image's derived phrases, given those that follow `before` and `after` the decisions.

    An imported derived phrase gets its new count, or is rejected if it no longer follows. One that follows only now is
    added.
    """
    phrases = dict(image.phrases)
    rejected = {decision.key for decision in decisions if decision.kind == "reject"}
    old, new = ({each.key: each for each in derived} for derived in (before, after))
    for key, phrase in (old | new).items():
        stored = phrases.get(key)
        if stored and stored.imported:
            if stored.origin == "derived":
                lapsed = key not in new and stored.status == "accepted"
                phrases[key] = stored._replace(amount=phrase.amount, status="rejected" if lapsed else stored.status)
        elif key not in old and (stored is None or stored.status == "pending"):
            status = "rejected" if key in rejected else "accepted"
            phrases[key] = phrase._replace(source=_proposer(phrase, image), status=status)
    return replace(image, phrases=phrases)


def _proposer(phrase: StoredPhrase, image: ImageGraph) -> str | None:
    """The model, if any, whose confirmed proposal this phrase may have been derived from.

    It becomes the phrase's `source`, so that a label which rests on a model's proposal can be traced to that model.
    """
    grounds: list[Stored] = [
        e for e in image.entities_with("accepted") if e.key in phrase.ends or e.name == phrase.object
    ]
    if (phrase.table, phrase.predicate) == ("globals", "is"):
        grounds += (each for each in image.phrases_in("globals", "accepted") if each.predicate == "is")
    return next((each.source for each in grounds if each.origin == "proposed"), None)


def _numbered(image: ImageGraph) -> ImageGraph:
    """Give ids to the added entities and phrases, from the upper half of the image's block of ids.

    Pending and rejected ones get the last ids, so that a new proposal does not change the id of anything that exams
    use.
    """
    added = [each for each in image.contents.values() if not each.imported]
    if len(added) > SLOTS - FIRST_ADDED_SLOT:
        raise SceneprobeError(f"{image.key} can't take more than {SLOTS - FIRST_ADDED_SLOT:,} added phrases.")
    added.sort(key=lambda each: (each.status in ("pending", "rejected"), each.key))
    first = image.id + FIRST_ADDED_SLOT
    return image.with_added(each._replace(id=first + slot, round=each.round or 0) for slot, each in enumerate(added))
