from pathlib import Path

import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.exams.statement import Statement, to_table
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.maintenance import relink, remove_dataset
from sceneprobe.workspace import Workspace
from tests.graphdb.sample import stored_image


def paint(folder, color="red"):
    folder.mkdir()
    for number in range(5):
        Image.new("RGB", (500, 400), color).save(folder / f"2-{number}.png")
    return folder


def make_exam(name, file, folder, workspace):
    row = Statement("1", "g", "p", "q", "town/2-0", file, None, "There is a bus.", True, "presence", dataset="town")
    manifest = {"datasets": {"town": {"format": "gqa", "images": str(folder)}}}
    return write_exam(name, [to_table([row])], manifest, workspace)


def test_the_graph_and_its_exams_follow_moved_images(graph_workspace, town, tmp_path, cli):
    old = paint(town / "images")
    import_scenes(town)
    rows = make_exam("current", "2-0.png", old, graph_workspace).table().drop_columns("image_path")
    make_exam("earlier", "gone.png", old, graph_workspace)
    new = old.rename(tmp_path / "pictures")
    result = cli("graph", "relink", "town", "pictures")
    assert "the graph, the exam current" in result.stdout and "earlier is unchanged" in result.stderr
    assert stored_image("town/2-3").file(Workspace()) == new / "2-3.png"
    table = Exam("current", graph_workspace).table()
    assert Path(table["image_path"][0].as_py()) == new / "2-0.png"
    assert table.drop_columns("image_path") == rows


def test_a_folder_with_other_or_fewer_images_is_refused(workspace, town, tmp_path):
    old = paint(town / "images")
    import_scenes(town)
    with pytest.raises(SceneprobeError, match="is not the file that was imported"):
        relink("town", paint(tmp_path / "others", "blue"))
    (paint(tmp_path / "fewer") / "2-4.png").unlink()
    with pytest.raises(SceneprobeError, match=r"lacks 1 of town's images, such as '2-4\.png'"):
        relink("town", tmp_path / "fewer")
    with pytest.raises(SceneprobeError, match=r"No data set 'twon'.*Found: town"):
        relink("twon", old)
    assert stored_image("town/2-3").file(Workspace()) == old / "2-3.png"


def test_an_exam_is_relinked_without_its_graph(workspace, town, tmp_path):
    import_scenes(town)
    with pytest.raises(SceneprobeError, match="imported without images"):
        relink("town", paint(tmp_path / "pictures"))
    remove_dataset("town")
    make_exam("copied", "2-0.png", tmp_path / "nowhere", workspace)
    assert relink("town", tmp_path / "pictures") == (False, ["copied"], [])
