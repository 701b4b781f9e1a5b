"""The exam's queries against plain Python, each run twice with different parameters."""

import random
from collections import defaultdict

from sceneprobe.graphdb import open_graph
from sceneprobe.scenes.tables import SALTS, SLOTS, salt_of
from tests.generators.made_up import load, scene

NOUNS, VALUES, PREDICATES = ("dog", "cat", "bench", "man", "kite"), ("red", "blue", "green"), ("near", "behind", "on")
RANGES = [(0, SALTS // 3), (SALTS // 3, SALTS)]


def random_scenes():
    chance = random.Random(0)
    for number in range(40):
        things = [(noun, None, chance.choice(VALUES)) for noun in chance.sample(NOUNS, 4)]
        ends = chance.sample([(a, b) for a in range(4) for b in range(4) if a != b], 3)
        yield scene(str(number), *things, links=[(a, chance.choice(PREDICATES), b) for a, b in ends])


def as_sets(frame):
    return {tuple(row[:-1]): set(row[-1]) for row in frame.rows()}


def test_candidates_are_what_the_range_of_images_has(graph_workspace):
    load(graph_workspace, random_scenes())
    with open_graph(graph_workspace) as graph:
        for low, high in RANGES:
            values, places, nouns = defaultdict(set), defaultdict(set), set()
            for each in (each for each in random_scenes() if low <= salt_of(each.name) < high):
                for entity in each.entities:
                    values[entity.name, "color"].update(entity.attributes)
                    nouns.add(entity.name)
                for phrase in each.phrases:
                    a, b = (each.entities[int(end)].name for end in (phrase.subject, phrase.object))
                    places["subject", phrase.predicate, b].add(a)
                    places["predicate", a, b].add(phrase.predicate)
                    places["object", a, phrase.predicate].add(b)
            found = {
                name: as_sets(graph.read(f"exams/other_{name}", low=low, high=high))
                for name in ("values", "relations", "globals")
            }
            assert found["values"] == values
            assert found["relations"] == {frame: words for frame, words in places.items() if len(words) > 1}
            assert found["globals"] == {("made-up", "presence", True): nouns}
        for nouns, animals in ((["dog", "cat", "man"], {"dog", "cat"}), (["dog", "kite"], {"dog"})):
            assert as_sets(graph.read("exams/near_nouns", nouns=nouns))["animal",] == animals


def test_the_next_hop_is_the_least_hash_among_the_phrases_that_touch_the_subgraph(graph_workspace):
    load(graph_workspace, random_scenes())
    chance = random.Random(1)

    def drawn(noise, slot):
        return ((noise + slot * 1103515245) % 2147483647) ** 2 % 2147483647

    with open_graph(graph_workspace) as graph:
        for low, high in RANGES:
            touching = defaultdict(set)
            for name in ("relations", "attributes"):
                for row in graph.read(f"exams/{name}", low=low, high=high).iter_rows(named=True):
                    touching[row["subject"]].add(row["id"] % SLOTS)
                    touching[row["object"]].add(row["id"] % SLOTS)
            images = sorted({key - key % SLOTS for key in touching if isinstance(key, int)})
            draws, expected = [], {}
            for number, image in enumerate(images * 5):
                entities = [image + slot for slot in chance.sample(range(4), 2)]
                noise, sayable = chance.randrange(1 << 31), chance.sample(range(7), 3)
                draws.append({"draw": number, "noise": noise, "entities": entities, "sayable": sayable})
                if slots := set(sayable) & (touching[entities[0]] | touching[entities[1]]):
                    expected[number] = min((drawn(noise, slot), slot) for slot in slots)[1]
            assert dict(graph.read("exams/next_hop", low=low, high=high, draws=draws).rows()) == expected
            assert len(set(expected.values())) == 7
