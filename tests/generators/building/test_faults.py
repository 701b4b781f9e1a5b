import resource
import signal
import subprocess
import sys

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record, rejected_keys
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.external import build_from
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from tests.generators.made_up import MIDDLE, load, scene

# Says when the first rows are written, and then waits to be stopped.
WAITING = """
import sys, time
from sceneprobe.cli.main import main
from sceneprobe.generators.building import api

def to_table(rows, written=[], convert=api.to_table):
    if written:
        print("writing", flush=True)
        time.sleep(120)
    written.append(rows)
    return convert(rows)

api.ROWS_AT_A_TIME, api.to_table = 100, to_table
main()
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    workspace = Workspace(folder / "workspace", "embedded")
    import_scenes([render(folder / "scenes", 60, pixels=False)], workspace=workspace)
    build("exam", size=400, workspace=workspace)
    return workspace


def start_build(workspace, program, prepare=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)):
    command = [sys.executable, *program, "build", "exam", "--size", "1000000", "--workspace", workspace.folder]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=prepare)


@pytest.mark.parametrize(("stop", "message"), [(signal.SIGKILL, None), (signal.SIGINT, "Aborted!")])
@pytest.mark.slow
def test_a_stopped_build_leaves_the_old_exam(built, stop, message):
    before = Exam("exam", built).path.read_bytes()
    process = start_build(built, ["-c", WAITING])
    assert process.stdout.readline() == "writing\n"
    process.send_signal(stop)
    said = process.communicate(timeout=60)[1].strip()
    assert process.returncode
    assert message is None or (said.startswith(message) and "\n" not in said), said
    assert Exam("exam", built).path.read_bytes() == before
    build("exam", size=400, workspace=built)
    assert [path.name for path in (built.folder / "exams").iterdir()] == ["exam.parquet"]


@pytest.mark.slow
def test_a_build_without_room_says_so_in_one_line(built):
    path = Exam("exam", built).path
    before = path.read_bytes()
    process = start_build(built, ["-m", "sceneprobe"], lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert process.communicate()[1] == f"Error: {path}: File too large\n"
    assert process.returncode
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_a_journal_without_room_keeps_its_decisions(workspace):
    record(workspace, [Decision("reject", "first")])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1]))
    try:
        with pytest.raises(OSError, match=r"decisions\.jsonl"):
            record(workspace, [Decision("reject", "long" * 100)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    record(workspace, [Decision("reject", "last")])
    assert rejected_keys(workspace) == {"first", "last"}


@pytest.mark.parametrize("lost", [slice(1000, None), slice(500, 9000), slice(-3000, -100)], ids=str)
def test_a_damaged_exam_is_named(built, workspace, lost):
    content = bytearray(Exam("exam", built).path.read_bytes())
    content[lost] = b"\xff" * len(content[lost])
    (workspace.folder / "exams").mkdir(parents=True)
    (workspace.folder / "exams" / "exam.parquet").write_bytes(content)
    with pytest.raises(SceneprobeError, match=r"exam\.parquet is damaged"):
        Exam("exam", workspace).table()


def test_a_stray_quote_hides_no_image_to_exclude(built, tmp_path):
    names = sorted(set(Exam("exam", built).table(["photo"])["photo"].to_pylist()))
    (tmp_path / "list.csv").write_text("\n".join([f'{names[0]},"12 inches', *(f"{name},seen" for name in names[1:])]))
    exam = build("exam", size=400, exclude_images=tmp_path / "list.csv", workspace=built)
    assert set(exam.table(["photo"])["photo"].to_pylist()).isdisjoint(names)


def test_options_that_name_nothing_are_refused(built, tmp_path):
    with pytest.raises(SceneprobeError, match="neither a file nor an exam"):
        build("exam", exclude_images="", workspace=built)
    with pytest.raises(SceneprobeError, match="No category is named"):
        build("exam", categories=[], workspace=built)
    with pytest.raises(SceneprobeError, match="no such folder"):
        build_from("exam", tmp_path / "rows.jsonl", images=tmp_path / "missing", workspace=built)
    (tmp_path / "list").write_text("," + "x" * 200_000)
    with pytest.raises(SceneprobeError, match="too long"):
        build("exam", exclude_images=tmp_path / "list", workspace=built)


def test_too_many_hops_are_named_as_the_cause(workspace):
    load(workspace, [scene("bad", ("dent", MIDDLE)), scene("good")], exhaustive=True)
    with pytest.raises(SceneprobeError, match="Lower --hops"):
        build("exam", hops=8, workspace=workspace)
