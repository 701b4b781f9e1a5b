"""A workspace with something on every page: rendered scenes, three exams, made-up runs and proposals."""

import json

import numpy as np
import polars as pl

from sceneprobe.generators import build
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import write_back
from sceneprobe.graphdb.image_graph import StoredPhrase, read_images
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.scenes.rendering import render
from testbed.simulated import HOSTILE, store_run


def render_with_odd_names(folder, count=60):
    """The commonest nouns take the hostile names. One color in five is left out, for discovery to ask about."""
    path = render(folder, count)
    scenes = json.loads(path.read_text())
    things = [thing for scene in scenes.values() if "objects" in scene for thing in scene["objects"].values()]
    commonest = pl.Series([thing["name"] for thing in things]).value_counts().sort("count", "", descending=True)[""]
    names = dict(zip(commonest, HOSTILE, strict=False))
    for number, thing in enumerate(things):
        thing["name"] = names.get(thing["name"], thing["name"])
        thing["attributes"] = thing["attributes"] if number % 5 else []
    path.write_text(json.dumps(scenes))
    return path


def furnish(workspace, scenes):
    import_scenes(scenes, dataset="shapes", exhaustive=True, workspace=workspace)
    for name, options in {"exam": {}, "hops": {"hops": "1-3"}, "crops": {"kind": "clean"}}.items():
        exam = build(name, size=1600, **options, workspace=workspace)
        add_run(exam, "strong", 2.0)
        add_run(exam, "weak", 0.6, decides=False)
        add_run(exam, "strong-2-shots", 2.2, model="strong", shots=2)
        add_run(exam, "rival", 1.8)
    propose(workspace)


def add_run(exam, name, skill, **manifest):
    """Every run is worse than chance on colors."""
    rows = pl.DataFrame(exam.table(["id", "label", "category", "hops"]))
    skill = np.where(rows["category"] == "color", -0.5, skill / np.sqrt(rows["hops"].to_numpy()))
    noise = np.random.default_rng(list(name.encode())).normal(size=len(rows))
    store_run(exam, rows, np.where(rows["label"], skill, -skill) + noise, name, **manifest)


def propose(workspace):
    with open_graph(workspace, write=True) as graph:
        images = read_images(graph, graph.read("exams/catalogue")["key"].sort()[:3]).values()
        details = {"status": "pending", "source": "answerer", "confidence": 0.9, "round": 1}
        proposals = [
            StoredPhrase(
                "attributes", image.key, image.entities_with("accepted")[0].key, "is", value, "proposed", **details
            )
            for image, value in zip(images, ("wooden", "furry", HOSTILE[0]), strict=True)
        ]
        write_back(graph, workspace, proposals)
