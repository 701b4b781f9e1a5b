"""Makes a large GQA-layout file by recombining the real graphs in ../shared/data.

    python -m benchmarks.scale.large_graph [IMAGES]

Each image is a real Visual Genome scene with its boxes moved a little, and a few things from a second one. Some names
are swapped for GQA's nouns and Visual Genome's rare ones, and attributes and further relations are drawn at GQA's
frequencies, which gives a long-tailed vocabulary. As in GQA, most relations say left or right.
"""

import json
import random
import sys
from itertools import accumulate, permutations

from benchmarks import CACHE, DATA
from sceneprobe.storage import replacing

BORROWED_THINGS = 5
ATTRIBUTES_PER_THING = 0.6
DRAWN_RELATIONS = 5
SIDE_RELATIONS = 39


class Vocabulary:
    def __init__(self, frequencies):
        self.words = list(frequencies)
        self.totals = list(accumulate(frequencies.values()))

    @classmethod
    def counted(cls, name, separator):
        rows = (line.split(separator) for line in (DATA / "vocabulary" / name).read_text().splitlines())
        return cls({row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()})

    @classmethod
    def zipfian(cls, name):
        lines = (DATA / "vocabulary" / name).read_text().splitlines()
        return cls({line.split(",")[0]: 1 / rank for rank, line in enumerate(lines, 10)})

    def draw(self, rng):
        return rng.choices(self.words, cum_weights=self.totals)[0]


class Recombiner:
    def __init__(self):
        self.rng = random.Random(0)
        self.real = list(json.loads((DATA / "visual-genome" / "sceneGraphs.json").read_text()).values())
        self.nouns = Vocabulary.counted("objects.txt", ",")
        self.attributes = Vocabulary.counted("attributes.txt", ";")
        self.predicates = Vocabulary.counted("relations.txt", ",")
        self.rare_nouns = Vocabulary.zipfian("object_alias.txt")
        self.rare_predicates = Vocabulary.zipfian("predicate_alias.txt")

    def scene(self, number):
        rng = self.rng
        base, other = rng.sample(self.real, 2)
        ids = {old: str(number * 1000 + place) for place, old in enumerate(base["objects"])}
        things = {ids[old]: self.thing(thing, base, base) for old, thing in base["objects"].items()}
        for old, thing in base["objects"].items():
            things[ids[old]]["relations"] = [{**each, "object": ids[each["object"]]} for each in thing["relations"]]
        for thing in list(other["objects"].values())[:BORROWED_THINGS]:
            things[str(number * 1000 + len(things))] = self.thing(thing, other, base)
        self.relate(things)
        scene = {"width": base["width"], "height": base["height"], "objects": things}
        if rng.random() < 0.2:
            scene["location"] = rng.choice(["indoors", "outdoors"])
        if scene.get("location") == "outdoors" and rng.random() < 0.4:
            scene["weather"] = rng.choice(["sunny", "cloudy", "rainy", "foggy", "clear"])
        return scene

    def thing(self, real, origin, target):
        rng = self.rng
        chance = rng.random()
        name = real["name"] if chance < 0.65 else (self.nouns if chance < 0.95 else self.rare_nouns).draw(rng)
        thing = {"name": name}
        for start, length, side in (("x", "w", "width"), ("y", "h", "height")):
            scale = target[side] / origin[side]
            thing[start] = min(target[side] - 2, max(0, round(real[start] * scale + rng.uniform(-8, 8))))
            thing[length] = max(2, min(target[side] - thing[start], round(real[length] * scale)))
        drawn = [self.attributes.draw(rng) for _ in range(3) if rng.random() < ATTRIBUTES_PER_THING / 3]
        return thing | {"attributes": real["attributes"] + drawn, "relations": []}

    def relate(self, things):
        rng = self.rng
        pairs = list(permutations(things, 2))
        for place, (a, b) in enumerate(rng.sample(pairs, min(len(pairs), DRAWN_RELATIONS + SIDE_RELATIONS))):
            if place < DRAWN_RELATIONS:
                name = (self.predicates if rng.random() < 0.95 else self.rare_predicates).draw(rng)
            else:
                centres = [things[end]["x"] + things[end]["w"] / 2 for end in (a, b)]
                name = "to the left of" if centres[0] < centres[1] else "to the right of"
            things[a]["relations"].append({"name": name, "object": b})


def large_file(images=100_000):
    """The file for that many images, made the first time that it is asked for."""
    path = CACHE / f"large-{images}" / "sceneGraphs.json"
    if not path.exists():
        recombiner = Recombiner()
        with replacing(path) as draft, draft.open("w") as file:
            for number in range(images):
                file.write(f'{", " if number else "{"}"{3_000_000 + number}": {json.dumps(recombiner.scene(number))}')
            file.write("}")
    return path


if __name__ == "__main__":
    print(large_file(*map(int, sys.argv[1:])))
