import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sceneprobe.storage import replacing, scratch_in

KILLED_WRITER = """
import os, pathlib, sys
from sceneprobe.storage import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_the_next_writer_clears_what_a_killed_one_left(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"
    with replacing(path) as draft, draft.open("x") as file:
        file.write("new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "new")]


def test_a_scratch_folder_is_cleared_once_its_maker_is_dead(tmp_path):
    script = KILLED_WRITER.replace("replacing", "scratch_in").replace("draft.write", "(draft / 'file').write")
    with scratch_in(tmp_path) as living:
        assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
        assert len(list(tmp_path.glob("*/file"))) == 1
        with scratch_in(tmp_path) as latest:
            assert set(filter(Path.is_dir, tmp_path.iterdir())) == {living, latest}
    assert not list(tmp_path.iterdir())


def test_two_writers_keep_out_of_each_others_drafts(tmp_path):
    path = tmp_path / "file"
    with replacing(path) as slow:
        slow.write_text("slow")
        with replacing(path) as quick:
            quick.write_text("quick")
        assert path.read_text() == "quick"
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "slow")]


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), OSError("No space left on device (os error 28)")])
def test_a_full_disk_names_the_file(tmp_path, fault):
    with pytest.raises(OSError, match="No space left") as caught, replacing(tmp_path / "file"):
        raise fault
    assert caught.value.filename == str(tmp_path / "file")
    assert not list(tmp_path.iterdir())
