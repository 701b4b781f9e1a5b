"""Slices, and the recipes against what plain Python finds in the staged tables."""

from collections import Counter
from types import SimpleNamespace

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph, slices
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.queries import recipes
from sceneprobe.graphdb.slices import Slice, select
from sceneprobe.scenes.tables import SLOTS, phrase_key
from tests.graphdb.sample import staged_rows, write_scenes
from tests.graphdb.test_engines import staged


def plain_graph(folders, workspace):
    images, entities, phrases, hypernyms = [], [], [], set()
    for folder in folders:
        load = staged(folder, workspace)
        own = {row["id"]: SimpleNamespace(**row, names=[]) for row in staged_rows(load, "images")}
        things = {
            row["id"]: SimpleNamespace(**row, image=own[row["id"] // SLOTS * SLOTS])
            for row in staged_rows(load, "entities")
        }
        for thing in things.values():
            thing.image.names.append(thing.name)
        for table in ("relations", "attributes", "globals"):
            for row in staged_rows(load, table):
                subject = (own if table == "globals" else things)[row["subject"]].key
                target = things[row["object"]].key if table == "relations" else row["object"]
                key = phrase_key(subject, row["predicate"], target)
                phrases.append(SimpleNamespace(**row | {"subject": subject, "object": target}, table=table, key=key))
        images += own.values()
        entities += things.values()
        hypernyms |= {tuple(row.values()) for row in staged_rows(load, "hypernyms")}
    return images, entities, phrases, hypernyms


def only(kind, rows):
    return Slice(**{"images": set(), "entities": set(), "phrases": set()} | {kind: {row.key for row in rows}})


@pytest.mark.slow
def test_each_recipe_selects_what_its_title_says(graph_workspace, tmp_path, town, monkeypatch):
    monkeypatch.setattr(slices, "IMAGES_AT_ONCE", 7)
    folders = [
        town,
        write_scenes(tmp_path / "visual-genome", images=40),
        write_scenes(tmp_path / "wild", images=4, seed=3, nouns=["sky", "giraffe", "tree", "zebra", "grass"]),
    ]
    import_scenes(folders)
    images, entities, phrases, hypernyms = plain_graph(folders, graph_workspace)
    outdoors = {p.subject for p in phrases if p.category == "scene" and p.object == "outdoor"}
    people = {"person"} | {noun for noun, kind in hypernyms if kind == "person"}
    worn = {p.object for p in phrases if p.predicate == "wearing"}
    uses = Counter(e.name for e in entities)
    expected = [
        only("images", (i for i in images if i.dataset == "visual-genome")),
        only("images", (i for i in images if {"man", "horse"} <= set(i.names))),
        only("entities", (e for e in entities if (e.name, "animal") in hypernyms)),
        only("images", (i for i in images if i.key in outdoors and not people & set(i.names))),
        only("images", (i for i in images if len(i.names) >= 20)),
        only("entities", (e for e in entities if e.w and e.w * e.h < 0.02 * e.image.width * e.image.height)),
        only(
            "phrases", (p for p in phrases if (p.table, p.category, p.combination) == ("relations", "activity", "H-O"))
        ),
        only("phrases", (p for p in phrases if p.category == "color" and p.subject in worn)),
        only("phrases", (p for p in phrases if p.category == "counting" and p.amount >= 3)),
        only("entities", (e for e in entities if uses[e.name] <= 10)),
    ]
    with open_graph() as graph:
        for recipe, wanted in zip(recipes(), expected, strict=True):
            assert select(graph, recipe.cypher) == wanted, recipe.title


def test_keys_ids_lists_and_paths_select_as_nodes_do(graph_workspace, farm, town):
    import_scenes([town, farm])
    pattern = "MATCH p = (i:Image)-[:DEPICTS]->(e:Entity {name: 'horse'}) RETURN"
    with open_graph() as graph:
        both = select(graph, f"{pattern} i, e")
        assert both.images and both.entities and not both.phrases
        for returned in ("p", "collect(e) AS horses, i", "i.key, e.key, e.name, e.w", "{image: i, things: [e]} AS row"):
            assert select(graph, f"{pattern} {returned}") == both
        for returned in ("i.id", "i.key AS image, count(*) AS horses", "i, e.key"):
            assert select(graph, f"{pattern} {returned}") == Slice(both.images, set(), set())


def test_a_slice_that_selects_nothing_usable_says_why(workspace, farm, monkeypatch):
    import_scenes(farm)
    monkeypatch.setattr(slices, "ROWS", 200)
    with open_graph() as graph:
        for text, reason in {
            "MATCH (e:Entity {name: 'unicorn'}) RETURN e": "matches nothing",
            "MATCH (e:Entity) RETURN e.name, count(*) AS uses": r"returns only e\.name, uses\. Return images",
            "MATCH (c:Concept) RETURN c": "returns only c",
            "MATCH (e:Entity) RETURN e.id": "ids of entities or of phrases",
            "MATCH (e:Entity) DELETE e": "may only read",
            "MATCH ()-[r]->() RETURN r": "limit of 200 rows",
        }.items():
            with pytest.raises(SceneprobeError, match=reason):
                select(graph, text)
