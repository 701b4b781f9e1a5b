"""The exam's queries against plain Python, each run twice with different parameters."""

import random
from collections import defaultdict

import pytest

from sceneprobe.generators.claims.attribute import Attribute
from sceneprobe.generators.claims.count import Count
from sceneprobe.generators.claims.label import Label
from sceneprobe.generators.claims.presence import Presence
from sceneprobe.generators.claims.relation import Relation
from sceneprobe.generators.composing.branches import matched_paths
from sceneprobe.generators.scene_graph import SIZES
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import open_graph
from sceneprobe.scenes.tables import SALTS, salt_of
from tests.generators.made_up import load, scene

NOUNS = ("dog", "cat", "bench", "man", "woman", "couch")
VALUES, BROADLY = ("red", "blue", "navy", "wood", "metal"), {"navy": "blue"}
RANGES = [(0, SALTS // 8), (SALTS // 8, SALTS)]


def random_scenes():
    chance = random.Random(0)
    for number in range(48):
        things = [(noun, None, chance.choice(VALUES)) for noun in chance.sample(NOUNS, 4)]
        things += [("giraffe", (100 * n, 0, 90, 90)) for n in range(chance.choice((0, 0, 1, 2, 4, 5)))]
        ends = chance.sample([(a, b) for a in range(4) for b in range(a)], 3)
        links = [(a, chance.choice(("near", "behind", "in front of", "larger than")), b) for a, b in ends]
        yield scene(str(number), *things, links=links, labels=chance.choice(([], [], ["winter"], ["summer"])))


def spoken(entity):
    return "person" if entity.name in ("man", "woman") else entity.name


def colors(each):
    values = ((entity, value) for entity in each.entities for value in entity.attributes)
    return [(spoken(entity), BROADLY.get(value, value)) for entity, value in values if value not in ("wood", "metal")]


def depths(each):
    for phrase in (phrase for phrase in each.phrases if phrase.predicate in ("behind", "in front of")):
        a, b = (spoken(each.entities[int(end)]) for end in (phrase.subject, phrase.object))
        if a != b:  # crowd workers' man and woman are both "the person"
            yield frozenset((a, b)), (phrase.predicate == "behind") != (a > b)


def counts(each):
    names = [entity.name for entity in each.entities]
    return [
        (name, names.count(name) * (names.count(name) >= 4))
        for name in ("dog", "cat", "couch", "giraffe")
        if name in names
    ]


def presences(each):
    return [("", entity.name) for entity in each.entities if entity.name in ("dog", "cat", "couch", "giraffe")]


ORACLES = [
    (Attribute, "color", colors),
    (Relation, "spatial", depths),
    (Count, "counting", counts),
    (Presence, "presence", presences),
    (Label, "season", lambda each: [("", label) for label in each.labels]),
]


def test_twins_are_the_images_that_share_a_question_and_differ_in_an_answer(graph_workspace):
    load(graph_workspace, random_scenes())
    with open_graph(graph_workspace) as graph:
        reader = SceneReader(graph, with_candidates=True)
        for kind, category, oracle in ORACLES:
            (query, *_) = kind.twin_queries(reader, category)
            for low, high in RANGES:
                expected, found = defaultdict(lambda: defaultdict(set)), defaultdict(lambda: defaultdict(set))
                for each in (each for each in random_scenes() if low <= salt_of(each.name) < high):
                    for question, answer in oracle(each):
                        expected[question][answer].add(salt_of(each.name))
                for question, answer, _, salt in graph.read(
                    f"exams/twins/{query.name}", low=low, high=high, **query.parameters
                ).rows():
                    found[question][answer].add(salt)
                twins = [sides for sides in expected.values() if len(sides) > 1]
                assert shapes(found.values()) == shapes(twins), category
            assert twins


def test_a_scene_is_read_with_the_relations_between_boxes_that_are_asked_for(graph_workspace):
    load(graph_workspace, random_scenes())
    with open_graph(graph_workspace) as graph:
        reader, images = SceneReader(graph), graph.read("exams/catalogue").select("id", "salt").rows()
        for asked, unread in (((), {"larger than"}), (("larger than",), set()), (SIZES, set())):
            found = {
                each.image.name: sorted(r.predicate for r in each.relations) for each in reader.read(images, asked)
            }
            assert found == {
                each.name: sorted(phrase.predicate for phrase in each.phrases if phrase.predicate not in unread)
                for each in random_scenes()
            }


def shapes(questions):
    return sorted(sorted(sorted(salts) for salts in sides.values()) for sides in questions)


@pytest.mark.parametrize("half", [0, 1])
def test_branches_are_the_paths_of_up_to_two_relations_with_a_value_at_the_end(graph_workspace, half):
    load(graph_workspace, random_scenes())
    with open_graph(graph_workspace) as graph:
        scenes = SceneReader(graph).read(graph.read("exams/catalogue").select("id", "salt").rows()[half::2])
        anchors = {entity: each for each in scenes for entity in each.entities if entity.box is None}
        found = matched_paths(graph, {entity: each.image.salt for entity, each in anchors.items()})

    def steps(graph, entity):
        ends = ((each, {each.subject, each.object}) for each in graph.relations if each.predicate != "larger than")
        return [(each.phrase.id, *(both - {entity})) for each, both in ends if entity in both]

    for anchor, graph in anchors.items():
        paths = [((), anchor), *(((first,), near) for first, near in steps(graph, anchor))]
        paths += [
            ((*path, second), far)
            for path, near in paths[1:]
            for second, far in steps(graph, near)
            if far is not anchor
        ]
        expected = {path for path, _ in paths[1:]} | {(*path, value.id) for path, end in paths for value in end.values}
        assert set(found[anchor.id]) == expected
    assert max(len(path) for paths in found.values() for path in paths) == 3
