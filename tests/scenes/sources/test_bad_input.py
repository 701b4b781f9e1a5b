import gzip
import math
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.sources import open_sources
from sceneprobe.workspace import Workspace
from tests.scenes.samples import GQA, SAMPLES, encoded, photograph, read, tarred, write, zipped

EXAMPLES = 100
JSON_FORMATS = [format for format, (content, _) in SAMPLES.items() if not isinstance(content, str)]
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["nan", "1e999"])
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=5,
)
splices = st.binary(max_size=4) | st.sampled_from(
    [b'"', b",", b"\n", b"\r", b"\0", b"-", b"9" * 5000, b"e999", b"#", b"<", b"{", b"\\ud800"]
)


def assert_sound_or_refused(content, lists):
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder), {"file": content, **lists}) / "file"
        try:
            sources = open_sources([path], workspace=Workspace(Path(folder, "workspace")))
            scenes = [scene for source in sources for scene in source.scenes]
        except SceneprobeError as error:
            assert str(error).startswith(folder) and str(error).isprintable()
            return
    assert len({scene.name for scene in scenes}) == len(scenes)
    for scene in scenes:
        words = [scene.name, *scene.labels, *(word for e in scene.entities for word in (e.id, e.name, *e.attributes))]
        words += [word for each in scene.phrases for word in (each.subject, each.predicate, each.object)]
        assert "".join(words).encode()
        assert len({entity.id for entity in scene.entities}) == len(scene.entities)
        assert all(len(e.box) == 4 and all(map(math.isfinite, e.box)) for e in scene.entities if e.box)
        assert all(side is None or (isinstance(side, int) and side > 0) for side in (scene.width, scene.height))


def mutated(value, data):
    """The value with one of its parts replaced or left out."""
    if not (isinstance(value, dict | list) and value) or data.draw(st.integers(0, 7)) == 0:
        return data.draw(values)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if data.draw(st.integers(0, 7)) == 0:
        del copy[key]
    else:
        copy[key] = mutated(value[key], data)
    return copy


def spliced(content, data):
    start = data.draw(st.integers(0, len(content)))
    return content[:start] + data.draw(splices) + content[start + data.draw(st.sampled_from([0, 1, 3, 20, 9999])) :]


@pytest.mark.parametrize("format", JSON_FORMATS)
@settings(max_examples=EXAMPLES)
@given(st.data())
def test_any_value_anywhere_gives_sound_scenes_or_one_line(format, data):
    content, lists = SAMPLES[format]
    assert_sound_or_refused(encoded([mutated(content, data)])[1:-1], lists)


@pytest.mark.parametrize("format", SAMPLES)
@settings(max_examples=EXAMPLES)
@given(st.data())
def test_any_damage_to_a_file_gives_sound_scenes_or_one_line(format, data):
    content, lists = SAMPLES[format]
    assert_sound_or_refused(spliced(encoded(content), data), lists)


TURNS = [{"role": "user", "content": [{"text": "Is there a dog?"}]}, {"from": "gpt", "value": "yes"}]
ROWS = {
    "label-table": {"image": "1.jpg", "labels": ["0", "1"], "split": "test"},
    "objects": {
        "image": "1.jpg",
        "width": 9,
        "objects": {"bbox": [[1, 2, 3, 4]], "label": [0], "segmentation": [[[1] * 6]]},
    },
    "conversations": {"images": ["1.jpg"], "messages": TURNS},
}


@pytest.mark.parametrize("format", ROWS)
@settings(max_examples=30)
@given(st.data())
def test_any_value_in_a_row_or_a_list_of_classes_gives_sound_scenes_or_one_line(format, data):
    sound = {"rows": [ROWS[format]] * 2, "names": {"0": "cat", "1": "dog"}}
    part = data.draw(st.sampled_from(["rows", "rows", "names"]))
    rows, names = (encoded([each])[1:-1] for each in (sound | {part: mutated(sound[part], data)}).values())
    assert_sound_or_refused(rows, {"classes.json": names})


ARCHIVES = {
    "zip": zipped({"a.json": GQA, "images/1.jpg": "no picture"}),
    "tar": tarred({"a.json": GQA, "images/1.jpg": "no picture"})[:2560],
    "tar.gz": gzip.compress(tarred({"a.json": GQA}), mtime=0),
    "gz": gzip.compress(encoded(GQA), mtime=0),
}


@pytest.mark.parametrize("kind", ARCHIVES)
@settings(max_examples=EXAMPLES)
@given(st.data())
def test_any_damage_to_an_archive_gives_sound_scenes_or_one_line(kind, data):
    assert_sound_or_refused(spliced(ARCHIVES[kind], data), {})


REFUSALS = {
    "the file is empty": b"",
    r"byte 40: the file ends in the middle": encoded(GQA)[:40],
    r"line 2, column 22: not valid JSON.*NaN": b'{"1": {"objects": {},\n            "width": NaN}}',
    r"image 1: Expected `float` <= .*objects\[...\].x": {"1": {"objects": {"a": {"name": "dog", "x": 1e300}}}},
    "nested deeper than the limit": b'{"1": {"objects": ' + b"[" * 100_000,
    "10,001 entities, and the limit is 10,000": {"1": {"objects": {str(n): {"name": "dog"} for n in range(10_001)}}},
    "50,001 phrases": {"1": {"objects": {"a": {"name": "dog", "attributes": ["wet"] * 50_001}}}},
    "1,001 characters in one name": {"1": {"objects": {"a": {"name": "x" * 1001}}}},
    "can't name an image": {"a\x1b[2Jb": GQA["1"]},
    "cut short, damaged or locked": ARCHIVES["zip"][:-30],
    "archives are nested deeper": zipped({"a.zip": zipped({"b.zip": zipped({"c.json": GQA})})}),
    "Save it as CSV": zipped({"[Content_Types].xml": "<Types/>"}),
    "not valid XML": '<!DOCTYPE a [<!ENTITY e SYSTEM "outside.txt">]><annotation><filename>&e;</filename></annotation>',
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_file_place_and_cause(tmp_path, message):
    with pytest.raises(SceneprobeError, match=f"faulty.*{message}"):
        read(write(tmp_path, {"faulty": REFUSALS[message]}) / "faulty")


@pytest.mark.parametrize(
    "pack", [lambda big: zipped({"a.json": big}), gzip.compress, lambda big: gzip.compress(tarred({"a.bin": big}))]
)
def test_an_archive_may_expand_only_so_far(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(SceneprobeError, match="expands more than the limit of 200 times"):
        read(write(tmp_path, {"bomb": pack(b" " * (4 << 20))}) / "bomb")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(SceneprobeError, match="larger than the limit of 16 GB"):
        read(tmp_path / "huge.json")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_writes_nothing_outside_its_folder(tmp_path, workspace, pack):
    picture = photograph(tmp_path / "1.jpg").read_bytes()
    names = ["../../../up.jpg", f"{tmp_path}/absolute.jpg", "..\\..\\..\\back.jpg"]
    source, scenes = read(write(tmp_path, {"in": pack(dict.fromkeys(names, picture))}) / "in", workspace=workspace)
    assert len(scenes) == 3
    assert {path for path in tmp_path.rglob("*.jpg") if not path.is_relative_to(source.images)} == {tmp_path / "1.jpg"}
