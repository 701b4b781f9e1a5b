"""What both engines must do alike."""

from collections import Counter
from dataclasses import asdict

import polars as pl
import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import dump, open_graph
from sceneprobe.graphdb.datasets import FORMAT_VERSION
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.importing import Staging, import_scenes
from sceneprobe.graphdb.neo4j import loader
from sceneprobe.graphdb.statistics import stats
from sceneprobe.scenes.sources import open_sources
from sceneprobe.scenes.tables import SLOTS, phrase_key
from tests.graphdb.sample import content, frozen, staged_rows

pytestmark = pytest.mark.usefixtures("inline_queries")


def staged(folder, workspace, exhaustive=False):
    (source,) = open_sources(folder)
    source.exhaustive = exhaustive
    return Staging(source, workspace, folder.parent / f"staged-{folder.name}").load


def expected_content(loads):
    found = Counter()
    for load in loads:
        name, images, entities = load.dataset.name, staged_rows(load, "images"), staged_rows(load, "entities")
        image_keys, keys = ({row["id"]: row["key"] for row in rows} for rows in (images, entities))
        found[("Dataset", frozen(asdict(load.dataset)))] += 1
        for row in images:
            found.update([("Image", frozen(row)), (("Dataset", "CONTAINS"), (name, row["key"], "{}"))])
        for row in entities:
            found[("Entity", frozen(row))] += 1
            found[("Image", "DEPICTS"), (image_keys[row["id"] // SLOTS * SLOTS], row["key"], "{}")] += 1
            found[("Entity", "INSTANCE_OF"), (row["key"], row["name"], "{}")] += 1
        for row in staged_rows(load, "relations"):
            found[("Entity", "RELATION"), (keys[row["subject"]], keys[row["object"]], frozen(row))] += 1
        for row in staged_rows(load, "attributes"):
            found[("Entity", "ATTRIBUTE"), (keys[row["subject"]], row["object"], frozen(row))] += 1
        for row in staged_rows(load, "globals"):
            found[("Image", "SCENE"), (image_keys[row["subject"]], row["object"], frozen(row))] += 1
        for row in staged_rows(load, "complete"):
            found[("Dataset", "COMPLETE_FOR"), (name, row["object"], "{}")] += 1
        found |= Counter(("Concept", frozen(row)) for row in staged_rows(load, "concepts"))
    edges = {load.dataset.name: {tuple(row.values()) for row in staged_rows(load, "hypernyms")} for load in loads}
    for edge in set().union(*edges.values()):
        owners = sorted(name for name in edges if edge in edges[name])
        found[("Concept", "IS_A"), (*edge, frozen({"datasets": owners}))] += 1
    return found


@pytest.mark.parametrize("larger_first", [True, False])
def test_the_graph_holds_exactly_the_staged_tables(graph_workspace, farm, town, larger_first, monkeypatch):
    monkeypatch.setattr(loader, "ROWS_PER_TRANSACTION", 300)
    monkeypatch.setattr(loader, "BATCHES_PER_READ", 2)
    monkeypatch.setattr(dump, "ROWS_AT_ONCE", 100)
    for folder in (farm, town) if larger_first else (town, farm):
        import_scenes(folder, exhaustive=folder == town)
    stored = Counter({(label, row): n for label, rows in content(graph_workspace).items() for row, n in rows.items()})
    expected = expected_content([staged(farm, graph_workspace), staged(town, graph_workspace, exhaustive=True)])
    assert len({label for label, _ in expected}) == 12
    assert stored == expected


def test_columns_have_the_same_types_with_rows_and_without(graph_workspace, farm):
    import_scenes(farm)
    text = """MATCH (e:Entity) WHERE e.salt < $high
              RETURN e.name AS name, sum(e.w) AS total, count(*) AS amount, max(e.confidence) AS confidence,
                     collect(e.plural) AS plurals, $high AS high"""
    types = [pl.String, pl.Int64, pl.Int64, pl.Float64, pl.List(pl.Boolean), pl.Int64]
    with open_graph() as graph:
        empty, full = graph.read(text, high=0), graph.read(text, high=1 << 31)
    assert (len(empty), empty.dtypes, full.dtypes) == (0, types, types)
    assert full["amount"].sum() == stats()["entities"]


def test_parameters_keep_their_values(graph_workspace, farm):
    import_scenes(farm)
    rows = [{"id": 1, "x": None, "names": ["a"], "share": 1}, {"id": 1 << 41, "x": None, "names": [], "share": 0.5}]
    with open_graph() as graph:
        for a, b in ((100, 100), (-3, 1 << 40)):
            assert graph.read("RETURN $a * $b AS product, 1-$a AS rest", a=a, b=b).rows() == [(a * b, 1 - a)]
        assert graph.read("RETURN $a IS NULL AS missing, $b AS text", a=None, b="'$a\\").rows() == [(True, "'$a\\")]
        assert graph.read("MATCH (e:Entity) WHERE e.name IN $names RETURN e.id AS id", names=[]).is_empty()
        text = "UNWIND $rows AS r RETURN r.id AS id, r.x AS x, r.names AS names, 1.0 * r.share AS share"
        unwound = graph.read(text, rows=rows)
    assert unwound.to_dicts() == rows
    assert unwound.dtypes == [pl.Int64, pl.Int64, pl.List(pl.String), pl.Float64]


def test_a_field_that_is_none_in_every_row_can_be_written(graph_workspace, town):
    import_scenes(town)
    text = """UNWIND $rows AS row WITH row, row.name AS name MATCH (a:Concept {name: name})<-[:INSTANCE_OF]-(e:Entity)
              CREATE (e)-[:ATTRIBUTE {predicate: 'new', source: row.source, confidence: row.confidence}]->(a)"""
    with open_graph(write=True) as graph:
        graph.edit([(text, {"rows": [{"name": "bus", "source": None, "confidence": None}]})])
        added = graph.read("MATCH ()-[r:ATTRIBUTE {predicate: 'new'}]->() RETURN DISTINCT r.source, r.confidence")
    assert added.rows() == [(None, None)]


def test_an_edit_is_all_or_nothing(graph_workspace, farm):
    import_scenes(farm)
    add = "UNWIND $rows AS row CREATE (:Decision {uuid: row.id, time: '', body: '', applied: ''})"
    with open_graph(write=True) as graph:
        graph.edit([(add, {"rows": [{"id": "a"}]}), (add, {"rows": []})])
    with pytest.raises((RuntimeError, SceneprobeError), match=r"duplicated|already exists"):  # noqa: SIM117
        with open_graph(write=True) as graph:
            graph.edit([(add, {"rows": [{"id": "b"}]}), (add, {"rows": [{"id": "a"}]})])
    with open_graph() as graph:
        assert graph.read("graph/decisions")["id"].to_list() == ["a"]
        with pytest.raises(ValueError, match="opened for reading"):
            graph.edit([(add, {"rows": [{"id": "c"}]})])


def test_the_fingerprint_follows_content_and_decisions_but_not_engine_or_order(graph_workspace, farm, town, tmp_path):
    other = type(graph_workspace)(tmp_path / "other", "embedded")
    import_scenes([town, farm], workspace=other)
    with open_graph(other) as graph:
        both = graph.fingerprint()
    seen = []
    for folder in (farm, town):
        import_scenes(folder)
        with open_graph() as graph:
            seen.append(graph.fingerprint())
    with open_graph(write=True) as graph:
        graph.edit([("CREATE (:Decision {uuid: 'a', time: '', body: '{}', applied: ''})", {})])
        seen.append(graph.fingerprint())
    assert [each == both for each in seen] == [False, True, False]


def test_the_lexicon_comes_from_the_graph_and_not_from_the_reader(graph_workspace, farm):
    lists = graph_workspace.folder / "lexicon"
    lists.mkdir(parents=True)
    (lists / "exclusive-values.txt").write_text("finish: anodised, galvanised\n")
    import_scenes(farm)
    (lists / "exclusive-values.txt").unlink()
    with open_graph() as graph:
        assert graph.lexicon().excludes("anodised", "galvanised")


def test_reading_an_empty_graph_says_to_import_and_creates_nothing(graph_workspace):
    with pytest.raises(SceneprobeError, match=r"is empty\. Fill it with: sceneprobe import"):
        stats()
    assert not graph_workspace.folder.exists()


@pytest.mark.parametrize("write", [False, True])
def test_a_newer_format_is_refused(graph_workspace, town, write):
    import_scenes(town)
    with pytest.raises(SceneprobeError, match=f"format version {FORMAT_VERSION + 1}.*Upgrade"):
        with open_graph(write=True) as graph:
            if graph_workspace.graph == "embedded":
                newer = "CREATE (:Sceneprobe {version: $version})"
            else:
                newer = "MATCH (s:Sceneprobe) SET s.version = $version"
            graph.edit([(newer, {"version": FORMAT_VERSION + 1})])
        with open_graph(write=write):
            pass


def test_stats_equal_a_recount_after_edits(graph_workspace, farm, town):
    import_scenes([farm, town])
    added = """MATCH (e:Entity {name: 'horse'}), (c:Concept {name: 'red'})
               CREATE (e)-[:ATTRIBUTE {id: e.id + $slot, predicate: 'is', category: 'color', form: 'prepositive',
                           level: 'local', combination: 'O-A', origin: $origin, status: $status, round: 1}]->(c)"""
    steps = [
        (added, {"slot": 40_000, "origin": "proposed", "status": "pending"}),
        (added, {"slot": 41_000, "origin": "derived", "status": "accepted"}),
        ("MATCH ()-[r:RELATION {predicate: 'riding'}]->() SET r.status = 'rejected', r.round = 0", {}),
        ("MATCH ()-[r:SCENE {category: 'counting'}]->() SET r.round = 0", {}),
        ("MATCH (e:Entity {name: 'hat'}) SET e.status = 'rejected', e.round = 0", {}),
    ]
    labels = {"categories": "category", "forms": "form", "levels": "level", "combinations": "combination"}
    with open_graph(write=True) as graph:
        graph.edit(steps)
        returned = ", ".join(f"r.{label} AS {label}" for label in (*labels.values(), "origin", "status"))
        phrases = graph.read(f"MATCH ()-[r:RELATION|ATTRIBUTE|SCENE]->() RETURN {returned}")
        entities = graph.read("MATCH (e:Entity {status: 'accepted'}) RETURN count(*) AS amount").item()
    counts, accepted = stats(), phrases.filter(status="accepted")
    assert (counts["images"], counts["entities"], counts["phrases"]) == (17, entities, len(accepted))
    assert len(counts["categories"]) == 16
    for name, label in (labels | {"origins": "origin"}).items():
        assert +Counter(counts[name]) == Counter(accepted[label])
    assert counts["statuses"] == Counter(phrases["status"]) - Counter(accepted["status"])
    assert set(counts["statuses"]) == {"pending", "rejected"}


def test_one_images_graph_is_what_was_staged_for_it(graph_workspace, farm, town):
    import_scenes([town, farm])
    load = staged(farm, graph_workspace)
    with open_graph() as graph:
        for image in staged_rows(load, "images"):
            ids = range(image["id"], image["id"] + SLOTS)
            keys = {row["id"]: row["key"] for row in staged_rows(load, "entities") if row["id"] in ids}
            phrases = [
                phrase_key(
                    image["key"] if table == "globals" else keys[row["subject"]],
                    row["predicate"],
                    keys.get(row["object"], row["object"]),
                )
                for table in ("relations", "attributes", "globals")
                for row in staged_rows(load, table)
                if row["id"] in ids
            ]
            found = read_images(graph, [image["key"], "farm/none"])
            assert list(found) == [image["key"]]
            assert sorted(found[image["key"]].entities) == sorted(keys.values())
            assert sorted(found[image["key"]].phrases) == sorted(phrases)
