import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.masks import mask_pixels
from sceneprobe.scenes.rendering import render
from sceneprobe.scenes.rendering.catalogue import catalogue
from sceneprobe.scenes.rendering.layout import Thing, arrange
from sceneprobe.scenes.rendering.sprites import rgb, sprite_of
from tests.scenes.samples import read


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    return json.loads(render(tmp_path_factory.mktemp("scenes"), 500, pixels=False).read_text())


def test_the_command_writes_an_exhaustive_gqa_set_with_its_pictures(cli, tmp_path):
    cli("render", "scenes", "--count", 3, "--seed", 4)
    source, scenes = read(tmp_path / "scenes")
    assert (source.format, source.exhaustive, dict(source.notes)) == ("gqa", True, {})
    assert [scene.path for scene in scenes.values()] == [f"rendered-s4-00000{n}.jpg" for n in range(3)]
    painted = json.loads((tmp_path / "scenes/sceneGraphs.json").read_text())
    assert all(thing.pop("segmentation") for graph in painted.values() for thing in graph["objects"].values())
    assert json.loads(render(tmp_path / "bare", 3, 4, False).read_text()) == painted


def test_a_mask_is_the_visible_part_of_its_thing(tmp_path):
    seed = next(seed for seed in range(99) if any(thing.place == "inside" for thing in arrange(seed, 0)))
    _, scenes = read(render(tmp_path, 2, seed).parent)
    hidden = 0
    for index, scene in enumerate(scenes.values()):
        things, owner = arrange(seed, index), np.full((480, 640), -1)
        for number, thing in enumerate(things):
            box, cover = owner[thing.y : thing.y + thing.h, thing.x : thing.x + thing.w], sprite_of(thing)[1][..., 0]
            hidden += (box[cover > 0.99] >= 0).sum()
            box[(cover > 0.01) & (cover <= 0.99)], box[cover > 0.99] = -2, number  # -2: on an edge, so either will do
        for number, entity in enumerate(scene.entities):
            covered = np.asarray(mask_pixels(entity.mask, (640, 480))) > 0
            assert (covered == (owner == number))[owner != -2].all()
    assert hidden > 100


def test_a_scene_depends_on_its_seed_and_not_on_the_count(tmp_path, graphs):
    few, other = (json.loads(render(tmp_path, 5, seed, pixels=False).read_text()) for seed in (0, 1))
    assert few.items() <= graphs.items()
    assert not set(other) & set(few) and list(other.values()) != list(few.values())


def test_every_box_in_a_picture_holds_the_color_that_the_graph_gives(tmp_path):
    palette = {name: rgb(color) for name, color in catalogue().colors.items()}
    for name, graph in json.loads(render(tmp_path, 12).read_text()).items():
        pixels = np.asarray(Image.open(tmp_path / f"images/{name}.jpg")) / 255
        for thing, said in zip(arrange(0, int(name[-6:])), graph["objects"].values(), strict=True):
            box = pixels[said["y"] : said["y"] + said["h"], said["x"] : said["x"] + said["w"]]
            own = box[sprite_of(thing)[1][..., 0] > 0.99]
            nearest = np.argmin([np.linalg.norm(own - 0.92 * color, axis=1) for color in palette.values()], axis=0)
            share = np.mean(nearest == list(palette).index(said["attributes"][0]))
            assert share > 0.25, (name, said)


def test_every_drawing_touches_all_four_sides_of_its_box():
    for name, design in catalogue().things.items():
        for shape in design.aspect if isinstance(design.aspect, dict) else [None]:
            cover = sprite_of(Thing(name, "red", "plain", shape, w=100, h=100))[1]
            assert min(edge.max() for edge in (cover[0], cover[-1], cover[:, 0], cover[:, -1])) > 0.25, (name, shape)


def test_nothing_is_hidden_or_outside_the_picture(graphs):
    for graph in graphs.values():
        things = graph["objects"]
        assert all(0 < t["x"] < 640 - t["w"] and 0 < t["y"] < 480 - t["h"] for t in things.values())
        for (key, a), (_, b) in combinations(things.items(), 2):
            if all(a[at] < b[at] + b[by] and b[at] < a[at] + a[by] for at, by in ("xw", "yh")):
                assert {each["name"] for each in b["relations"] if each["object"] == key} & {"under", "in"}


def test_the_scenes_have_all_that_exams_ask_about(graphs):
    scenes = [list(graph["objects"].values()) for graph in graphs.values()]
    things = [thing for scene in scenes for thing in scene]
    relations = Counter(relation["name"] for thing in things for relation in thing["relations"])
    assert len({thing["name"] for thing in things}) == 14
    assert len({value for thing in things for value in thing["attributes"]}) == 8 + 3 + 3
    assert set(relations) == {"next to", "on top of", "under", "in", "above"} and min(relations.values()) > 30
    assert {count for scene in scenes for count in Counter(t["name"] for t in scene).values()} == {1, 2, 3, 4, 5}
    assert sum(largest_component(graph["objects"]) >= 8 for graph in graphs.values()) > 25


def largest_component(things):
    """How many relations the largest connected part has."""
    edges = [{key, relation["object"]} for key, thing in things.items() for relation in thing["relations"]]
    best = 0
    for key in things:
        reached = {key}
        for _ in things:
            reached = reached.union(*(edge for edge in edges if edge & reached))
        best = max(best, sum(edge <= reached for edge in edges))
    return best


@pytest.mark.parametrize("content", ['{"2353884": {"objects": {}}}', "notes", '{"rendered-s0-000000": {'])
def test_somebody_elses_graphs_are_never_overwritten(tmp_path, content):
    (tmp_path / "sceneGraphs.json").write_text(content)
    with pytest.raises(SceneprobeError, match="Render into another folder"):
        render(tmp_path, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]
