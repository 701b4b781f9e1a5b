import json

from sceneprobe.dashboard.search import images_showing
from sceneprobe.discovery import review
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_scenes

SCENES = {
    "street": [("car", ["red"], []), ("man", [], [("wearing", 2)]), ("hat", ["blue"], [])],
    "garage": [("car", ["blue"], []), ("hat", ["red"], []), ("dog", [], [("wearing", 1)])],
    "lounge": [("couch", [], []), ("woman", [], [("sitting on", 0)]), ("orange", [], []), ("train", [], [])],
    "yard": [("dog", ["orange"], []), ("car", ["red"], [])],
    "bar": [("boy", [], [("holding", 1)]), ("glass", [], []), ("bottle", [], [])],
    "kitchen": [("boy", [], [("holding", 2)]), ("glass", [], []), ("bottle", [], [])],
}
FOUND = {
    "wearing": "garage street",
    "Dogs": "garage yard",
    "people": "bar kitchen lounge street",
    "boy holding a glass": "bar",
    "sofa": "lounge",
    "red car": "street",
    "red cars": "street",
    "red vehicle": "street",
    "red": "garage street",
    "orange": "lounge yard",
    "a person wearing a hat": "street",
    "hat wearing man": "",
    "sitting on a sofa": "lounge",
    "dog and blue car": "garage",
    "train": "lounge",
    "red yeti": "",
    "the": "",
}


def test_words_find_images_as_people_type_them_and_nothing_rejected_counts(graph_workspace, tmp_path):
    def thing(name, values, relations):
        return {"name": name, "attributes": values, "relations": [{"name": p, "object": str(o)} for p, o in relations]}

    graphs = {
        name: {"objects": {str(n): thing(*each) for n, each in enumerate(things)}} for name, things in SCENES.items()
    }
    (tmp_path / "graphs.json").write_text(json.dumps(graphs))
    import_scenes(tmp_path / "graphs.json", dataset="d")
    review.reject("d/yard/car#1|is|red")
    with open_graph(graph_workspace) as graph:
        found = {words: " ".join(sorted(key[2:] for key in images_showing(words, graph))) for words in FOUND}
    assert found == FOUND
