import json

import pytest
from click.testing import CliRunner
from PIL import Image

from sceneprobe.cli.main import sceneprobe
from sceneprobe.discovery import loop, review
from sceneprobe.discovery.gaps import find_gaps, lacks_only_an_answer
from sceneprobe.discovery.ranking import EntityGap, by_worth
from sceneprobe.discovery.topics import TOPICS
from sceneprobe.generators import count_statements
from sceneprobe.generators.claims.claim import Referent
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.language.lexicon import Lexicon
from tests.discovery.swatches import BED, BUS, import_swatches, sees_colors, statuses


def plainly_found(topic, images, scenes, lexicon):
    def said(image, subject):
        phrases = (each for each in image.phrases.values() if each.subject == subject)
        if topic.predicate:
            return any(each.predicate == topic.predicate for each in phrases)
        return any(each.category in topic.categories and each.table != "relations" for each in phrases)

    def is_of_use(entity, image):
        scene = scenes[image.key]
        return lacks_only_an_answer(topic, next(each for each in scene.entities if each.key == entity.key), scene)

    if not topic.kinds:
        within = [image for image in images if not topic.within or f"{image.key}|is|{topic.within}" in image.phrases]
        return {f"{topic.name} {image.key}" for image in within if not said(image, image.key)}
    entities = [(each, image) for image in images for each in image.entities_with("accepted")]
    twins = {each.name for each, image in entities if topic.always or said(image, each.key)}
    return {
        f"{topic.name} {each.key}"
        for each, image in entities
        if each.name in twins and topic.suits(each.name, lexicon)
        if not said(image, each.key) and is_of_use(each, image)
    }


@pytest.mark.slow
def test_cypher_finds_the_gaps_that_a_plain_search_finds(graph_workspace, shared_data, tmp_path):
    for name in ("gqa", "visual-genome"):
        scenes = json.loads((shared_data / name / "sceneGraphs.json").read_bytes())
        (tmp_path / f"{name}.json").write_text(json.dumps(dict(list(scenes.items())[:40])))
        import_scenes(tmp_path / f"{name}.json", images=shared_data / name / "images", dataset=name)
    with open_graph(graph_workspace) as graph:
        images = list(read_images(graph, graph.read("exams/catalogue")["key"]).values())
        scenes = {each.image.key: each for each in SceneReader(graph).read([(each.id, each.salt) for each in images])}
        for topic in (TOPICS[name] for name in ("color", "material", "action", "holding", "scene", "room")):
            expected = plainly_found(topic, images, scenes, graph.lexicon())
            skipped = min(expected)
            assert {gap.key for gap in find_gaps(graph, [topic], 10_000, [skipped])} == expected - {skipped}


def test_only_what_a_statement_could_name_is_a_gap(workspace, tmp_path):
    things = {
        "bus": (0, 0, 200, 200),
        "cup": (300, 10, 8, 8),
        "car": (300, 200, 150, 150),
        "taxi": (330, 220, 150, 150),
    }
    things |= {"tail": (100, 300, 100, 100), "kite": (480, 0, 150, 150)}
    marks = {name: {"name": name, **dict(zip("xywh", box, strict=True))} for name, box in things.items()}
    (tmp_path / "graphs.json").write_text(json.dumps({"1": {"width": 640, "height": 480, "objects": marks}}))
    Image.new("RGB", (640, 480)).save(tmp_path / "1.jpg")
    import_scenes(tmp_path / "graphs.json", images=tmp_path)
    # The cup is too small, no view sets the car apart from the taxi, and the tail has no owner.
    assert sorted(loop.gaps(topics="color")["name"]) == ["bus", "kite"]


def test_gaps_that_could_complete_a_quartet_come_first(workspace, tmp_path):
    import_swatches(tmp_path, workspace, annotated=lambda number, name: (number, name) == (0, "bed"))
    assert loop.gaps(topics=["color"])["name"].tolist() == ["bed"] * 3 + ["bus"] * 4


def test_a_search_page_by_page_finds_every_gap_but_those_of_images_without_a_file(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("sceneprobe.discovery.gaps.PAGE_IMAGES", 2)
    import_swatches(tmp_path, workspace, count=6)
    (tmp_path / "toy" / "images" / "3.png").unlink()
    import_scenes(tmp_path / "toy", dataset="toy")
    found = loop.gaps(topics=["color", "scene"])
    assert found["image"].value_counts().to_dict() == {f"toy/{number}": 3 for number in (0, 1, 2, 4, 5)}


def test_an_unpaired_twin_is_worth_most_then_things_that_differ_and_a_lone_thing_least():
    nouns = ["giraffe"] * 2 + ["hat"] + ["shirt"] * 2 + ["car"] * 2 + ["cup"] * 2
    gaps = [EntityGap("image", f"{noun} {n}", Referent(noun), (0, 0), 2) for n, noun in enumerate(nouns)]
    known = {Referent("cup"): ["red"], Referent("car"): ["white"] * 30 + ["red"] * 30}
    ranked = by_worth(gaps, known, TOPICS["color"], Lexicon())
    assert [each.referent.noun for each in ranked] == [
        "cup",
        "shirt",
        "shirt",
        "cup",
        "car",
        "car",
        "giraffe",
        "giraffe",
        "hat",
    ]


@pytest.mark.slow
def test_confirming_says_how_many_statements_it_added(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=2)
    loop.discover(sees_colors, topics=["color"])
    first, said = (
        CliRunner().invoke(sceneprobe, ["review", "confirm", ids]).stderr for ids in (f"{BED}|is|blue", "--all")
    )
    assert "added no statement yet" in first
    assert f"color +{count_statements()['color']}" in said


@pytest.mark.slow
def test_a_model_neither_overrides_an_annotation_nor_repeats_itself(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=1, annotated=lambda _, name: name == "bed")

    def outcomes(model):
        return loop.discover(model, topics=["color"], generator=None).log[["gap", "outcome"]].values.tolist()

    def undecided(image, statements):
        return [1.0] * len(statements)

    assert outcomes(undecided) == [[f"color {BUS}", "unsure"]]
    assert outcomes(undecided) == []
    assert outcomes(sees_colors) == [[f"color {BUS}", "kept"]]
    assert outcomes(sees_colors) == []
    review.reject(f"{BUS}|is|red")
    assert outcomes(sees_colors) == [[f"color {BUS}", "already decided"]]
    assert [statuses(workspace)[key] for key in (f"{BUS}|is|red", f"{BED}|is|blue")] == ["rejected", "accepted"]


def test_an_unreadable_image_is_skipped_and_tried_again_once_mended(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=2)
    path = tmp_path / "toy" / "images" / "0.png"
    whole = path.read_bytes()
    path.write_bytes(whole[:60])
    assert len(loop.discover(sees_colors, topics=["color"], generator=None).log) == 2
    path.write_bytes(whole)
    assert set(loop.discover(sees_colors, topics=["color"], generator=None).log["gap"]) == {
        f"color {BUS}",
        f"color {BED}",
    }
