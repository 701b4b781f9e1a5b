"""Each page of the manual is followed from top to bottom, in a folder that has the files that it names.

A job's page starts with no workspace, as a newcomer does. A reference page starts with exams and runs.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from PIL import Image

import sceneprobe
from sceneprobe.cli.main import sceneprobe as main
from sceneprobe.discovery import loop, review
from sceneprobe.models.imvqg.settings import VARIANTS
from tests.discovery import swatches
from tests.models.conftest import noise, tiny_model  # noqa: F401
from tests.models.endpoint.fake_server import endpoint, judge  # noqa: F401
from tests.models.imvqg.toy import small
from tests.running import run
from tests.scenes.test_download import mirror  # noqa: F401
from tests.test_docs import MANUAL, ROOT, blocks, commands_in

pytestmark = pytest.mark.programs
NOT_RUN = "source .venv/bin/activate|docker compose up|export NEO4J_PASSWORD"
# What the text beside a command promises of its output.
PRINTS = {
    "build (exam|crops|dogs)": "scores 50%",
    "build hops": "sceneprobe audit hops",
    "audit exam": "No blind rule is clearly off chance",
    "score .* --dry-run": "That costs about $",
    "report test --classes": "fish",
    "tune training": "Trained on",
    "report exam --classes": "false alarms",
    "report (exam|plain) hops crops": "upper limit",
    "report test --trend": "500",
}
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
GIRAFFES = Path("vqa", "images", "COCO_train2014_000000000025.jpg")


def value_of(fixture, *keys):
    return lambda request: request.getfixturevalue(fixture)(*keys)


def block_of(page, language, words=""):
    return next(text for kind, text in blocks(ROOT / "docs" / page) if kind == language and words in text)


def bare_photographs(request):
    Path("bare").mkdir()
    shutil.copy(request.getfixturevalue("shared_data") / GIRAFFES, "bare/IMG_0412.jpg")
    return "bare/"


def vqa_folder(_):
    rows = [{"image_id": n, "question_id": n, "question": "Red?", "multiple_choice_answer": "yes"} for n in range(8)]
    Path("toy/vqa.json").write_text(json.dumps({"questions": rows, "annotations": rows}))
    return "--vqa toy"


def checkpoint(request):
    return shutil.copytree(request.getfixturevalue("tiny_model")("smolvlm"), "runs/checkpoint-500", dirs_exist_ok=True)


def hosted_model(request):
    server = request.getfixturevalue("endpoint")
    server.models = ["gpt-5"]
    server.behaviour = lambda body: (200, {}, judge(body)[2] | {"usage": {"prompt_tokens": 90, "completion_tokens": 9}})
    return f"{server.url}#gpt-5"


def aquarium_boxes(_):
    """A YOLO export in which every third picture has a fish."""
    for part in "images", "labels":
        Path("aquarium", part).mkdir(parents=True)
    for number in range(90):
        noise(number, (96, 96)).save(f"aquarium/images/{number}.png")
        Path(f"aquarium/labels/{number}.txt").write_text(f"{int(number % 3 == 0)} 0.5 0.4 0.3 0.3")
    Path("aquarium/classes.txt").write_text("penguin\nfish")
    return "aquarium/"


# What stands in for the manual's examples, and for sizes that would take minutes. Each is looked up when its line runs.
STAND_INS = {
    "'dog'": lambda _: repr(sceneprobe.Exam("exam").frame().query("category == 'color'")["concept"].iloc[0]),
    "(?<=import )photos/": bare_photographs,
    "~/photos": "park",
    "moved-images/": lambda _: shutil.move("my-data/images", "moved-images"),
    "--vqa DIR": vqa_folder,
    "(?<=vqg train)": " --epochs 1",
    "--kind hard": "--kind hard --size 80",
    "(?<=import )aquarium/": aquarium_boxes,
    "runs/checkpoint-500": checkpoint,
    "--count 60": "--count 8",
    "--size 2000": "--size 80",
    "--size 800": "--size 200",
    "(?<=build exam)$": " --size 120",
    "(?<=discover --limit )200": f"4 --model {swatches.__file__}:sees_colors --topic color",
    "--limit 100": "--limit 2",
    "limit=50": "limit=30",
    "gqa gqa --count 2000": lambda request: f"gqa got --count 2 --mirror {request.getfixturevalue('mirror').address}",
    "logs/PATH/TO/SAMPLES.jsonl": "samples.jsonl",
    "ROW_ID": lambda _: sceneprobe.Exam("exam").frame()["id"].iloc[-1],
    "3f9a01c2d7 b81e44f0aa": lambda _: " ".join(review.proposals(limit=2)["id"]),
    "google/siglip-base-patch16-224": value_of("tiny_model", "siglip"),
    f'(?<=discover\\("){SMOLVLM}': f"{swatches.__file__}:sees_colors",
    SMOLVLM: value_of("tiny_model", "smolvlm"),
    "#my-model": "#org/seer",
    "https://api.openai.com/v1#gpt-5": hosted_model,
    "http://localhost:8000/v1": lambda request: request.getfixturevalue("endpoint").url,
    "bolt://localhost:7687$": lambda request: request.getfixturevalue("neo4j_workspace").graph,
}


def with_stand_ins(text, request):
    for example, stand_in in STAND_INS.items():
        if re.search(example, text):
            text = re.sub(example, str(stand_in(request) if callable(stand_in) else stand_in), text)
    return text


def write_yolo_export(folder, scenes):
    """Rendered scenes as a labelling tool would export them, with the colors in the class names."""
    shutil.copytree(scenes.parent / "images", folder / "images")
    (folder / "labels").mkdir()
    names = {}
    for key, scene in json.loads(scenes.read_text()).items():
        width, height, lines = scene["width"], scene["height"], []
        for thing in scene["objects"].values():
            x, y, w, h = (thing[part] for part in "xywh")
            number = names.setdefault(f"{thing['attributes'][0]}-{thing['name']}", len(names))
            lines.append(f"{number} {(x + w / 2) / width} {(y + h / 2) / height} {w / width} {h / height}")
        (folder / "labels" / f"{key}.txt").write_text("\n".join(lines))
    (folder / "classes.txt").write_text("\n".join(names))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    scenes = sceneprobe.render(folder / "gqa", 12, seed=2)
    sceneprobe.render(folder / "my-data", 20)
    write_yolo_export(folder / "pets", scenes)
    for name in ("park/park.jpg", "val2014/1.jpg", "task/1.jpg", "photo.jpg"):
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (640, 480), "green").save(folder / name)
    marks = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 90, 90]}]
    coco = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "dog"}], "annotations": marks}
    (folder / "task" / "instances.json").write_text(json.dumps(coco))
    shutil.make_archive(folder / "task_export", "zip", folder / "task")
    shutil.rmtree(folder / "task")
    (folder / "coco_pope_random.json").write_text('{"image": "1.jpg", "text": "Is there a dog?", "label": "no"}')
    (folder / "labels.csv").write_text(block_of("data.md", "csv"))
    (folder / "judge.py").write_text(block_of("models.md", "python", "# judge.py"))

    workspace = sceneprobe.Workspace(folder / "workspace", "embedded")
    sceneprobe.import_scenes(scenes, workspace=workspace)
    swatches.import_swatches(folder, workspace, count=40)
    loop.discover(swatches.sees_colors, limit=2, topics="color", generator=None, workspace=workspace)
    kinds = {"exam": "capabilities", "hops": "complexity", "crops": "clean"}
    for name, kind in kinds.items():
        sceneprobe.build(name, kind=kind, size=80, workspace=workspace)
    for step, name in enumerate(("old", "new")):
        sceneprobe.score(list(kinds), lambda _, texts: list(map(len, texts)), name=name, step=step, workspace=workspace)
    rows = sceneprobe.Exam("exam", workspace).frame()
    rows[["id"]].assign(answer="Yes").to_json(folder / "samples.jsonl", orient="records", lines=True)
    return folder


@pytest.fixture
def project(prepared, page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path, dirs_exist_ok=True))
    if page.parent.name != "docs":
        shutil.rmtree("workspace")
    if page.stem == "labels":
        # Rendered scenes have no gaps to ask about.
        shutil.rmtree("my-data")
        shutil.copytree("toy", "my-data")
    monkeypatch.setitem(VARIANTS, "imvqg", small())
    own_model = SimpleNamespace(encode=lambda image: image.width, log_odds=lambda width, text: width % len(text))
    monkeypatch.setitem(sys.modules, "my_project", SimpleNamespace(load_model=lambda _: own_model))


def make_has_the_target(words):
    subprocess.run(["make", "--dry-run", *words[1:]], cwd=ROOT, check=True, capture_output=True)


def ray_takes_the_options(words):
    pytest.importorskip("ray.scripts.scripts").cli.commands[words[1]].make_context(words[1], words[2:])


def sceneprobe_takes_the_options(words):
    main.get_command(None, words[1]).make_context(words[1], words[2:])


def the_task_was_exported(words):
    folder, task = (words[words.index(option) + 1] for option in ("--include_path", "--tasks"))
    assert re.search(rf'^task: "?{task}"?$', Path(folder, f"{task}.yaml").read_text(), re.MULTILINE)


def the_arguments_were_written(words):
    assert "--nodes" in Path(words[-1].removeprefix("@")).read_text()


# These lines start a server or another program, which other tests do for real. Here each is checked as far as it can be
# without that: against the program's own parser, or against the files that the page's earlier lines wrote.
CHECKED_WITHOUT_RUNNING = {
    "make ": make_has_the_target,
    "ray start": ray_takes_the_options,
    "sceneprobe dashboard|sceneprobe score .* --ray": sceneprobe_takes_the_options,
    "python -m lmms_eval": the_task_was_exported,
    "neo4j-admin": the_arguments_were_written,
}


def run_command(line, request):
    if check := next((each for pattern, each in CHECKED_WITHOUT_RUNNING.items() if re.match(pattern, line)), None):
        check(shlex.split(line))
        return
    if re.match(NOT_RUN, line):
        return
    program, *arguments = shlex.split(with_stand_ins(line, request))
    monkeypatch = request.getfixturevalue("monkeypatch")
    if program == "export":
        monkeypatch.setenv(*arguments[0].split("="))
    elif program == "cd":
        monkeypatch.chdir(*arguments)
    else:
        assert program == "sceneprobe", f"No test runs: {line}"
        printed = run(*arguments, input="t\n" * 2)
        for pattern, words in PRINTS.items():
            assert words in printed or not re.match(f"sceneprobe {pattern}", line), printed


def run_python(block, request):
    """A comment after an expression gives its value, or a frame's columns."""
    names = {"image": Image.new("RGB", (64, 64))}
    exec(with_stand_ins(block, request), names)
    for expression, said in re.findall(r"^(\S.*)  # (True|\d+|'.*'|[(\[{].*[)\]}])(?::.*)?$", block, re.MULTILINE):
        assert repr(eval(expression, names)) == said
    for expression, said in re.findall(r"^(\S.*)  # (\w+(?:, \w+)+)$", block, re.MULTILINE):
        assert set(said.split(", ")) <= set(eval(expression, names).columns), expression


def pages():
    needs = {"--graph bolt": pytest.mark.neo4j, "detect-only|sceneprobe segment|vqg train|blip": pytest.mark.model}
    for page in MANUAL:
        if code := "".join(text for language, text in blocks(page) if language in ("sh", "python")):
            yield pytest.param(page, id=page.stem, marks=[needs[word] for word in needs if re.search(word, code)])


@pytest.mark.parametrize("page", list(pages()))
def test_the_page_can_be_followed(page, project, request):
    for language, block in blocks(page):
        if language == "python":
            run_python(block, request)
        for line in commands_in(block) if language == "sh" else ():
            run_command(line, request)


def test_every_pattern_above_fits_something_in_the_manual():
    texts = [each for page in MANUAL for _, block in blocks(page) for each in (block, *commands_in(block))]
    patterns = [*CHECKED_WITHOUT_RUNNING, *NOT_RUN.split("|"), *PRINTS, *STAND_INS]
    assert [pattern for pattern in patterns if not any(re.search(pattern, text) for text in texts)] == []


@pytest.mark.parametrize(
    "line",
    [
        "make no-such-target",
        "ray start --no-such-option",
        "sceneprobe dashboard --port many",
        "python -m lmms_eval --tasks sceneprobe_other --include_path task/",
        "neo4j-admin database import full @other.txt",
    ],
)
def test_a_wrong_line_fails_even_if_it_is_not_run(line, request):
    with pytest.raises((subprocess.CalledProcessError, click.UsageError, FileNotFoundError)):
        run_command(line, request)
