"""Small scene graphs, written out in the tests."""

from sceneprobe.exams.exam import Exam
from sceneprobe.generators.scene_graph import OF_BOXES
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_sources
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Entity, Phrase, Scene, Source

LEFT, RIGHT, MIDDLE = (20, 200, 200, 200), (400, 200, 200, 200), (220, 140, 200, 200)


def scene(name, *things, links=(), labels=()):
    """A thing is (name, box, *values), and a link is (subject's position, predicate, object's position)."""
    entities = [Entity(str(n), noun, box and Box(*box), values) for n, (noun, box, *values) in enumerate(things)]
    phrases = [Phrase(str(subject), predicate, str(target)) for subject, predicate, target in links]
    return Scene(name, entities, phrases, 640, 480, labels=labels)


def load(workspace, scenes, name="made-up", exhaustive=False, format="gqa"):
    import_sources([Source(name, format, iter(scenes), exhaustive=exhaustive)], workspace=workspace)


def scenes_by_name(workspace):
    with open_graph(workspace) as graph:
        scenes = SceneReader(graph).read(graph.read("exams/catalogue").select("id", "salt").rows(), OF_BOXES)
    return {each.image.name: each for each in scenes}


def rows_of(exam: Exam):
    return exam.table().to_pylist()


def sixteen_categories():
    """Two scenes that are each other's opposite in every category, three times over."""
    for copy in range(3):
        for n in (0, 1):
            yield scene(
                f"indoors-{copy}-{n}",
                ("man", LEFT, ("sitting", "standing")[n], ("happy", "sad")[n]),
                ("shirt", (60, 240, 100, 100), ("red", "blue")[n]),
                ("table", RIGHT, ("round", "square")[n], ("wooden", "metal")[n]),
                ("laptop", (420, 60, 100, 100), ("open", "closed")[n]),
                links=[(0, "wearing", 1), (0, "next to", 2)],
                labels=[("kitchen", "bathroom")[n]],
            )
            yield scene(
                f"outdoors-{copy}-{n}",
                ("dog", (20, 200, *((250, 250), (150, 150))[n]), ("running", "lying")[n]),
                ("horse", ((290, 190)[n], 200, *((150, 150), (250, 250))[n])),
                *(("giraffe", (20 + 120 * k, 10, 100, 150)) for k in range((1, 5)[n])),
                labels=["outdoors", ("winter", "summer")[n], ("sunny", "rainy")[n]],
            )
