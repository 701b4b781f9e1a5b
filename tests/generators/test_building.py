from collections import Counter, defaultdict

import pytest

from sceneprobe.analysis.exports import export
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record, rejected_groups
from sceneprobe.generators import blocks, build, building
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from tests.generators.made_up import LEFT, MIDDLE, RIGHT, load, rows_of, scene, sixteen_categories

KINDS = [
    {},
    {"kind": "clean"},
    {"hops": "1-8"},
    {"hops": "1-8", "context": "own"},
    {"hops": "3", "context": "scattered"},
    {"negatives": "resampled"},
]


@pytest.fixture(scope="module")
def rendered_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    render(folder, 150, pixels=False)
    return folder


@pytest.fixture(scope="module")
def rendered(rendered_files, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("building"), "embedded")
    import_scenes([rendered_files], workspace=workspace)
    return workspace


def assert_balanced(rows):
    labels = Counter((row["text"], row["label"]) for row in rows)
    assert rows
    assert all(labels[text, True] == labels[text, False] for text, _ in labels)
    assert len({(row["image"], str(row["view"]), row["text"]) for row in rows}) == len(rows)


def test_a_graph_that_supports_them_gives_all_sixteen_categories(graph_workspace):
    load(graph_workspace, sixteen_categories())
    rows = rows_of(build("all", workspace=graph_workspace))
    assert {row["category"] for row in rows} == set(CATEGORIES)
    assert_balanced(rows)
    assert all(bool(row["witness"]) != row["label"] for row in rows)
    assert all(row["nouns_present"] for row in rows if row["category"] != "presence")
    kitchen = [row for row in rows if row["phrases"] == [["room", "is", "kitchen"]]]
    assert {(row["image"][-1], row["label"]) for row in kitchen} == {("0", True), ("1", False)}


@pytest.mark.parametrize("options", KINDS[:3], ids=str)
def test_every_text_is_true_as_often_as_false(rendered, options):
    rows = rows_of(build("exam", size=4000, workspace=rendered, **options))
    assert_balanced(rows)
    assert set(Counter(row["group"] for row in rows).values()) == {4}
    assert set(Counter((row["pair"], row["label"]) for row in rows).values()) == {1}


@pytest.mark.neo4j
def test_both_engines_export_the_same_bytes_whatever_the_order_of_import(neo4j_workspace, rendered_files, tmp_path):
    embedded = Workspace(tmp_path / "embedded", "embedded")
    import_scenes([rendered_files], workspace=embedded)
    load(embedded, sixteen_categories())
    load(neo4j_workspace, reversed(list(sixteen_categories())))
    import_scenes([rendered_files], workspace=neo4j_workspace)
    for options in KINDS:
        exports = []
        for workspace in (embedded, neo4j_workspace):
            build("exam", size=1500, seed=3, workspace=workspace, **options)
            export("exam", tmp_path / "exam.jsonl", workspace=workspace)
            exports.append((tmp_path / "exam.jsonl").read_bytes())
        assert exports[0] == exports[1], options
        assert exports[0].count(b"\n") > 1400


def test_an_exam_depends_on_the_seed_and_not_on_pythons_hashing(cli, rendered, tmp_path):
    def exported(seed, hashing):
        cli("build", "e", "--hops", "1-3", "--seed", seed, "--workspace", rendered.folder, PYTHONHASHSEED=hashing)
        export("e", tmp_path / "e.jsonl", workspace=rendered)
        return (tmp_path / "e.jsonl").read_bytes()

    assert exported(1, "1") == exported(1, "2") != exported(2, "1")


def test_a_small_exam_is_balanced_over_categories_and_dense(rendered):
    rows = rows_of(build("small", size=562, workspace=rendered))
    counts = Counter(row["category"] for row in rows)
    assert counts == dict.fromkeys(("presence", "counting", "compare", "color", "shape", "attribute", "spatial"), 80)
    assert len(rows) / len({row["image"] for row in rows}) > 6


def test_the_three_exams_grow_from_the_same_quartets(rendered):
    plain, complex_, clean = (
        rows_of(build("e", size=10**6, workspace=rendered, **options)) for options in KINDS[:1] + KINDS[2:0:-1]
    )
    assert [row for row in complex_ if row["hops"] == 1] == plain
    assert {row["quartet"] for row in clean} < {row["quartet"] for row in plain}
    assert all(len(row["phrases"]) == row["hops"] for row in complex_)


def test_own_context_is_a_connected_subgraph_that_grows_hop_by_hop(rendered):
    rows = rows_of(build("own", hops="1-8", context="own", size=6000, workspace=rendered))
    assert {row["hops"] for row in rows} == set(range(1, 9))
    shorter = {(row["quartet"], row["image"], row["hops"]): row["phrases"][1:] for row in rows}
    cycles = 0
    for row in (row for row in rows if row["hops"] > 1):
        (subject, _, target), *context = row["phrases"]
        assert context[:-1] == shorter[row["quartet"], row["image"], row["hops"] - 1]
        spoken = {subject.partition(" on the ")[0], target}
        for subject, predicate, target in context:
            assert spoken & {subject, target}, row["text"]
            cycles += predicate != "is" and spoken >= {subject, target}
            spoken |= {subject, target}
    assert cycles


def test_a_crop_holds_its_subjects_and_serves_both_statements(rendered):
    views = defaultdict(set)
    for row in rows_of(build("clean", kind="clean", size=2000, workspace=rendered)):
        left, top, width, height = row["view"]["crop"]
        assert all(
            left <= x and top <= y and x + w <= left + width and y + h <= top + height for x, y, w, h in row["boxes"]
        )
        views[row["pair"]].add(str(row["view"]))
    assert {len(each) for each in views.values()} == {1}


def test_several_blocks_fill_the_size_exactly(rendered, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_IMAGES", 40)
    monkeypatch.setattr(building, "BLOCK_STATEMENTS", 300)
    rows = rows_of(build("blocks", size=1000, workspace=rendered))
    assert len(rows) == 1000
    assert_balanced(rows)


def test_one_class_gives_half_quartets(workspace):
    load(workspace, [scene("bad", ("dent", MIDDLE)), scene("good")], exhaustive=True)
    rows = rows_of(build("dents", workspace=workspace))
    assert [(row["image"], row["label"], row["witness"]) for row in rows] == [
        ("made-up/bad", True, None),
        ("made-up/good", False, "absence"),
    ]
    assert_balanced(rows)


def test_an_unknown_vocabulary_gives_presence_counting_compare_and_spatial(workspace):
    small, large = (400, 200, 70, 70), (20, 200, 200, 200)
    scenes = [
        scene("a", ("flange", small), ("grommet", large), ("spacer", (300, 20, 60, 60))),
        scene("b", ("flange", large), ("grommet", small), ("shim", (300, 20, 60, 60))),
        scene("c", ("flange", LEFT), ("flange", RIGHT)),
    ]
    load(workspace, scenes, exhaustive=True)
    assert set(build("parts", workspace=workspace).manifest["categories"]) == {
        "presence",
        "counting",
        "compare",
        "spatial",
    }


def test_absence_is_a_last_resort_and_is_marked(workspace):
    riding = [scene(noun, ("man", MIDDLE), (noun, MIDDLE), links=[(0, "riding", 1)]) for noun in ("horse", "elephant")]
    load(workspace, riding)
    rows = [row for row in rows_of(build("e", workspace=workspace)) if row["category"] == "activity"]
    assert [row["fallback"] for row in rows] == [True] * 4
    load(workspace, [scene(pose, ("woman", MIDDLE, pose)) for pose in ("sitting", "standing")], "poses")
    assert not any(row["fallback"] for row in rows_of(build("e", workspace=workspace)))


def test_a_photograph_in_two_data_sets_is_not_its_own_twin(workspace):
    load(workspace, [scene("1", ("couch", MIDDLE, "red"))], "first")
    load(workspace, [scene("1", ("couch", MIDDLE, "blue"))], "second")
    with pytest.raises(SceneprobeError, match="supports no statement"):
        build("e", workspace=workspace)
    assert not (workspace.folder / "exams" / "e.parquet").exists()
    load(workspace, [scene("2", ("couch", MIDDLE, "blue"))], "third")
    assert {row["image"] for row in rows_of(build("e", workspace=workspace))} == {"first/1", "third/2"}


def test_a_rejected_label_leaves_old_exams_and_never_comes_back(workspace):
    load(workspace, sixteen_categories())
    exam = build("e", workspace=workspace)
    wrong = next(row for row in rows_of(exam) if row["category"] == "color" and not row["label"])
    record(workspace, [Decision("reject", wrong["claim"])])
    assert rejected_groups(exam) == {wrong["group"]}
    later = rows_of(build("later", workspace=workspace))
    assert wrong["claim"] not in {row["claim"] for row in later}
    assert_balanced(later)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hops": "9"}, "from 1 to 8"),
        ({"hops": "1-"}, "from 1 to 8"),
        ({"kind": "clean", "hops": 3}, "--kind complexity"),
        ({"size": 0}, "4 statements"),
        ({"categories": ["colour"]}, "No category 'colour'"),
        ({"context": "mine"}, "shared, own, scattered"),
    ],
)
def test_bad_options_are_named(workspace, options, message):
    with pytest.raises(SceneprobeError, match=message):
        build("e", workspace=workspace, **options)
    assert not workspace.folder.exists()


def test_the_public_data_gives_a_full_exam(shared_data, workspace):
    import_scenes([shared_data / "visual-genome", shared_data / "gqa"], workspace=workspace)
    exam = build("real", workspace=workspace)
    rows = rows_of(exam)
    assert len(rows) >= 5000
    assert sum(count >= 20 for count in exam.manifest["categories"].values()) >= 10
    assert_balanced(rows)
    assert all(row["nouns_present"] for row in rows if row["category"] != "presence" and not row["fallback"])
    assert_balanced(rows_of(build("complex", kind="complexity", workspace=workspace)))


def test_resampled_negatives_change_one_element_of_any_annotated_phrase(workspace):
    load(
        workspace,
        [scene(noun, (noun, LEFT, color), (noun, RIGHT)) for noun, color in (("tree", "green"), ("wall", "red"))],
    )
    rows = rows_of(build("paper", negatives="resampled", categories=["color"], workspace=workspace))
    assert len(rows) == 4
    for true, false in zip(rows[::2], rows[1::2], strict=True):
        assert (true["label"], false["label"], false["witness"], false["image"]) == (True, False, "none", true["image"])
        assert sum(a != b for a, b in zip(true["phrases"][0], false["phrases"][0], strict=True)) == 1
