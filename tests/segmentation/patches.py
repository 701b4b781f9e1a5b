"""Gray pictures with a patch of one color for each thing, and the graph's findings about them."""

import json

from PIL import Image

from sceneprobe.graphdb import open_graph

WIDTH, HEIGHT = 200, 100


def thing(name, x, paint, side=40, outlined=False, **fields):
    """`outlined` gives it an annotated mask, with a fifth corner so that it is not taken for a box."""
    corners = [x, 20, x + side / 2, 20, x + side, 20, x + side, 20 + side, x, 20 + side]
    mask = {"segmentation": [corners]} if outlined else {}
    return {"name": name, "x": x, "y": 20, "w": side, "h": side, "paint": paint} | mask | fields


def write_patches(folder, scenes, scale=1, **declared):
    """A GQA-layout folder of lists of things by image name. The files are `scale` times the annotated size."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    graphs = {}
    for name, things in scenes.items():
        picture = Image.new("RGB", (WIDTH * scale, HEIGHT * scale), "gray")
        for each in things:
            x, y, w, h = (each[side] * scale for side in "xywh")
            picture.paste(each["paint"], (x, y, x + w, y + h))
        picture.save(folder / "images" / f"{name}.png")
        graphs[name] = {"width": WIDTH, "height": HEIGHT, "objects": dict(enumerate(things))} | declared
    (folder / "sceneGraphs.json").write_text(json.dumps(graphs))
    return folder


def nodes(workspace, label):
    """The properties that are set, by name. Shares of colors are read, and those of 0 left out."""
    with open_graph(workspace) as graph:
        rows = graph.run_guarded(f"MATCH (n:{label}) RETURN n", 60, 1000).values
    found = {node["name"]: {key: value for key, value in node.items() if value is not None} for (node,) in rows}
    for node in found.values():
        if "colors" in node:
            node["colors"] = {word: share for word, share in json.loads(node["colors"]).items() if share}
    return found


def fingerprint(workspace):
    with open_graph(workspace) as graph:
        return graph.fingerprint()
