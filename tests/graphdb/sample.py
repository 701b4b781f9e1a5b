"""Small annotation files, and a graph's whole content in a form that can be compared."""

import json
import random
from collections import Counter, defaultdict

import polars as pl

from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images

NOUNS = [
    "man",
    "woman",
    "horse",
    "dog",
    "cat",
    "shirt",
    "hat",
    "table",
    "bus",
    "sky",
    "toilet",
    "o'brien's \"é\" \\ 犬",
]
VALUES = ["red", "blue", "white", "wooden", "round", "open", "sitting", "happy"]
PREDICATES = ["riding", "wearing", "holding", "on", "behind", "to the left of"]

NODES = {"Dataset": "name", "Image": "key", "Entity": "key", "Concept": "name", "Decision": "uuid"}


def scenes(images, seed=0, nouns=NOUNS):
    rng = random.Random(seed)

    def thing(number, total):
        others = rng.sample([other for other in range(total) if other != number], rng.randrange(3))
        box = {"x": rng.randrange(300), "y": rng.randrange(200), "w": rng.randrange(5, 200), "h": rng.randrange(5, 200)}
        return {
            "name": rng.choice(nouns),
            **(box if rng.random() < 0.9 else {}),
            "attributes": rng.sample(VALUES, rng.randrange(3)),
            "relations": [{"name": rng.choice(PREDICATES), "object": str(other)} for other in others],
        }

    def scene():
        total = rng.choice([0, 3, 4, 6, 8, 24])
        return {"width": 500, "height": 400, "objects": {str(number): thing(number, total) for number in range(total)}}

    return {f"{seed}-{number}": scene() for number in range(images)}


def write_scenes(folder, images=12, seed=0, nouns=NOUNS):
    """A GQA-layout folder, which imports under the folder's name."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sceneGraphs.json").write_text(json.dumps(scenes(images, seed, nouns)))
    return folder


def content(workspace):
    """Every node and edge, by label, with ids made relative to their image. Read with none of the product's queries."""
    with open_graph(workspace) as graph:
        nodes = graph.run_guarded("MATCH (n) RETURN n", 60, 10**6).values
        edges = graph.run_guarded("MATCH (a)-[r]->(b) RETURN a, r, b", 60, 10**6).values
    found = defaultdict(Counter)
    for (node,) in nodes:
        if node["_label"] != "Sceneprobe":
            found[node["_label"]][frozen(node)] += 1
    for a, edge, b in edges:
        found[a["_label"], edge["_label"]][a[NODES[a["_label"]]], b[NODES[b["_label"]]], frozen(edge)] += 1
    return found


def stored_image(key, workspace=None):
    with open_graph(workspace) as graph:
        return read_images(graph, [key])[key]


def frozen(properties):
    kept = {name: value for name, value in properties.items() if value is not None}
    for name in ("_label", "first_id", "loaded", "subject", "object"):
        kept.pop(name, None)
    if isinstance(kept.get("id"), int):
        kept["id"] %= 1 << 16
    return json.dumps(kept, sort_keys=True)


def staged_rows(load, table):
    return pl.read_parquet(load.path(table)).to_dicts()


def files_in(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
