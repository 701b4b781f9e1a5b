"""The readers against the public samples, with the right counts and boxes taken from the files by plain code."""

import csv
import json

import pytest

from tests.scenes.samples import read


def load(path):
    return json.loads(path.read_text())


def boxed_triplets(scenes):
    found = []
    for scene in scenes.values():
        ends = {entity.id: (entity.name, entity.box) for entity in scene.entities}
        found += [(scene.name, ends[each.subject], each.predicate, ends[each.object]) for each in scene.phrases]
    return found


@pytest.mark.parametrize(
    ("folder", "counts"), [("visual-genome", (986, 11832, 136, 6578)), ("gqa", (300, 6458, 1218, 1072))]
)
def test_the_photographed_sets_have_their_published_counts(shared_data, folder, counts):
    source, scenes = read(shared_data / folder)
    entities = [entity for scene in scenes.values() for entity in scene.entities]
    attributes = sum(len(entity.attributes) for entity in entities)
    assert (len(scenes), len(entities), attributes, len(boxed_triplets(scenes))) == counts
    assert source.name == folder
    assert all((source.images / scene.path).is_file() for scene in scenes.values())


@pytest.mark.parametrize("name", ["sceneGraphs.json", "sceneGraphs_with_location.json"])
def test_gqa(shared_data, name):
    def end(thing):
        return thing["name"], (thing["x"], thing["y"], thing["w"], thing["h"])

    expected = [
        (image, end(thing), relation["name"], end(graph["objects"][relation["object"]]))
        for image, graph in load(shared_data / "formats/gqa" / name).items()
        for thing in graph["objects"].values()
        for relation in thing["relations"]
    ]
    assert boxed_triplets(read(shared_data / "formats/gqa" / name)[1]) == expected


def test_visual_genome(shared_data):
    folder = shared_data / "formats/visual-genome"
    _, scenes = read(folder)
    regions = [region for image in load(folder / "region_graphs.json") for region in image["regions"]]
    relationships = sum(len(each["relationships"]) for each in (*load(folder / "relationships.json"), *regions))
    assert (len(scenes), len(boxed_triplets(scenes))) == (49, relationships)
    assert sum(scene.width is not None for scene in scenes.values()) == 26
    for image in load(folder / "objects.json"):
        merged = {id for thing in image["objects"] for id in thing["merged_object_ids"]}
        found = {entity.id: (entity.name, entity.box) for entity in scenes[str(image["image_id"])].entities}
        for thing in (thing for thing in image["objects"] if thing["object_id"] not in merged):
            assert found[str(thing["object_id"])] == (thing["names"][0], tuple(thing[side] for side in "xywh"))
    assert ("1", ("shade", (116, 344, 274, 189)), "ON", ("sidewalk", (78, 308, 722, 290))) in boxed_triplets(scenes)


def test_vrd(shared_data):
    folder = shared_data / "formats/vrd"
    nouns, predicates = load(folder / "objects.json"), load(folder / "predicates.json")

    def end(thing):
        top, bottom, left, right = thing["bbox"]
        return nouns[thing["category"]], (left, top, right - left, bottom - top)

    expected = [
        (image.rpartition(".")[0], end(each["subject"]), predicates[each["predicate"]], end(each["object"]))
        for split in ("test", "train")
        for image, relations in load(folder / f"annotations_{split}.json").items()
        for each in relations
    ]
    _, scenes = read(folder)
    assert (len(scenes), len(expected)) == (5000, 37993)
    assert boxed_triplets(scenes) == expected
    assert all(scene.width and scene.height for scene in scenes.values())


def test_open_images(shared_data):
    table = shared_data / "formats/open-images/challenge-2019-validation-vrd.csv"
    rows = list(csv.DictReader(table.read_text().splitlines()))
    _, scenes = read(table)
    attributes = sum(len(entity.attributes) for scene in scenes.values() for entity in scene.entities)
    assert (len(scenes), attributes + len(boxed_triplets(scenes))) == (1537, 3991)
    assert attributes == sum(row["RelationshipLabel"] == "is" for row in rows)
    assert sum(scene.path is not None for scene in scenes.values()) == 10
    for row in rows:
        scene = scenes[row["ImageID"]]
        left, right = (float(row[side]) * scene.width for side in ("XMin1", "XMax1"))
        top, bottom = (float(row[side]) * scene.height for side in ("YMin1", "YMax1"))
        assert pytest.approx((left, top, right - left, bottom - top)) in [entity.box for entity in scene.entities]


@pytest.mark.parametrize(("name", "official"), [("train2017_small", True), ("visual_genome", False)])
def test_coco(shared_data, name, official):
    path = shared_data / f"formats/coco/instances_{name}.json"
    file = load(path)
    images = {image["id"]: image["file_name"].removesuffix(".jpg") for image in file["images"]}
    names = {category["id"]: category["name"] for category in file["categories"]}
    expected = [
        (images[a["image_id"]], names[a["category_id"]], tuple(a["bbox"]), a["iscrowd"]) for a in file["annotations"]
    ]
    source, scenes = read(path, images=None if official else shared_data / "visual-genome/images")
    found = [(scene.name, each.name, each.box, each.group) for scene in scenes.values() for each in scene.entities]
    assert (sorted(found), len(scenes), source.exhaustive) == (sorted(expected), len(images), official)
    assert all((scene.path is None) == official for scene in scenes.values())
