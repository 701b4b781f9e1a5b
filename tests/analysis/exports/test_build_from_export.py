"""An exported exam on another machine, and the pixels and prompts that exports give."""

import json
import runpy
import shutil

import polars as pl
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageOps

import sceneprobe
from sceneprobe.analysis.display.pictures import picture
from sceneprobe.analysis.exports import FORMATS, export, with_images
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record
from sceneprobe.exams.edits import Repaint, Shrink
from sceneprobe.exams.exam import write_exam
from sceneprobe.exams.external import build_from
from sceneprobe.exams.statement import Statement, View, statement_id, to_table
from sceneprobe.scenes.masks import mask_from_polygons
from sceneprobe.storage import digest_file
from tests.scenes.samples import blotches

PAINT = (Repaint("red", mask_from_polygons([[0, 0, 0.5, 0, 0.5, 1, 0, 1]], (1, 1))),)
SHRINK = Shrink((20, 10, 100, 80), (160, 120), (50, 40), 64)
VIEWS = [
    None,
    None,
    View(mirror=True),
    View((40, 10, 90, 60)),
    View(None, True, (*PAINT, SHRINK)),
    View((40, 10, 90, 60), True, PAINT),
]
CONTEXT = "These are {photographs} of steel."


@pytest.fixture
def sent(workspace, tmp_path):
    """Three quartets with every kind of view. The second photograph is in CMYK, and the last quartet has a context."""
    (tmp_path / "photos/all").mkdir(parents=True)
    rows = []
    for number, view in enumerate(VIEWS):
        path, group = tmp_path / f"photos/all/{number}.jpg", f"g{number // 2}"
        blotches(number).convert("CMYK" if number == 1 else "RGB").save(path)
        image, context = f"made/{number}", CONTEXT if number > 3 else None
        for said, text in enumerate(("The bar is red.", "The bar is blue.")):
            id = statement_id(image, view, text, context)
            row = Statement(id, group, f"p{number}", group, image, f"all/{number}.jpg", view, text, True, "color")
            facts = {"dataset": "made", "photo": str(number), "width": 160, "height": 120, "digest": digest_file(path)}
            edit = "repaint" if number > 3 else None
            rows.append(row._replace(label=said == number % 2, claim=id, context=context, edit=edit, **facts))
    datasets = {"made": {"format": "gqa", "images": str(tmp_path / "photos")}}
    manifest = {"kind": "clean", "rules": 3, "options": {"seed": 7}, "graph": "g", "datasets": datasets, "dropped": {}}
    return write_exam("exam", [to_table(rows)], manifest, workspace)


@pytest.fixture
def theirs(tmp_path):
    return sceneprobe.Workspace(tmp_path / "theirs", "embedded")


@pytest.fixture(autouse=True)
def no_audit(monkeypatch):
    monkeypatch.setattr(with_images, "data_card", lambda *_: "The card, whose audit takes most of an export's time.")


def contents(exam):
    """Each row with the pixels that it shows, in place of where they come from."""
    return [
        row | {"image_path": picture(row).tobytes(), "view": [(row["view"] or {}).get(step) or None for step in STEPS]}
        for row in exam.table().to_pylist()
    ]


STEPS = ("crop", "mirror", "edits")


def by_pixels(image, statements):
    return [sum(image.tobytes()) % 101 - 50.5 + len(statement) for statement in statements]


@pytest.mark.parametrize("to", FORMATS[1:])
def test_an_export_with_images_gives_the_same_exam_on_another_machine(sent, theirs, tmp_path, to):
    expected = contents(sent)
    export("exam", tmp_path / "out", to)
    shutil.rmtree(tmp_path / "photos")
    received = build_from("given", (tmp_path / "out").rename(tmp_path / "arrived"), workspace=theirs)
    (tmp_path / "arrived").rename(tmp_path / "gone")
    moved = sceneprobe.Workspace(theirs.folder.rename(tmp_path / "moved"))
    assert contents(sceneprobe.Exam("given", moved)) == expected
    for key in ("kind", "options", "rules", "rows_hash", "pictures_hash"):
        assert received.manifest[key] == sent.manifest[key]


@pytest.mark.parametrize("to", ["jsonl", "parquet"])
def test_a_received_exam_can_be_passed_on(sent, theirs, tmp_path, to):
    export("exam", tmp_path / "first", "imagefolder")
    build_from("given", tmp_path / "first/test/metadata.jsonl", workspace=theirs)
    export("given", tmp_path / "second", to, workspace=theirs)
    assert contents(build_from("again", tmp_path / "second", workspace=theirs)) == contents(sent)


def test_a_run_made_there_is_brought_back_and_compared(sent, theirs, workspace, tmp_path):
    record(workspace, [Decision("reject", sent.table()["claim"][0].as_py())])
    export("exam", tmp_path / "exam.parquet", "parquet")
    received = build_from("given", tmp_path / "exam.parquet", workspace=theirs)
    assert (received.manifest["statements"], received.manifest["rows_hash"]) == (8, sent.manifest["rows_hash"])
    (there,) = sceneprobe.score("given", by_pixels, name="theirs", step=5, workspace=theirs)
    (here,) = sceneprobe.score("exam", by_pixels, name="ours")
    (back,) = sceneprobe.import_answers("exam", there.path)
    assert back.scores().to_pylist() == here.scores().to_pylist()[4:]
    assert [back.name, *map(back.manifest.get, ("model", "step"))] == ["theirs", there.manifest["model"], 5]
    assert set(sceneprobe.compare("exam", "ours", "theirs")["difference"]) == {0}


def test_json_lines_give_the_right_pixels_to_a_program_that_only_crops_and_mirrors(sent, tmp_path):
    export("exam", tmp_path / "exam.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "exam.jsonl").open()]
    for line, row in zip(lines, sent.table().to_pylist(), strict=True):
        image, view = Image.open(line["image_path"]).convert("RGB"), line["view"] or {"crop": None, "mirror": False}
        x, y, width, height = view["crop"] or (0, 0, *image.size)
        image = image.crop((x, y, x + width, y + height))
        assert (ImageOps.mirror(image) if view["mirror"] else image).tobytes() == picture(row).tobytes()
    assert (lines[-1]["edit"], json.loads(lines[-1]["applied"]["edits"])[0]["color"]) == ("repaint", "red")


def test_json_lines_of_another_machine_find_their_images_in_the_given_folder(sent, theirs, tmp_path):
    expected = contents(sent)
    export("exam", tmp_path / "out/exam.jsonl")
    file, photos = (tmp_path / "out").rename(tmp_path / "in") / "exam.jsonl", tmp_path / "elsewhere"
    (tmp_path / "photos").rename(photos)
    received = build_from("given", file, images=photos, workspace=theirs)
    assert (contents(received), received.manifest["rows_hash"]) == (expected, sent.manifest["rows_hash"])
    blotches(9).save(photos / "all/2.jpg")
    with pytest.raises(SceneprobeError, match=r"2\.jpg has the name of an image of the exam, but other content"):
        build_from("given", file, images=photos, workspace=theirs)


def test_an_export_that_was_damaged_on_the_way_is_refused(sent, theirs, tmp_path):
    export("exam", tmp_path / "out", "inspect")
    image = min((tmp_path / "out/images").iterdir())
    blotches(9).save(image)
    with pytest.raises(SceneprobeError, match=f"{image.name} was changed"):
        build_from("given", tmp_path / "out", workspace=theirs)
    image.unlink()
    with pytest.raises(SceneprobeError, match=f"{image.name} is missing"):
        build_from("given", tmp_path / "out", workspace=theirs)
    export("exam", tmp_path / "cut", "parquet")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:5000])
    with pytest.raises(SceneprobeError, match="cut is damaged"):
        build_from("given", tmp_path / "cut", workspace=theirs)
    assert not (theirs.folder / "exams").exists()


def test_an_export_whose_rows_were_changed_is_another_exam(sent, theirs, tmp_path):
    export("exam", tmp_path / "out", "parquet")
    table = pq.read_table(tmp_path / "out").replace_schema_metadata(pq.read_metadata(tmp_path / "out").metadata)
    pq.write_table(table.slice(4), tmp_path / "part")
    export("exam", tmp_path / "folder", "imagefolder")
    listing = tmp_path / "folder/test/metadata.jsonl"
    pl.read_ndjson(listing).slice(4).write_ndjson(listing)
    for changed in (tmp_path / "part", listing):
        part = build_from("part", changed, workspace=theirs)
        assert part.manifest["kind"] == "external"
        assert part.manifest["rows_hash"] != sent.manifest["rows_hash"]
        shown = [[(row["id"], row["image_path"]) for row in contents(exam)] for exam in (part, sent)]
        assert shown[0] == shown[1][4:]


def test_a_received_test_is_protected_from_training_on_its_original_photographs(sent, tmp_path):
    write_exam(
        "crops",
        [sent.table().slice(6, 2)],
        sent.manifest | {"options": {"split": "test"}, "datasets": {}},
        sent.workspace,
    )
    export("crops", tmp_path / "out", "parquet")
    build_from("crops", tmp_path / "out")
    with pytest.raises(SceneprobeError, match='shows 1 photographs that the test "crops" shows too, such as made/3'):
        export("exam", tmp_path / "lessons", "trl")


@pytest.mark.parametrize(
    ("to", "listing"),
    [
        ("inspect", "samples.jsonl"),
        ("trl", "train/metadata.jsonl"),
        ("llama-factory", "train.jsonl"),
        ("vlmevalkit", "*.tsv"),
    ],
)
def test_a_prompt_begins_with_its_rows_context(sent, tmp_path, to, listing):
    export("exam", tmp_path / "out", to)
    text = next((tmp_path / "out").glob(listing)).read_text().replace("\\n", "\n")
    assert text.count(f"{CONTEXT}\nIs this statement true") == 4


def test_lmms_evals_prompt_begins_with_its_rows_context(sent, tmp_path):
    export("exam", tmp_path / "out", "lmms-eval")
    prompt = runpy.run_path(tmp_path / "out/utils.py")["doc_to_text"]
    prompts = [prompt(json.loads(line)) for line in (tmp_path / "out/data/test/metadata.jsonl").open()]
    assert prompts[-1] == f"{CONTEXT}\n{prompts[1]}"
