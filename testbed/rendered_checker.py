"""Judges an exported exam's labels against rendered scenes' graphs. Uses nothing of Sceneprobe's.

Of a row it reads only the image, the view, the text and the label. Each statement is judged twice: strictly, where only
what is plain to see holds, and leniently, where all that is arguable does. A true statement must hold strictly, of
every thing that "the" could point at. A false one must fail on both readings.

    python -m testbed.rendered_checker EXAM.jsonl sceneGraphs.json
"""

import json
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

from testbed.rendered_grammar import Meaning, Referent, parse

RECOGNISABLE = 0.25  # of a thing's box, left in a crop
CONVERSES = {"right": "left", "lower": "higher", "smaller": "larger"}


class Thing(NamedTuple):
    name: str
    values: list[str]
    left: float
    top: float
    right: float
    bottom: float

    x = property(lambda self: (self.left + self.right) / 2)
    y = property(lambda self: (self.top + self.bottom) / 2)
    area = property(lambda self: (self.right - self.left) * (self.bottom - self.top))


class ShownScene:
    """What a view of a scene shows."""

    def __init__(self, graph: dict, view: dict | None, strict: bool) -> None:
        x, y, self.width, self.height = (view and view["crop"]) or (0, 0, graph["width"], graph["height"])
        self.strict, self.location, self.named = strict, graph["location"], defaultdict(list)
        for each in graph["objects"].values():
            left, right = max(each["x"] - x, 0), min(each["x"] + each["w"] - x, self.width)
            top, bottom = max(each["y"] - y, 0), min(each["y"] + each["h"] - y, self.height)
            if view and view["mirror"]:
                left, right = self.width - right, self.width - left
            thing = Thing(each["name"], each["attributes"], left, top, right, bottom)
            if right > left and bottom > top and thing.area >= strict * RECOGNISABLE * each["w"] * each["h"]:
                self.named[thing.name].append(thing)

    def outcomes(self, meaning: Meaning) -> set[bool]:
        """The truth values that the statement takes, over every choice of the things that "the" could mean."""
        found: dict[tuple, bool] = defaultdict(bool)
        for things in product(*(self.named[referent.noun] for referent in meaning.referents)):
            chosen = dict(zip(meaning.referents, things, strict=True))
            if self._all_hold(meaning.descriptions, chosen):
                pointed_at = tuple(id(thing) for referent, thing in chosen.items() if referent.definite)
                found[pointed_at] |= self._all_hold(meaning.assertions, chosen)
        return set(found.values())

    def _all_hold(self, conditions: list[tuple], chosen: dict[Referent, Thing]) -> bool:
        return all(self._holds(*(chosen.get(term, term) for term in condition)) for condition in conditions)

    def _holds(self, what: str, a, b=None, number=None) -> bool:
        match what:
            case "place":
                return self.location == a
            case "is":
                return b in a.values
            case "count":
                noun, value = a
                count = sum(value is None or value in thing.values for thing in self.named[noun])
                return {"exactly": count == number, "at least": count >= number, "fewer than": count < number}[b]
            case "side":
                others = [self._holds(b, a, other) for other in self.named[a.name] if other is not a]
                return bool(others) and all(others) if self.strict else any(others) or not others
            case "half":
                return self._in_half(a, b)
            case "span":
                share = (a.right - a.left) / self.width if number == "width" else (a.bottom - a.top) / self.height
                return (share - 0.5 if b == "more" else 0.5 - share) > (0.1 if self.strict else -0.1)
        if what in CONVERSES:
            what, a, b = CONVERSES[what], b, a
        return a is not b and (_plainly if self.strict else _arguably)(what, a, b)

    def _in_half(self, thing: Thing, half: str) -> bool:
        across = half in ("left", "right")
        start, end, length = (thing.left, thing.right, self.width) if across else (thing.top, thing.bottom, self.height)
        first = (length / 2 - start) / (end - start)
        return (first if half in ("left", "top") else 1 - first) > (0.75 if self.strict else 0.25)


def _gaps(a: Thing, b: Thing) -> tuple[float, float]:
    return max(a.left - b.right, b.left - a.right), max(a.top - b.bottom, b.top - a.bottom)


def _plainly(relation: str, a: Thing, b: Thing) -> bool:
    across, down = _gaps(a, b)
    over = b.left <= a.x <= b.right
    return {
        "left": a.x < b.left and a.right < b.x,
        "higher": a.y < b.top and a.bottom < b.y,
        "larger": a.area >= 1.5 * b.area,
        "on": over and abs(a.bottom - b.top) <= 2,
        "inside": b.name == "tent" and over and b.top < a.top and a.bottom <= b.bottom,
        "next to": 0 <= across <= 25 and down < 0,
        "above": over and a.bottom <= b.top,
        "under": across < 0 and b.top < a.top and (down > 0 or b.name == "table"),
    }[relation]


def _arguably(relation: str, a: Thing, b: Thing) -> bool:
    across, down = _gaps(a, b)
    return {
        "left": a.x < b.x,
        "higher": a.y < b.y,
        "larger": a.area > b.area / 1.5,
        "on": across < 0 and down <= 5 and a.y < b.y,
        "inside": across < 0 and down < 0 and a.area < b.area,
        "next to": across <= 40 and down <= 10,
        "above": a.y < b.y,
        "under": a.y > b.y,
    }[relation]


def verdict(text: str, graph: dict, view: dict | None = None) -> bool | None:
    """None where people could disagree. Raises `Unparsed` for a text that it does not understand in full."""
    meaning = parse(text)
    strict, lenient = (ShownScene(graph, view, strict).outcomes(meaning) for strict in (True, False))
    if strict == {True}:
        return True
    return None if True in strict | lenient else False


def wrong_rows(rows: list[dict], graphs: dict) -> list[dict]:
    judged = ((row, verdict(row["text"], graphs[row["image"].rpartition("/")[2]], row["view"])) for row in rows)
    return [
        {key: row[key] for key in ("image", "view", "text", "label")} | {"verdict": found}
        for row, found in judged
        if found is not row["label"]
    ]


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


if __name__ == "__main__":
    exam, scenes = map(Path, sys.argv[1:])
    wrong = wrong_rows(read_rows(exam), json.loads(scenes.read_text()))
    print(*wrong, f"{len(wrong)} wrong labels", sep="\n")
    sys.exit(bool(wrong))
