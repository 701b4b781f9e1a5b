import json
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from sceneprobe import SceneprobeError, Workspace, audit, build, build_from, export, import_scenes
from sceneprobe.analysis.audit.sheets import drawn_rows
from sceneprobe.analysis.display.pictures import picture
from sceneprobe.exams.checks import random_order
from sceneprobe.exams.edits import BOX_INKS, CANVAS_GRAY, PAINTS
from sceneprobe.exams.ladders import LADDERS
from sceneprobe.graphdb import open_graph
from sceneprobe.scenes.tables import SALTS, salt_of
from testbed.collage_checker import patches, verdict
from tests.generators.made_up import load as load_scenes
from tests.generators.made_up import rows_of, scene
from tests.generators.pairing.test_made import load, thing
from tests.running import run

HOLDING = [{"name": "holding", "object": "1"}]
HOLDER, RACKET = thing("man", (30, 60, 130, 300), "silver", relations=HOLDING), (130, 150, 60, 60)
# For each level of `which`, where the rival stands.
RIVALS = {1: (360, 60, 130, 300), 2: (195, 60, 130, 300), 3: (175, 60, 130, 300), 4: (125, 60, 130, 300)}
CAR = thing("car", (200, 140, 120, 100))


def with_rival(box, **fields):
    return [HOLDER, thing("racket", RACKET, "black"), thing("woman", box, "silver", **fields)]


def at(rows, ladder):
    levels = defaultdict(list)
    for row in rows:
        if row["ladder"] == ladder:
            levels[row["level"]].append(row)
    return levels


def bounds_of(image, color):
    """The left, top, right and bottom of the pixels that are near a color."""
    rows, columns = np.nonzero(np.abs(np.asarray(image).astype(int) - color).max(2) < 45)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladders")
    workspace = Workspace(folder / "workspace", "embedded")
    crowds = [with_rival(box) for box in RIVALS.values()]
    load(workspace, folder / "own", [CAR], *crowds, [*with_rival(RIVALS[2]), thing("dog", (340, 150, 150, 150))])
    return build("hard", kind="hard", workspace=workspace)


def test_size_shows_one_quartet_with_its_subject_at_each_size_on_one_canvas(exam):
    levels = at(rows_of(exam), "size")
    assert tuple(levels) == LADDERS["size"].levels
    assert len({tuple((row["quartet"], row["text"], row["label"]) for row in rows) for rows in levels.values()}) == 1
    for level, rows in levels.items():
        row = next(row for row in rows if row["label"] and row["category"] == "color")
        shown = picture(row)
        assert (shown.size, shown.getpixel((0, 0))) == ((512, 512), (CANVAS_GRAY,) * 3)
        if level >= 8:
            left, top, right, bottom = bounds_of(shown, PAINTS[row["phrases"][0][2]])
            assert np.sqrt((right - left) * (bottom - top)) == pytest.approx(level, abs=2)


def test_a_checker_of_pixels_agrees_with_every_count_and_finds_both_views_as_full(exam):
    levels = at(rows_of(exam), "count")
    assert tuple(levels) == LADDERS["count"].levels
    for level, rows in levels.items():
        quartet = rows[:4]
        first, second = (patches(picture(row)) for row in quartet[::2])
        assert [verdict(row["text"], each) for row, each in zip(quartet, [first] * 2 + [second] * 2, strict=True)] == [
            row["label"] for row in quartet
        ]
        assert len(first) == len(second) > level
        assert sum(area for area, _ in first) == pytest.approx(sum(area for area, _ in second), rel=0.01)
        numbers = [int(row["phrases"][0][2]) for row in quartet[:2]]
        assert numbers[0] == level
        assert abs(numbers[0] - numbers[1]) == max(1, round(level / 10))


def test_which_moves_the_red_box_to_a_rival_whose_distance_is_the_level(exam):
    levels = at(rows_of(exam), "which")
    for level, box in RIVALS.items():
        true, false = levels[level][:2]
        assert (true["label"], false["label"], true["text"]) == (True, False, false["text"])
        assert "person in the red box is holding the racket in the blue box" in true["text"]
        for row, (x, y, w, h) in ((true, (30, 60, 130, 300)), (false, box)):
            assert bounds_of(picture(row), BOX_INKS["red"]) == (x - 4, y - 4, x + w + 4, y + h + 4)
            assert bounds_of(picture(row), BOX_INKS["blue"]) == (126, 146, 194, 214)
    assert [(row["label"], "blue" in row["text"]) for row in levels[0]] == [(True, False), (False, False)]


def test_no_blind_rule_is_off_chance_at_any_level(exam):
    figures = audit("hard", workspace=exam.workspace).blind.query(
        "by == 'level' and rule in ('text', 'length', 'shape')"
    )
    assert figures["slice"].nunique() == 25
    assert (figures["accuracy"] == 0.5).all()


def test_people_check_labels_at_the_easiest_levels(exam):
    for rows in (drawn_rows(exam, 12, 0).to_dicts(), random_order(exam, 12)):
        assert {(row["ladder"], row["level"]) for row in rows} == {("size", 64), ("count", 2), ("which", 1)}


def test_an_export_holds_the_very_pixels_and_levels(exam, tmp_path):
    small = build("small", kind="hard", size=90, workspace=exam.workspace)
    export("small", tmp_path / "out.parquet", "parquet", workspace=exam.workspace)
    received = build_from("theirs", tmp_path / "out.parquet", workspace=Workspace(tmp_path / "theirs", "embedded"))
    assert {row["ladder"] for row in rows_of(small)} == {"size", "count", "which"}
    for sent, got in list(zip(rows_of(small), rows_of(received), strict=True))[::9]:
        assert (sent["ladder"], sent["level"]) == (got["ladder"], got["level"])
        assert picture(sent).tobytes() == picture(got).tobytes()


@pytest.mark.parametrize(
    "things",
    [
        with_rival(RIVALS[3], relations=HOLDING),  # the rival holds it too
        with_rival((35, 65, 125, 290)),  # the same person, boxed twice
        [HOLDER, thing("hand", RACKET), thing("woman", RIVALS[1])],
        [HOLDER, thing("umbrella", (60, 20, 200, 200)), thing("woman", RIVALS[3])],  # large enough to share
    ],
)
def test_which_says_nothing_of_a_rival_that_may_be_right_or_of_a_body_part(workspace, tmp_path, things):
    load(workspace, tmp_path / "own", things)
    with pytest.raises(SceneprobeError, match="The ladder which needs"):
        build("e", kind="hard", ladders="which", workspace=workspace)


def test_count_cuts_out_nothing_that_is_hidden_cut_off_or_in_pieces(workspace, tmp_path):
    halves = [[200, 140, 255, 140, 255, 240, 200, 240, 200, 200], [265, 140, 320, 140, 320, 240, 265, 240, 265, 200]]
    hidden, at_the_edge = [CAR, thing("man", (180, 100, 60, 200))], [thing("car", (0, 140, 120, 100))]
    load(workspace, tmp_path / "own", hidden, at_the_edge, [CAR | {"segmentation": halves}])
    with pytest.raises(SceneprobeError, match="The ladder count needs masks"):
        build("e", kind="hard", ladders="count", workspace=workspace)


def test_animals_are_counted_among_other_animals_without_paint(graph_workspace, tmp_path):
    animals = [thing("horse", (30, 60, 160, 120), "brown"), thing("sheep", (300, 60, 120, 100), "black")]
    load(graph_workspace, tmp_path / "own", animals, [CAR])
    rows = rows_of(build("e", kind="hard", ladders="count", edits=False, workspace=graph_workspace))
    assert len(rows) == 40
    for row in (row for row in rows if row["label"] and row["level"] in (2, 64)):
        shown = picture(row)
        only_horses = np.where((np.abs(np.asarray(shown) - (165, 42, 42)).max(2) < 30)[..., None], shown, 255)
        assert "horses" in row["text"]
        assert len(patches(Image.fromarray(only_horses.astype(np.uint8)))) == int(row["phrases"][0][2])


def test_which_asks_about_a_users_own_classes_in_a_crowded_frame(workspace, tmp_path):
    boxes = {1: (100, 100, 50, 90), 2: (140, 110, 50, 90), 3: (400, 250, 50, 90)}
    Image.new("RGB", (500, 400), "white").save(tmp_path / "0.png")
    coco = {
        "images": [{"id": 0, "file_name": "0.png", "width": 500, "height": 400}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(("white-rook", "black-rook", "white-pawn"), 1)],
        "annotations": [{"id": n, "image_id": 0, "category_id": n, "bbox": box} for n, box in boxes.items()],
    }
    (tmp_path / "pieces.json").write_text(json.dumps(coco))
    import_scenes([tmp_path / "pieces.json"], workspace=workspace)
    output = run("build", "e", "--kind", "hard", "--ladders", "which,count", "--workspace", workspace.folder)
    assert "count: no statements. The ladder count needs masks" in output
    output = run("build", "e", "--kind", "hard", "--categories", "color", "--workspace", workspace.folder)
    assert "count: no statements. The ladder count needs counting among --categories." in output
    levels = at(rows_of(build("e", kind="hard", ladders="which", workspace=workspace)), "which")
    true_of = {boxes[1]: ("rook", "white"), boxes[2]: ("rook", "black"), boxes[3]: ("pawn", "white")}
    assert sorted(levels) == [0, 1, 3]
    assert all("rook in the red box" in row["text"] for row in levels[3])
    for row in (row for rows in levels.values() for row in rows):
        assert (row["phrases"][0][2] in true_of[tuple(row["boxes"][0])]) is row["label"]


def test_the_queries_find_the_images_with_rivals_and_with_several_boxes(graph_workspace):
    box, other = (10, 10, 50, 50), (100, 10, 50, 50)
    kinds = {
        "rival": [("man", box), ("racket", box), ("woman", other)],
        "rival of the object": [("shirt", box), ("dog", box), ("dog", other)],
        "alone": [("man", box), ("racket", box), ("dog", other)],
        "unboxed": [("man", box), ("racket", None), ("woman", None)],
    }
    scenes = [scene(f"{kind} {n}", *kinds[kind], links=[(0, "holding", 1)]) for kind in kinds for n in range(4)]
    load_scenes(graph_workspace, scenes)
    with open_graph(graph_workspace) as graph:
        for low, high in ((0, SALTS // 2), (SALTS // 2, SALTS)):
            names = {salt_of(each.name): each.name for each in scenes if low <= salt_of(each.name) < high}
            people = {"predicates": ["holding"], "people": ["man", "woman"]}
            rivals = graph.read("exams/twins/rivals", low=low, high=high, **people)["salt"]
            crowded = graph.read("exams/twins/crowded", low=low, high=high)["salt"]
            assert sorted(rivals) == sorted(salt for salt, name in names.items() if name.startswith("rival"))
            assert sorted(crowded) == sorted(salt for salt, name in names.items() if "unboxed" not in name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "hard", "ladders": "length"}, "must be among: size, count, which"),
        ({"ladders": "size"}, "Add --kind hard"),
        ({"kind": "hard", "negatives": "resampled"}, "twins for its negatives"),
    ],
)
def test_options_that_make_no_hard_exam_are_refused(workspace, options, message):
    with pytest.raises(SceneprobeError, match=message):
        build("e", workspace=workspace, **options)
