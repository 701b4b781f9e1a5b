"""The edits that take images from one state to another."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.graphdb.graph import Step
from sceneprobe.language.labels import Labels, label_attribute, label_global, label_relation
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import NO_BOX

_PROVENANCE = ("origin", "status", "source", "confidence", "round")
_TABLES = ("entities", *PHRASE_TABLES)


def rewriting_steps(changes: Iterable[tuple[ImageGraph, ImageGraph]], lexicon: Lexicon) -> list[Step]:
    """Imported rows are changed in place. Added ones are all written anew, since their slots may have moved."""
    rows: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    used_before: set[str] = set()
    used: set[str] = set()
    for old, new in changes:
        for element in old.elements.values():
            if not element.imported:
                rows[f"remove_{element.table}"].append(_address(element, old))
            elif (now := new.elements[element.key]).status != element.status or now.amount != element.amount:
                touched = {"status": now.status, "amount": now.amount, "round": 0}
                rows[f"change_{element.table}"].append(_address(element, old) | touched)
        for element in _added(new):
            row = _entity_row(element, new) if element.table == "entities" else _phrase_row(element, new, lexicon)
            rows[f"add_{element.table}"].append(row)
        rows["remove_complete"] += [{"image": old.id, "name": name} for name in old.complete - new.complete]
        rows["add_complete"] += [{"image": new.id, "name": name} for name in new.complete - old.complete]
        used_before |= _concepts(old)
        used |= _concepts(new)
    nouns = sorted({row["name"] for row in rows["add_entities"]})
    hypernyms = [{"subject": noun, "object": kind} for noun in nouns for kind in lexicon.hypernyms(noun)]
    unused = used_before - used
    steps = [
        *((f"remove_{table}", rows[f"remove_{table}"]) for table in ("complete", *reversed(_TABLES))),
        *((f"change_{table}", rows[f"change_{table}"]) for table in _TABLES),
        ("add_concepts", _named(used | {row["object"] for row in hypernyms})),
        ("add_hypernyms", hypernyms),
        *((f"add_{table}", rows[f"add_{table}"]) for table in (*_TABLES, "complete")),
        ("remove_unused_concepts", _named(unused)),
        ("remove_unused_concepts", _named({kind for name in unused for kind in lexicon.hypernyms(name)})),
    ]
    return [(f"discovery/write/{name}", {"rows": each}) for name, each in steps]


def _named(names: set[str]) -> list[dict[str, Any]]:
    return [{"name": name} for name in sorted(names)]


def _labels(phrase: Element, image: ImageGraph, lexicon: Lexicon) -> Labels | None:
    names = [image.elements[end].object for end in phrase.ends]
    if phrase.table == "attributes":
        return label_attribute(lexicon, names[0], phrase.object)
    if phrase.table == "relations":
        return label_relation(lexicon, names[0], phrase.predicate, names[1])
    return label_global(lexicon, phrase.predicate, phrase.object)


def _added(image: ImageGraph) -> list[Element]:
    return [element for element in image.elements.values() if not element.imported]


def _concepts(image: ImageGraph) -> set[str]:
    return {element.object for element in _added(image) if element.table != "relations"} | image.complete


def _address(element: Element, image: ImageGraph) -> dict[str, Any]:
    return {"id": element.id, "subject": image.id if element.table == "globals" else image.elements[element.subject].id}


def _entity_row(entity: Element, image: ImageGraph) -> dict[str, Any]:
    row = {"id": entity.id, "image": image.id, "salt": image.salt, "key": entity.key, "name": entity.object}
    box = dict(zip("xywh", entity.box or NO_BOX, strict=True))
    return row | box | {name: getattr(entity, name) for name in ("plural", *_PROVENANCE)}


def _phrase_row(phrase: Element, image: ImageGraph, lexicon: Lexicon) -> dict[str, Any]:
    labels = _labels(phrase, image, lexicon)
    return {
        **_address(phrase, image),
        "object": image.elements[phrase.object].id if phrase.table == "relations" else phrase.object,
        # A room that a later lexicon has forgotten keeps its phrase, and loses only its labels.
        **(labels._asdict() if labels else dict.fromkeys(Labels._fields)),
        **{name: getattr(phrase, name) for name in ("predicate", "question", "amount", *_PROVENANCE)},
    }
