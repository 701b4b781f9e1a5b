"""Exams from a user's own classes. Labels are checked against the annotations as they were written."""

import random
from collections import Counter, defaultdict
from math import sqrt

import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from sceneprobe.analysis.audit import audit
from sceneprobe.analysis.audit.tables import verdict
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes, import_sources
from sceneprobe.graphdb.importing.class_sheet import GAP, TEXT_WIDTH, TILE
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Entity, Scene, Source
from sceneprobe.workspace import Workspace
from tests.generators import made_up
from tests.generators.made_up import LEFT, rows_of, scene
from tests.running import run
from tests.scenes.formats.test_detection import coco
from tests.scenes.samples import write

SIZE = (800, 600)
CELLS = [(20 + 130 * column, 20 + 145 * row) for row in range(4) for column in range(6)]


def frames_of(*lists):
    """Each list of class names becomes a frame with a box for each, side by side."""
    return [[(name, (*CELLS[7 + place], 80, 80)) for place, name in enumerate(names)] for names in lists]


def random_frames(classes, count, seed):
    rng = random.Random(seed)
    return [
        [
            (rng.choice(classes), (*corner, rng.randint(8, 120), rng.randint(30, 120)))
            for corner in rng.sample(CELLS, rng.randint(0, 5))
        ]
        for _ in range(count)
    ]


def load(workspace, frames, class_file=None, exhaustive=True):
    if class_file:
        write(workspace.folder / "classes", {"d.toml": class_file})
    scenes = [
        Scene(
            f"f{number}x", [Entity(str(n), name, box and Box(*box)) for n, (name, box) in enumerate(marks)], [], *SIZE
        )
        for number, marks in enumerate(frames)
    ]
    source = Source("d", "yolo", iter(scenes), exhaustive=exhaustive)
    source.declare_classes(name for marks in frames for name, _ in marks)
    return import_sources([source], workspace=workspace)[0]


def exam(workspace, **options):
    return rows_of(build("e", workspace=workspace, **options))


def asked(rows, name, kind="whole", label=None):
    own = [row for row in rows if (row["class_name"], row["view_kind"]) == (name, kind)]
    return [row for row in own if label in (None, row["label"])]


def marks_in(row, frames):
    left, top, width, height = (row["view"] and row["view"]["crop"]) or (0, 0, *SIZE)
    return [
        (name, (x, y, w, h))
        for name, (x, y, w, h) in frames[int(row["image"][3:-1])]
        if x < left + width and x + w > left and y < top + height and y + h > top
    ]


@pytest.mark.parametrize("seed", [0, 7])
def test_every_row_agrees_with_the_boxes_in_its_view(workspace, seed):
    frames = random_frames(["shark", "penguin", "white-rook", "black-rook", "helmet", "no_helmet", "class_3"], 80, seed)
    load(workspace, frames)
    rows = exam(workspace, seed=seed, categories="presence")
    assert len({(row["class_name"], row["view_kind"]) for row in rows}) == 12
    groups = defaultdict(list)
    for row in rows:
        shown = marks_in(row, frames)
        areas = [w * h for name, (_, _, w, h) in shown if name == row["class_name"]]
        assert row["label"] == bool(areas)
        assert row["class_size"] == (pytest.approx(sqrt(max(areas))) if areas else None)
        assert (row["classes_shown"], row["marks_shown"]) == (sorted({name for name, _ in shown}), len(shown))
        groups[row["pair"]].append(row)
    for true, false in groups.values():
        assert (true["label"], false["label"], true["text"]) == (True, False, false["text"])
        assert (true["view"] and true["view"]["crop"][2:]) == (false["view"] and false["view"]["crop"][2:])


@pytest.mark.neo4j
def test_both_engines_ask_the_same(workspace, neo4j_workspace):
    frames = random_frames(["shark", "white-rook", "black-rook", "helmet", "no_helmet"], 60, 0)
    found = []
    for each in (workspace, neo4j_workspace):
        load(each, frames, 'context = "A test."')
        found.append([exam(each, categories="presence", split=split) for split in (None, "train")])
    assert found[0] == found[1]


@pytest.mark.slow
def test_the_classes_come_first_and_in_turns_and_options_narrow_them(workspace):
    load(workspace, random_frames(["shark", "penguin", "puffin"], 120, 0))
    rows = exam(workspace)
    assert Counter(row["class_name"] for row in rows[:12]) == {"shark": 4, "penguin": 4, "puffin": 4}
    assert exam(workspace, size=12) == rows[:12]
    assert {row["category"] for row in rows if not row["class_name"]} >= {"counting"}
    assert all(row["class_name"] for row in rows if row["category"] == "presence")
    assert not any(row["class_name"] for row in exam(workspace, categories="counting"))
    train, test = ({row["image"] for row in exam(workspace, split=part, size=100)} for part in ("train", "test"))
    assert train and test and train.isdisjoint(test)
    sharks = exam(workspace, slice="MATCH (e:Entity {name: 'shark'}) RETURN e", categories="presence")
    assert {row["class_name"] for row in sharks} == {"shark"}


def test_another_data_set_keeps_its_own_presence_statements(workspace):
    load(workspace, frames_of(["white-rook"], ["helmet"], ["no_helmet"]), 'context = "Parts."')
    others = [scene(f"{noun}{number}x", (noun, LEFT)) for noun in ("horse", "cow") for number in range(2)]
    made_up.load(workspace, others, exhaustive=True)
    rows = exam(workspace, categories="presence")
    assert {(row["dataset"], bool(row["class_name"]), row["context"]) for row in rows} == {
        ("d", True, "Parts."),
        ("made-up", False, None),
    }
    sliced = exam(workspace, categories="presence", slice="MATCH (i:Image {dataset: 'made-up'}) RETURN i")
    assert {row["dataset"] for row in sliced} == {"made-up"}


def test_a_rare_class_uses_every_frame_however_small_and_meets_its_sibling_first(workspace):
    speck = [[("no_helmet", (5, 5, 6, 6))]]
    load(workspace, speck * 4 + frames_of(*[["cone"]] * 20, *[["helmet"]] * 6))
    rows = exam(workspace)
    assert {(row["text"], row["class_size"]) for row in asked(rows, "no_helmet", label=True)} == {
        ("Someone is not wearing a helmet.", 6)
    }
    assert [row["classes_shown"] for row in asked(rows, "no_helmet", label=False)] == [["helmet"]] * 4


def test_the_number_of_heads_does_not_give_a_missing_helmet_away(workspace):
    rng = random.Random(0)
    heads = [
        ["no_helmet" if rng.random() < 0.04 else "helmet" for _ in range(rng.choice([1, 1, 1, 1, 1, 2, 2, 3, 5, 12]))]
        for _ in range(400)
    ]
    assert roc_auc_score(["no_helmet" in each for each in heads], list(map(len, heads))) > 0.7
    load(workspace, frames_of(*heads))
    rows = asked(exam(workspace), "no_helmet")
    assert len(rows) >= 1.8 * sum("no_helmet" in each for each in heads)
    assert abs(roc_auc_score([row["label"] for row in rows], [row["marks_shown"] for row in rows]) - 0.5) <= 0.05
    assert audit("e", workspace=workspace).unmatched.empty


def test_a_frame_whose_heads_nobody_marked_does_not_deny_a_helmet(workspace):
    load(workspace, frames_of(*[["helmet"]] * 9, *[["no_helmet"], ["vest"], ["no_vest"], ["cone"]] * 2))
    shown = {tuple(row["classes_shown"]) for row in asked(exam(workspace), "helmet", label=False)}
    assert shown == {("no_helmet",), ("cone",)}


def test_the_audit_flags_a_class_that_is_only_seen_in_a_crowd(workspace):
    load(workspace, frames_of(*[["shark", *["penguin"] * 6]] * 40, *[["penguin"]] * 40))
    assert len(asked(exam(workspace, categories="presence"), "shark")) == 50
    found = audit("e", workspace=workspace)
    assert found.unmatched.to_dict("records") == [{"class": "shark", "view_kind": "whole", "statements": 50, "auc": 1}]
    assert found.tested_phrases == 0  # Boxes alone give no annotated phrase.
    assert "Could not be matched on the number of marks: shark." in verdict(found)


def test_a_defect_is_set_against_every_sound_part_and_is_not_flagged(workspace):
    load(workspace, frames_of(*[["scratch"]] * 40, *[[]] * 40))
    assert len(asked(exam(workspace), "scratch")) == 80
    assert audit("e", workspace=workspace).unmatched.empty


@pytest.mark.parametrize(
    ("broader", "narrower"),
    [("Tomato leaf", "Tomato mold leaf"), ("grape leaf", "grape leaf black rot"), ("fish", "shark"), ("car", "car-2")],
)
def test_a_class_is_not_denied_or_counted_where_a_narrower_one_is_marked(workspace, broader, narrower):
    frames = frames_of(*[[broader], [narrower], ["bus"], [broader, narrower], [broader, broader]] * 4)
    load(workspace, frames)
    rows = exam(workspace)
    assert {tuple(row["classes_shown"]) for row in asked(rows, broader, label=False)} == {("bus",)}
    counted = [row for row in rows if (row["category"], row["concept"]) == ("counting", broader.lower())]
    assert broader == "fish" or not [row for row in counted if narrower in dict(marks_in(row, frames))]


def test_the_user_can_say_that_a_narrower_name_is_no_kind_of_the_broader(workspace):
    load(workspace, frames_of(*[["leaf"], ["mold leaf"]] * 3), '["mold leaf"]\nrules_out = ["leaf"]')
    assert len(asked(exam(workspace), "leaf")) == 6


def test_a_person_who_is_only_inferred_is_not_counted_placed_or_compared(workspace):
    worker, hat, far_hat = ("Worker", (100, 100, 200, 400)), (150, 100, 80, 80), (600, 300, 80, 80)
    second = ("Worker", (400, 100, 150, 400))
    frames = [
        [worker, ("Hardhat", hat)],
        [worker, ("NO-Hardhat", hat)],
        [worker, second],
        [worker, ("NO-Hardhat", far_hat), ("NO-Vest", (700, 400, 90, 150))],
    ] * 3
    load(workspace, frames)
    rows = exam(workspace)
    general = [row for row in rows if not row["class_name"]]
    assert {row["phrases"][0][2] for row in general if row["category"] == "attribute"} == {
        "wearing a hard hat",
        "not wearing a hard hat",
    }
    assert {row["concept"] for row in general} == {"worker"}
    assert any(row["category"] == "counting" for row in general)
    assert not [row for row in general if "NO-Vest" in dict(marks_in(row, frames))]
    # Only the frames with a hard hat are known to lack a bare head: workers with no mark on theirs may be overlooked.
    assert [len(asked(rows, "NO-Hardhat", label=label)) for label in (True, False)] == [3, 3]


@pytest.mark.parametrize(
    ("names", "class_file"),
    [
        (("sofa", "couch"), None),
        (("bike", "bicycle"), None),
        (("D00", "D10"), "".join(f'[{name}]\nsentence = "There is a crack."\nuse = true\n' for name in ("D00", "D10"))),
    ],
)
def test_a_class_is_not_called_absent_where_another_name_for_it_is_marked(workspace, names, class_file):
    frames = frames_of(*[[name] for name in (*names, "dog")] * 6)
    load(workspace, frames, class_file)
    denied = [row for name in names for row in asked(exam(workspace), name, label=False)]
    assert denied and {name for row in denied for name, _ in marks_in(row, frames)} == {"dog"}


def smears(folder):
    """Every white cell is boxed, and only some of the red ones."""
    frames = frames_of(*[["RBC", "WBC"], ["RBC", "RBC"], ["WBC", "WBC"], ["RBC"]] * 5)
    return write(folder / "d", {"a.json": coco(*((f"{n}.jpg", marks) for n, marks in enumerate(frames)), size=SIZE)})


@pytest.mark.parametrize(
    ("options", "class_file"),
    [(["--complete", "wbc"], ""), ([], "[WBC]\ncomplete = true"), (["--exhaustive"], "[RBC]\ncomplete = false")],
)
def test_only_a_complete_class_is_counted_or_called_absent(tmp_path, workspace, options, class_file):
    write(workspace.folder / "classes", {"d.toml": class_file})
    assert "says so: WBC." in run("import", smears(tmp_path), *options)
    rows = exam(workspace)
    assert {row["concept"] for row in rows if row["category"] == "counting" or row["witness"] == "absence"} == {"WBC"}
    assert {row["text"] for row in rows if row["class_name"] == "RBC"} == {
        "At the very center of the picture, there is an RBC."
    }


def test_completeness_that_names_no_class_or_contradicts_the_file_is_refused(tmp_path, workspace):
    with pytest.raises(SceneprobeError, match=r'"WCB", which is no class\. The classes are: RBC, WBC'):
        import_scenes(smears(tmp_path), complete="WCB", workspace=workspace)
    write(workspace.folder / "classes", {"d.toml": "[WBC]\ncomplete = false"})
    with pytest.raises(SceneprobeError, match="complete = false, but --complete names it"):
        import_scenes(tmp_path / "d", complete="WBC", workspace=workspace)


def test_without_a_complete_class_the_center_of_a_crop_is_asked_about(workspace):
    frames = random_frames(["RBC", "WBC", "platelet"], 80, 0)
    load(workspace, frames, exhaustive=False)
    rows = [row for row in exam(workspace) if row["class_name"]]
    assert min(Counter(row["class_name"] for row in rows).values()) > 30
    for row in rows:
        left, top, width, height = row["view"]["crop"]
        middle = left + width / 2, top + height / 2
        there = [
            name for name, (x, y, w, h) in marks_in(row, frames) if x < middle[0] < x + w and y < middle[1] < y + h
        ]
        assert len(there) == 1 and (there == [row["class_name"]]) == row["label"]


def test_a_spot_does_not_deny_the_leaf_that_it_may_lie_on(workspace):
    leaf, spot = ("leaf", (300, 200, 120, 120)), ("spot", (330, 230, 60, 60))
    load(workspace, [[leaf, spot], [spot], [("snail", leaf[1])]] * 6, exhaustive=False)
    assert {tuple(row["classes_shown"]) for row in asked(exam(workspace), "leaf", "close-up", False)} == {("snail",)}


def test_regions_are_not_counted_or_compared_unless_the_user_says_so(workspace):
    frames = frames_of(*[["scratch"], ["scratch"] * 2, ["corrosion", "inclusion"], ["inclusion", "corrosion"]] * 3)
    load(workspace, frames)
    assert all(row["class_name"] for row in exam(workspace))
    load(workspace, frames, "[scratch]\ncountable = true")
    assert {row["concept"] for row in exam(workspace) if not row["class_name"]} == {"scratch"}


def test_descriptions_reach_both_sides_of_a_pair_and_come_from_the_graph(workspace):
    frames = frames_of(*[["nut"], ["nut", "nut"], ["D00"], ["bolt"]] * 3)
    load(workspace, frames)
    plain = {row["id"] for row in exam(workspace)}
    file = workspace.folder / "classes" / "d.toml"
    text = file.read_text().replace('context = ""', 'context = "These are steel parts"')
    text = text.replace('description = ""', 'description = "a ring with a thread"', 1)
    file.write_text(text.replace('description = ""', 'description = "a crack along the rim"', 1))
    assert load(workspace, frames).outcome == "replaced"
    file.unlink()
    rows = exam(workspace)
    assert {(row["concept"], row["context"]) for row in rows} == {
        ("nut", "These are steel parts. Nut: a ring with a thread."),
        ("d00", "These are steel parts. D00: a crack along the rim."),
        ("bolt", "These are steel parts."),
    }
    assert asked(rows, "D00")[0]["text"] == 'The picture shows something of the class "D00".'
    assert plain.isdisjoint(row["id"] for row in rows)


@pytest.mark.parametrize("column", ["claim", "entity_keys", "phrase_keys"])
def test_a_rejection_takes_out_the_pairs_that_rest_on_it_and_no_other(workspace, column):
    load(workspace, random_frames(["white-rook", "black-rook"], 30, 0))
    before = exam(workspace, categories="presence")
    key = before[0]["claim"] if column == "claim" else before[0][column][0]
    record(workspace, [Decision("reject", key)])
    gone = {row["group"] for row in before if key in (row["claim"], *row["entity_keys"], *row["phrase_keys"])}
    if column == "entity_keys":
        gone |= {row["group"] for row in before if any(each.startswith(key) for each in row["phrase_keys"])}
    assert exam(workspace, categories="presence") == [row for row in before if row["group"] not in gone]


def test_a_rejection_under_the_bare_class_name_holds_for_its_noun(workspace):
    load(workspace, frames_of(*[["white-rook"], ["white-rook"] * 2] * 3))
    claim = "d/f0x: rook|count exactly|1"
    assert claim in {row["claim"] for row in exam(workspace)}
    record(workspace, [Decision("reject", claim.replace("rook", "white-rook"))])
    assert claim not in {row["claim"] for row in exam(workspace)}


def test_import_draws_each_class_beside_its_sentence(tmp_path, workspace):
    colors = {"ball": (255, 0, 0), "cube": (0, 0, 255)}
    folder = write(tmp_path / "d", {"classes.txt": "ball\ncube", "1.txt": "0 0.2 0.5 0.2 0.2\n1 0.7 0.5 0.2 0.2"})
    photograph = Image.new("RGB", (400, 400), "gray")
    for left, color in zip((40, 240), colors.values(), strict=True):
        photograph.paste(color, (left, 160, left + 80, 240))
    photograph.save(folder / "1.png")
    path = workspace.folder / "classes" / "d.png"
    assert str(path) in run("import", folder)
    with Image.open(path) as sheet:
        middles = [(TEXT_WIDTH + TILE // 2, GAP + row * (TILE + GAP) + TILE // 2) for row in range(2)]
        assert list(map(sheet.getpixel, middles)) == list(colors.values())


def labelled(workspace: Workspace, *labels):
    scenes = [Scene(f"f{number}x", [], [], *SIZE, labels=[label]) for number, label in enumerate(labels * 4)]
    source = Source("d", "folders", iter(scenes), exhaustive=True, whole_images=True)
    source.declare_classes(labels)
    import_sources([source], workspace=workspace)
    return {(row["category"], row["text"], *row["classes_shown"], row["label"]) for row in exam(workspace)}


def test_labels_of_weather_deny_only_those_that_they_exclude(workspace):
    assert labelled(workspace, "cloudy", "rain", "shine", "sunrise") == {
        ("weather", f"The weather is {said}.", shown, (said, shown) in [("rainy", "rain"), ("sunny", "shine")])
        for said in ("rainy", "sunny")
        for shown in ("rain", "shine")
    }


def test_labels_of_things_are_not_counted_and_other_labels_are_quoted(workspace):
    texts = {"dogs": "The picture shows a dog.", "no_pet": 'The right label for this picture is "no pet".'}
    assert labelled(workspace, *texts) == {
        ("presence", text, shown, name == shown) for name, text in texts.items() for shown in texts
    }
