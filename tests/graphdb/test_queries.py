import json
from itertools import count

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.interruption import interrupted_by
from sceneprobe.graphdb.queries import query
from tests.graphdb.sample import write_scenes


def test_nodes_relationships_and_paths_come_back_as_plain_values(graph_workspace, tmp_path, cli):
    things = {"a": {"name": "man", "x": 1, "y": 2, "w": 30, "h": 40, "attributes": ["happy"]}}
    (tmp_path / "one.json").write_text(json.dumps({"7": {"width": 50, "height": 60, "objects": things}}))
    import_scenes(tmp_path / "one.json")
    text = (
        "MATCH p = (e:Entity)-[r:ATTRIBUTE]->(c:Concept) RETURN e.name, c, r, p, sum(e.w) AS width, e.source AS nothing"
    )
    (row,) = json.loads(cli("query", text, "--json").stdout)
    assert (row["e.name"], row["c"], row["width"], row["nothing"]) == (
        "man",
        {"_label": "Concept", "name": "happy"},
        30,
        None,
    )
    assert (row["r"]["_label"], row["r"]["category"], "source" in row["r"]) == ("ATTRIBUTE", "sentiment", False)
    assert row["p"]["relationships"] == [row["r"]]
    assert [node["name"] for node in row["p"]["nodes"]] == ["man", "happy"]


def test_a_result_at_the_row_limit_is_whole_and_one_past_it_fails(graph_workspace, town):
    import_scenes(town)
    assert len(query("MATCH (i:Image) RETURN i.key", limit=5)) == 5
    with pytest.raises(SceneprobeError, match="limit of 4 rows"):
        query("MATCH (i:Image) RETURN i.key", limit=4)


def test_an_endless_query_is_stopped(graph_workspace, farm):
    import_scenes(farm)
    things = ", ".join(f"({name}:Entity)" for name in "abcdef")
    with pytest.raises(SceneprobeError, match=r"time limit of 0\.5 s"):
        query(f"MATCH {things} WHERE a.x + b.x + c.x + d.x + e.x + f.x < 0 RETURN count(*)", seconds=0.5)


def test_an_interrupted_query_ends_at_once(graph_workspace, farm):
    """Otherwise the call would wait for the query, which takes hours."""
    import_scenes(farm)
    things, checks = ", ".join(f"({name}:Entity)" for name in "abcdef"), count()

    def press_ctrl_c_soon():
        if next(checks) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), interrupted_by(press_ctrl_c_soon):
        query(f"MATCH {things} WHERE a.x + b.x + c.x + d.x + e.x + f.x < 0 RETURN count(*)", seconds=10**4)


@pytest.mark.slow
def test_a_query_that_would_crash_the_embedded_engine_gives_a_message(workspace, town):
    import_scenes(town)
    for text in ("RETURN size(range(1, 100000000000))", "RETURN " + "(" * 50_000 + "1" + ")" * 50_000):
        with pytest.raises(SceneprobeError, match=r"^The query"):
            query(text, seconds=1)


def test_a_mistake_is_reported_in_one_line(graph_workspace, town):
    import_scenes(town)
    for text in ("MATCH (i:Image RETURN i", "MATCH (i:Image) RETURN j", "RETURN 1 / 0"):
        with pytest.raises(SceneprobeError, match=r"^The query failed: [^\n]+$"):
            query(text)


def test_a_query_may_be_a_file_as_editors_save_it(workspace, town, tmp_path):
    import_scenes(town)
    path = tmp_path / "my query.cypher"
    path.write_bytes(b"\xef\xbb\xbf// images\r\nMATCH (i:Image)\r\nRETURN count(i) AS n;\r\n")
    assert query(str(path))["n"].tolist() == [5]
    with pytest.raises(SceneprobeError, match=r"absent\.cypher is neither a query nor a file"):
        query("absent.cypher")


def test_integers_stay_integers_beside_nulls(workspace, town):
    import_scenes(town)
    column = query("UNWIND [1099511627777, NULL] AS n RETURN n")["n"]
    assert (str(column.dtype), column[0], column.isna().tolist()) == ("Int64", 1099511627777, [False, True])


def test_the_table_shows_text_as_it_is_and_spells_out_control_characters(workspace, tmp_path, cli):
    import_scenes(write_scenes(tmp_path / "set", images=1))
    printed = cli("query", "RETURN '[bold]a' AS markup, 'b\x1b]0;c' AS escape, NULL AS nothing").stdout
    assert printed.splitlines()[2].split() == ["[bold]a", "b\\x1b]0;c", "null"]
