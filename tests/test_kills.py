"""Each writing command is killed at random steps. Set KILLS=1000 to try every step of each."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import sceneprobe
from sceneprobe.discovery import loop, review
from sceneprobe.exams.decisions import standing
from sceneprobe.exams.exam import exam_names
from sceneprobe.exams.runs.run import Run, run_names
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.backups import backup
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.image_graph import read_images
from tests.discovery import swatches
from tests.graphdb.sample import write_scenes
from tests.running import run

pytestmark = pytest.mark.programs

KILLS = int(os.environ.get("KILLS", 2))
JUDGE = f"{swatches.__file__}:sees_colors"
# A step is a change to a file or folder under the working one. The run prints how many it took.
KILLED_AT_A_STEP = """
import atexit, os, sys
from sceneprobe.cli.main import main

fatal, steps, here = int(sys.argv.pop(1)), 0, os.getcwd()

def watch(event, arguments):
    global steps
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if opens_to_write or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir"):
        if not isinstance(arguments[0], int) and os.path.abspath(os.fsdecode(arguments[0])).startswith(here):
            steps += 1
            if steps == fatal:
                os.kill(os.getpid(), 9)

sys.addaudithook(watch)
atexit.register(lambda: print(steps))
main()
"""
COMMANDS = {
    "render": "render out/scenes --count 3",
    "import": "import farm",
    "import of an archive": "import photos.zip",
    "build": "build exam --size 8 --seed 1 --replace",
    "build --from": "build exam --from theirs.jsonl --replace",
    "score": f"score exam --model {JUDGE} --name new",
    "score --from": "score exam --from answers.jsonl",
    "report": "report exam --html out/report.html",
    "export": "export exam out/exam.jsonl",
    "export to a folder": "export exam out/task --to inspect",
    "graph remove": "graph remove town",
    "graph relink": "graph relink toy moved",
    "graph backup": "graph backup out/graph.zip",
    "graph restore": "graph restore earlier.zip --replace",
    "graph bulk": "graph bulk out/bulk",
    "discover": f"discover --model {JUDGE} --topic color",
    "review confirm": "review confirm --all",
    "review undo": "review undo --round 1",
    "vqg train": "vqg train --epochs 2",
}
# The journal comes first, so a round's decisions may be undone while its proposals are still there.
HALFWAY = {"review undo": "review undo"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The folder to work in, and a copy of it as it is before each command."""
    folder = tmp_path_factory.mktemp("kills") / "project"
    workspace = sceneprobe.Workspace(folder / "workspace", "embedded")
    swatches.import_swatches(folder, workspace, count=8, annotated=lambda number, _: number > 1)
    backup(folder / "earlier.zip", workspace=workspace)
    exam = sceneprobe.build("exam", categories="color", workspace=workspace)
    sceneprobe.score("exam", swatches.sees_colors, workspace=workspace)
    loop.discover(swatches.sees_colors, limit=2, topics="color", generator=None, workspace=workspace)
    review.confirm(review.proposals(workspace=workspace)["id"][0], workspace=workspace)
    sceneprobe.import_scenes(write_scenes(folder / "town", 3), workspace=workspace)
    write_scenes(folder / "farm", 3, seed=1)
    shutil.copytree(folder / "toy" / "images", folder / "moved")
    shutil.make_archive(folder / "photos", "zip", folder / "moved")
    (folder / "theirs.jsonl").write_text('{"image_path": "moved/0.png", "text": "A bus.", "label": true}')
    (folder / "answers.jsonl").write_text(json.dumps({"id": exam.frame()["id"][0], "answer": "yes"}))
    (folder / "tmp").mkdir()
    return folder, shutil.copytree(folder, folder.with_name("before"))


def results():
    """All that a user can get out of the project, part by part. Each part changes at one stroke."""
    workspace = sceneprobe.Workspace()
    sync_decisions(workspace)
    with open_graph(workspace) as graph:
        images = read_images(graph, graph.read("exams/catalogue")["key"]).values()
        folders = {each.name: each.images for each in graph.datasets()}
    found = {
        "graph": (folders, {key: each.status for image in images for key, each in image.contents.items()}),
        "decisions": [(each.kind, each.key) for each in standing(workspace)],
    }
    for exam in map(sceneprobe.Exam, exam_names(workspace)):
        found[exam.name] = exam.table().to_pylist()
        found |= {(exam.name, name): Run(name, exam).scores().to_pylist() for name in run_names(exam)}
    for path in workspace.folder.glob("vqg/*/model.safetensors"):
        found[path] = {name: weights.tobytes() for name, weights in load_file(path).items()}
    for path in Path("out").rglob("*"):
        if path.is_file() and not any(part.startswith(".") for part in path.parts):
            found[path] = zipfile.ZipFile(path).namelist() if path.suffix == ".zip" else path.stat().st_size
    return found


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.model] * name.startswith("vqg")) for name in COMMANDS]
)
def test_a_killed_command_spoils_nothing_and_works_when_run_again(name, project, monkeypatch):
    folder, untouched = project
    monkeypatch.setenv("SCENEPROBE_WORKSPACE", str(folder / "workspace"))
    monkeypatch.setattr("tempfile.tempdir", str(folder / "tmp"))

    def start_afresh():
        shutil.rmtree(folder)
        monkeypatch.chdir(shutil.copytree(untouched, folder))

    def killed_at(step):
        command = [sys.executable, "-c", KILLED_AT_A_STEP, str(step), *COMMANDS[name].split()]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"TMPDIR": str(folder / "tmp")})

    start_afresh()
    before, unbroken = results(), killed_at(0)
    assert unbroken.returncode == 0, unbroken.stderr
    after, steps = results(), range(1, 1 + int(unbroken.stdout.splitlines()[-1]))
    assert after != before
    states = [before, after]
    if name in HALFWAY:
        start_afresh()
        run(*HALFWAY[name].split())
        states.append(results())
    for step in random.Random(name).sample(steps, min(KILLS, len(steps))):
        start_afresh()
        ended = killed_at(step)
        # Libraries' own temporary files make some runs a step shorter than others.
        assert ended.returncode == -signal.SIGKILL or int(ended.stdout.splitlines()[-1]) < step, ended.stderr
        left = results()
        for part in left.keys() | before.keys():
            assert left.get(part) in [state.get(part) for state in states], (step, part)
        if left != after:
            run(*COMMANDS[name].split())
            assert results() == after, step
            assert not [*folder.rglob("*.scratch"), *folder.rglob("*.draft")], step
