"""Turns the difference between stored images and their edited copies into the queries of cypher/edits/."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph, Step
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity, StoredPhrase
from sceneprobe.language.labels import Labels, label_attribute, label_global, label_relation
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import NO_BOX

Revision = tuple[ImageGraph, ImageGraph]  # an image as it is stored, and as it should be

_PROVENANCE = ("origin", "status", "source", "confidence", "round")
_TABLES = ("entities", *PHRASE_TABLES)


def steps_for(revisions: Sequence[Revision], graph: Graph) -> list[Step]:
    """The queries that carry out the revisions, in the order in which they must run.

    Imported entities and phrases only have their status and amount updated. Added ones are all deleted and written
    again, since their ids may have changed. Last, concepts that nothing uses any more are removed.
    """
    lexicon, placed = graph.lexicon(), set(graph.read("graph/hypernyms").select("subject", "object").rows())
    news = [new for _, new in revisions]
    steps = [*_removals(revisions), *_changes(revisions), *_additions(news, lexicon, placed)]
    unused = {name for old, _ in revisions for name in _concepts(old)}.difference(*map(_concepts, news))
    # The second step removes the hypernyms that only the first step's concepts had.
    for names in (unused, {kind for name in unused for kind in lexicon.hypernyms(name)}):
        steps.append(("remove_unused_concepts", {"rows": _named(names)}))
    return [(f"edits/{name}", parameters) for name, parameters in steps]


def _removals(revisions: Sequence[Revision]) -> Iterator[Step]:
    if images := [old.id for old, _ in revisions if old.complete]:
        yield "remove_complete", {"images": images}
    for table in reversed(_TABLES):
        if images := [old.id for old, _ in revisions if table in map(_table, _added(old))]:
            yield f"remove_{table}", {"images": images}


def _changes(revisions: Sequence[Revision]) -> Iterator[Step]:
    """One update for each group of imported rows that get the same new status and amount."""
    alike: defaultdict[tuple[str, str, int | None], list[tuple[int, int | None]]] = defaultdict(list)
    for old, new in revisions:
        wanted = new.contents
        for key, stored in old.contents.items():
            if stored.imported and _state(wanted[key]) != _state(stored):
                alike[_state(wanted[key])].append((old.id, stored.id))
    for (table, status, amount), places in alike.items():
        images, ids = map(list, zip(*places, strict=True))
        yield f"change_{table}", {"images": images, "ids": ids, "status": status, "amount": amount}


def _additions(images: Sequence[ImageGraph], lexicon: Lexicon, placed: set[tuple[str, ...]]) -> Iterator[Step]:
    """Create every added row, after the concepts that it needs. `placed` are the IS_A edges that exist already."""
    rows: dict[str, list[dict[str, Any]]] = {table: [] for table in _TABLES}
    for image in images:
        for each in _added(image):
            row = _entity_row(each, image) if isinstance(each, StoredEntity) else _phrase_row(each, image, lexicon)
            rows[_table(each)].append(row)
    rows["complete"] = [{"image": image.id, "name": name} for image in images for name in sorted(image.complete)]
    kinds = {(row["name"], kind) for row in rows["entities"] for kind in lexicon.hypernyms(row["name"])}
    hypernyms = [{"subject": noun, "object": kind} for noun, kind in sorted(kinds - placed)]
    yield "add_concepts", {"rows": _named({row["object"] for row in hypernyms}.union(*map(_concepts, images)))}
    yield "add_hypernyms", {"rows": hypernyms}
    yield from ((f"add_{table}", {"rows": each}) for table, each in rows.items())


def _table(stored: Stored) -> str:
    return "entities" if isinstance(stored, StoredEntity) else stored.table


def _state(stored: Stored) -> tuple[str, str, int | None]:
    return _table(stored), stored.status, None if isinstance(stored, StoredEntity) else stored.amount


def _named(names: set[str]) -> list[dict[str, Any]]:
    return [{"name": name} for name in sorted(names)]


def _added(image: ImageGraph) -> list[Stored]:
    return [each for each in image.contents.values() if not each.imported]


def _concepts(image: ImageGraph) -> set[str]:
    """The names of the concepts that the image's additions point to."""
    added = (each for each in _added(image) if _table(each) != "relations")
    return {each.name if isinstance(each, StoredEntity) else each.object for each in added} | image.complete


def _entity_row(entity: StoredEntity, image: ImageGraph) -> dict[str, Any]:
    row = {name: getattr(entity, name) for name in ("id", "key", "name", "plural", *_PROVENANCE)}
    return row | {"image": image.id, "salt": image.salt} | dict(zip("xywh", entity.box or NO_BOX, strict=True))


def _phrase_row(phrase: StoredPhrase, image: ImageGraph, lexicon: Lexicon) -> dict[str, Any]:
    labels = _labels(phrase, image, lexicon)
    return {
        "id": phrase.id,
        "subject": image.entities[phrase.subject].id if phrase.ends else image.id,
        "object": image.entities[phrase.object].id if phrase.table == "relations" else phrase.object,
        # `labels` is None for a room that has since been removed from the lexicon. The phrase is kept without labels.
        **(labels._asdict() if labels else dict.fromkeys(Labels._fields)),
        **{name: getattr(phrase, name) for name in ("predicate", "question", "amount", *_PROVENANCE)},
    }


def _labels(phrase: StoredPhrase, image: ImageGraph, lexicon: Lexicon) -> Labels | None:
    """The phrase's category, form, level and combination. A word that the lexicon lacks keeps the phrase's category."""
    names = [image.entities[end].name for end in phrase.ends]
    if phrase.table == "relations":
        return label_relation(lexicon, names[0], phrase.predicate, names[1])
    if phrase.table == "globals":
        return label_global(lexicon, phrase.predicate, phrase.object)
    labels = label_attribute(lexicon, names[0], phrase.object)
    is_new_word = phrase.category and not lexicon.value(phrase.object).known
    return labels._replace(category=phrase.category or "") if is_new_word else labels
