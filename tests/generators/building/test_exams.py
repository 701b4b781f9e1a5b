import random
from collections import Counter, defaultdict

import pyarrow as pa
import pytest

from sceneprobe.analysis.exports import export
from sceneprobe.discovery.review import reject_row
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record, rejected_groups
from sceneprobe.exams.runs.run import SCHEMA as SCORES
from sceneprobe.exams.runs.run import write_run
from sceneprobe.generators import build, candidates, count_statements
from sceneprobe.generators.pairing import candidates as candidate_images
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from tests.generators.made_up import LEFT, MIDDLE, RIGHT, load, rows_of, scene, sixteen_categories

KINDS = [
    {},
    {"kind": "clean"},
    {"hops": "1-4", "context": "shared"},
    {"hops": "1-5"},
    {"hops": "3", "context": "scattered"},
    {"negatives": "resampled"},
]


@pytest.fixture(scope="module")
def rendered_files(tmp_path_factory):
    # The folder names the data set, and so decides the draws. The factory's own names depend on earlier tests.
    folder = tmp_path_factory.mktemp("files") / "rendered"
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
@pytest.mark.slow
def test_every_text_is_true_as_often_as_false(rendered, options):
    rows = rows_of(build("exam", size=2000, workspace=rendered, **options))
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
            file = tmp_path / f"{workspace.folder.name}.jsonl"
            export("exam", file, workspace=workspace)
            exports.append(file.read_bytes())
        assert exports[0] == exports[1], options
        assert exports[0].count(b"\n") > 1400


@pytest.mark.neo4j
def test_both_engines_agree_on_real_dense_graphs(neo4j_workspace, shared_data, tmp_path):
    """Ladybug has given wrong rows for some patterns only once a table held thousands of edges."""
    hashes = []
    for workspace in (Workspace(tmp_path / "embedded", "embedded"), neo4j_workspace):
        import_scenes([shared_data / "visual-genome-dense"], workspace=workspace)
        exams = ({"size": 2000}, {"size": 200, "hops": 4, "categories": ["material"]})
        hashes.append([build("e", workspace=workspace, **each).manifest["rows_hash"] for each in exams])
    assert hashes[0] == hashes[1]


@pytest.mark.slow
def test_an_exam_depends_on_the_seed_and_not_on_pythons_hashing(cli, rendered, tmp_path):
    def exported(seed, hashing):
        cli(
            "build",
            "e",
            "--hops",
            "1-3",
            "--size",
            300,
            "--seed",
            seed,
            "--workspace",
            rendered.folder,
            PYTHONHASHSEED=hashing,
        )
        export("e", tmp_path / "e.jsonl", workspace=rendered)
        return (tmp_path / "e.jsonl").read_bytes()

    assert exported(1, "1") == exported(1, "2") != exported(2, "1")


@pytest.mark.slow
def test_a_small_exam_is_balanced_over_categories_and_dense(rendered):
    rows = rows_of(build("small", size=562, workspace=rendered))
    counts = Counter(row["category"] for row in rows)
    assert counts == dict.fromkeys(("presence", "counting", "compare", "color", "shape", "attribute", "spatial"), 80)
    assert len(rows) / len({row["image"] for row in rows}) > 6


@pytest.mark.slow
def test_the_clean_exam_shows_the_same_quartets_in_tighter_views(rendered):
    plain, clean = (rows_of(build("e", size=10**6, workspace=rendered, **options)) for options in KINDS[:2])
    widest = {(row["pair"], row["text"]): row for row in plain}

    def area(row):
        return ((crop := (row["view"] or {}).get("crop")) and crop[2] * crop[3]) or 640 * 480

    assert all(area(row) <= 0.7 * area(widest[row["pair"], row["text"]]) for row in clean)
    assert all(row["label"] == widest[row["pair"], row["text"]]["label"] for row in clean)
    assert {row["category"] for row in clean} == {row["category"] for row in plain}


@pytest.mark.slow
def test_a_long_statement_is_a_connected_subgraph_in_one_view(rendered):
    rows = rows_of(build("own", hops="1-8", size=3000, workspace=rendered))
    assert {row["hops"] for row in rows} == set(range(1, 9))
    assert all(len(row["phrases"]) == row["hops"] for row in rows)
    views = defaultdict(set)
    for row in rows:
        views[row["quartet"], row["pair"][-1]].add((row["image"], str(row["view"])))
        things = [
            {subject} if predicate == "is" else {subject, target} for subject, predicate, target in row["phrases"]
        ]
        spoken = things[0]
        for _ in things:
            spoken = spoken.union(*(each for each in things if each & spoken))
        assert spoken == set().union(*things), row["text"]
        assert all(row["text"].count(f" {noun}") == 1 for noun in spoken), row["text"]
    assert {len(each) for each in views.values()} == {1}
    deep = [row for row in rows if row["hops"] in (4, 5)]
    assert min(Counter(row["place"] for row in deep)[place] for place in ("start", "middle", "end")) >= len(deep) / 5
    assert {row["role"] for row in deep} == {"main edge", "adjective", "modifier"}
    assert sum(row["phrases"][0][1].startswith("to the") for row in rows) <= 0.3 * len(rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_the_focus_falls_in_each_third_of_the_sentence_whatever_the_seed(rendered, seed):
    rows = rows_of(build("own", hops="4-5", size=1600, seed=seed, workspace=rendered))
    places = Counter(row["place"] for row in rows)
    assert min(places[place] for place in ("start", "middle", "end")) >= len(rows) / 4


def test_a_color_is_never_the_only_one_in_a_long_statement(rendered):
    colors = {"red", "orange", "yellow", "green", "blue", "purple", "white", "black"}
    rows = rows_of(build("own", hops="3-4", size=400, categories=["color"], workspace=rendered))
    assert all(sum(target in colors for _, _, target in row["phrases"]) >= 2 for row in rows)


@pytest.mark.slow
def test_a_crop_holds_its_subjects_and_serves_both_statements(rendered):
    views = defaultdict(set)
    for row in rows_of(build("clean", kind="clean", size=2000, workspace=rendered)):
        left, top, width, height = row["view"]["crop"]
        inside = [
            left <= x and top <= y and x + w <= left + width and y + h <= top + height for x, y, w, h in row["boxes"]
        ]
        assert any(inside) if row["category"] == "presence" else all(inside)
        views[row["pair"]].add(str(row["view"]))
    assert {len(each) for each in views.values()} == {1}


@pytest.mark.slow
def test_twins_are_found_across_the_whole_graph(workspace, monkeypatch):
    monkeypatch.setattr(candidate_images, "FIRST_IMAGES", 5)
    monkeypatch.setattr(candidate_images, "PAGE_IMAGES", 4)
    scenes = [scene(f"dull {n}", ("couch", MIDDLE, "red")) for n in range(200)]
    load(
        workspace,
        scenes
        + [scene(mood, ("man", MIDDLE, mood)) for mood in ("happy", "sad")]
        + [scene("rare", ("couch", MIDDLE, "blue"))],
    )
    for seed in range(3):
        assert build("e", seed=seed, workspace=workspace).manifest["categories"] == {"color": 4, "sentiment": 4}


@pytest.mark.slow
def test_a_smaller_exam_is_the_start_of_a_larger_one(rendered, monkeypatch):
    monkeypatch.setattr(candidate_images, "FIRST_IMAGES", 40)
    monkeypatch.setattr(candidate_images, "PAGE_IMAGES", 20)
    small, large = (rows_of(build("e", size=size, workspace=rendered)) for size in (200, 2000))
    assert (len(large), large[:200]) == (2000, small)
    assert_balanced(large)


@pytest.mark.slow
def test_twins_match_in_kind_of_view_and_in_shape(rendered):
    quartets = defaultdict(list)
    for row in rows_of(build("e", size=3000, workspace=rendered)):
        quartets[row["quartet"]].append((row["view_kind"], (row["view"] or {}).get("crop") or (0, 0, 640, 480)))
    assert {views[0][0] for views in quartets.values()} == {"whole", "close-up"}
    for views in quartets.values():
        assert len({kind for kind, _ in views}) == 1
        shapes = [width / height for _, (_, _, width, height) in views]
        assert max(shapes) < 1.05 * min(shapes)


def test_a_twin_whose_value_is_on_another_thing_is_preferred(workspace):
    def room(name, color, *others):
        return scene(
            name, ("couch", (20, 100, 400, 300), color), *(("vase", (450, 100, 100, 100), each) for each in others)
        )

    load(workspace, [room("red", "red", "green"), room("blue", "blue"), room("green", "green", "red")])
    for seed in range(5):
        rows = [row for row in rows_of(build("e", seed=seed, workspace=workspace)) if row["concept"] == "couch"]
        assert {(row["image"], row["distractor"]) for row in rows} == {("made-up/red", True), ("made-up/green", True)}


def test_the_frame_fills_at_most_a_quarter_of_a_category(rendered):
    rows = rows_of(build("e", size=10**6, categories=["spatial"], workspace=rendered))
    framed = ["half" in row["text"] for row in rows]
    assert 0 < sum(framed) <= len(framed) / 4


@pytest.mark.parametrize("size", [400, None])
@pytest.mark.slow
def test_a_rejected_row_changes_few_quartets(rendered_files, workspace, size):
    import_scenes([rendered_files], workspace=workspace)
    options = {"size": size, "categories": ["color", "counting", "spatial"], "workspace": workspace}
    rows = rows_of(build("e", **options))
    for wrong in random.Random(0).sample(rows[:300], 4):
        before = {row["quartet"] for row in rows}
        reject_row("e", wrong["id"], workspace=workspace)
        rows = rows_of(build("e", **options))
        after = {row["quartet"] for row in rows}
        assert wrong["quartet"] in before - after
        assert len(before ^ after) <= 5


@pytest.mark.slow
def test_an_unchecked_contrast_waits_until_a_person_confirms_both_phrases(workspace):
    sledding = [scene(verb, ("man", LEFT), ("cart", MIDDLE), links=[(0, verb, 1)]) for verb in ("pushing", "pulling")]
    load(workspace, sledding)
    for row in (row for row in candidates(workspace=workspace).to_pylist() if row["label"]):
        assert "activity" not in count_statements(workspace=workspace)
        record(workspace, [Decision("confirm", row["phrase_keys"][0])])
    assert count_statements(workspace=workspace)["activity"] == 4
    assert len(candidates(workspace=workspace)) == 0


@pytest.mark.slow
def test_an_exam_with_runs_is_replaced_only_by_the_same_or_on_demand(rendered):
    exam = build("scored", size=40, workspace=rendered)
    scores = pa.table({"id": exam.table(["id"])["id"], "margin": [1.0] * 40, "outcome": ["scored"] * 40}, SCORES)
    write_run("model", exam, scores, {"model": "model"})
    before = exam.path.read_bytes()
    build("scored", size=40, workspace=rendered)
    with pytest.raises(SceneprobeError, match=r"has runs \(model\).*--replace"):
        build("scored", size=40, seed=1, workspace=rendered)
    assert exam.path.read_bytes() == before
    assert (
        build("scored", size=40, seed=1, replace=True, workspace=rendered).manifest["rows_hash"]
        != exam.manifest["rows_hash"]
    )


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
        ({"context": "shared"}, "no context"),
        ({"context": "mine"}, "own, shared, scattered"),
        ({"kind": "chains", "hops": 4}, "1 to 3 hops"),
    ],
)
def test_bad_options_are_named(workspace, options, message):
    with pytest.raises(SceneprobeError, match=message):
        build("e", workspace=workspace, **options)
    assert not workspace.folder.exists()


@pytest.mark.slow
def test_the_public_data_fills_all_sixteen_categories(shared_data, workspace):
    names = ("visual-genome", "gqa", "vqa/text-only", "coco")
    import_scenes([shared_data / name for name in names], workspace=workspace)
    exam = build("real", size=16 * 40, workspace=workspace)
    rows = rows_of(exam)
    assert exam.manifest["categories"].keys() == set(CATEGORIES)
    assert_balanced(rows)
    assert all(row["nouns_present"] for row in rows if row["category"] != "presence" and not row["fallback"])


@pytest.mark.slow
def test_dense_graphs_are_examined_on_their_annotated_phrases(shared_data, workspace):
    import_scenes([shared_data / "visual-genome-dense"], workspace=workspace)
    rows = rows_of(build("dense", workspace=workspace))
    deciding = {row["phrase_keys"][0] for row in rows if row["label"] and row["origin"] == "annotated"}
    assert len(deciding) >= 1400
    lexicon = Lexicon()
    assert sum(lexicon.value(key.rpartition("|")[2]).category != "color" for key in deciding) >= 250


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
