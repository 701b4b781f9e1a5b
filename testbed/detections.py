"""Fills a workspace with unannotated photographs and pending proposals, as a detector and a model would leave them."""

from PIL import Image

from sceneprobe.discovery.answers import new_entity
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import write_back
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.importing import import_scenes

KINDS = ("dog", "horse", "bus", "giraffe")
BOXES = ((20, 40, 120, 150), (240, 60, 130, 160))
PROPOSED = {"origin": "proposed", "status": "pending", "source": "detector", "confidence": 0.95, "round": 1}


def kinds_in(number):
    return KINDS[number % 4], KINDS[(number + 1 + number // 4 % 3) % 4]


def import_detected(folder, workspace, count=8):
    """Imports `count` images of noise, each with two proposed things of different kinds side by side."""
    (folder / "photos").mkdir()
    for number in range(count):
        Image.effect_noise((400, 300), 60).convert("RGB").save(folder / "photos" / f"{number:02}.jpg")
    import_scenes(folder / "photos", dataset="photos", workspace=workspace)
    with open_graph(workspace, write=True) as graph:
        images = read_images(graph, (f"photos/{number:02}" for number in range(count))).values()
        detections = [
            new_entity(image, name, box, "proposed")._replace(**PROPOSED)
            for image in images
            for name, box in zip(kinds_in(int(image.name)), BOXES, strict=True)
        ]
        write_back(graph, workspace, detections)


def propose(workspace, phrases):
    with open_graph(workspace, write=True) as graph:
        write_back(graph, workspace, [phrase._replace(**PROPOSED | {"source": "answerer"}) for phrase in phrases])


def image_of(workspace, key):
    with open_graph(workspace) as graph:
        return read_images(graph, [key])[key]
