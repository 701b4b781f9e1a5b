import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs import score_store
from sceneprobe.exams.runs.score_store import ScoreStore
from sceneprobe.models.spending import Usage

LARGE_KEY = 2**64 - 1


def stored(workspace, model, margins):
    store = ScoreStore({"model": model}, workspace)
    for key, margin in margins.items():
        store.add([(key, margin, 0.1, *Usage())])
        store.flush()
    return store


def test_two_writers_parts_merge_into_one_and_other_models_stay_apart(workspace):
    store = stored(workspace, "a", {1: 0.5, LARGE_KEY: -2.0})
    stored(workspace, "a", {1: 0.5, LARGE_KEY - 1: 3.0})
    stored(workspace, "b", {1: 9.0})
    assert dict(store.margins().select("key", "margin").rows()) == {1: 0.5, LARGE_KEY: -2.0, LARGE_KEY - 1: 3.0}
    assert len(list(store.folder.glob("*.parquet"))) == 1


def test_parts_of_a_newer_version_are_refused(workspace, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(score_store, "FORMAT_VERSION", score_store.FORMAT_VERSION + 1)
        store = stored(workspace, "a", {1: 0.5})
    with pytest.raises(SceneprobeError, match="Upgrade"):
        store.margins()
