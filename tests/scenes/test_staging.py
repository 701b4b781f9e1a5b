import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes import geometry, staging
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Source
from tests.generators.made_up import LEFT, RIGHT, scene, sixteen_categories

LEXICON = Lexicon()


@pytest.fixture
def staged(tmp_path):
    def stage(*scenes, exhaustive=False):
        source = Source("d", "gqa", iter(scenes), exhaustive=exhaustive)
        result = staging.stage(source, LEXICON, tmp_path)
        result.notes = source.notes
        result.entities = pl.read_parquet(tmp_path / "entities.parquet")
        names = dict(result.entities.select("id", "name").rows())
        result.phrases = {
            (names[subject] if table != "globals" else amount[0], predicate, names.get(target, target)): origin
            for table in ("relations", "attributes", "globals")
            for subject, predicate, target, origin, *amount in pl.read_parquet(tmp_path / f"{table}.parquet")
            .select("subject", "predicate", "object", "origin", "^amount$")
            .rows()
        }
        return result

    return stage


def annotated(result):
    return {phrase for phrase, origin in result.phrases.items() if origin == "annotated"}


def test_case_number_tense_and_aliases_get_one_spelling(staged):
    things = ("Guy", None), ("Red Hats", None, "Grey"), ("table", None), ("wood", None)
    result = staged(scene("1", *things, links=[(0, "WEARS", 1), (1, "worn by", 0), (2, "made of", 3)]))
    assert annotated(result) == {
        ("man", "wearing", "hat"),
        ("hat", "is", "red"),
        ("hat", "is", "gray"),
        ("table", "made of", "wood"),
    }
    assert result.entities.filter("plural")["key"].to_list() == ["d/1/red hats#1"]


def test_a_thing_boxed_twice_is_merged_with_all_its_phrases(staged):
    things = ("dog", LEFT, "black"), ("dog", (25, 205, 200, 200), "wet"), ("cat", RIGHT)
    result = staged(scene("1", *things, links=[(1, "watching", 2), (0, "near", 1), (0, "near", 7)]))
    assert result.entities["key"].to_list() == ["d/1/cat@400,200,200,200", "d/1/dog@20,200,200,200"]
    assert annotated(result) == {("dog", "is", "black"), ("dog", "is", "wet"), ("dog", "watching", "cat")}
    assert result.notes == {
        "merged things that were boxed more than once": 1,
        "skipped relations with an end that does not exist": 1,
        "skipped relations with no predicate, or of a thing to itself": 1,
    }
    assert len(staged(scene("1", *things), exhaustive=True).entities) == 3


def test_boxes_are_cut_to_the_image(staged):
    result = staged(scene("1", ("cat", (-10, 400, 110, 200)), ("dog", (700, 0, 10, 10)), ("pig", (5, 5, -3, 9))))
    assert result.entities.select("x", "y", "w", "h").rows() == [(0, 400, 100, 80), (None,) * 4, (None,) * 4]


def test_boxes_and_names_give_derived_phrases(staged):
    things = (
        ("man", (20, 20, 250, 250)),
        ("toilet", (400, 350, 100, 100)),
        ("cup", (0, 0, 9, 9)),
        ("cup", (50, 0, 9, 9)),
    )
    result = staged(scene("1", *things, links=[(0, "standing next to", 1)]))
    assert result.phrases.keys() - annotated(result) == {
        *(("man", predicate, "toilet") for predicate in ("to the left of", "higher than", "larger than")),
        ("man", "is", "standing"),
        *((None, "contains", noun) for noun in ("man", "toilet", "cup")),
        (2, "counts", "cup"),
        (None, "is", "indoor"),
        (None, "is", "bathroom"),
    }


def test_a_place_needs_evidence_that_agrees_unless_it_is_labelled(staged):
    things = ("toilet", None), ("sidewalk", None), ("snow", None)
    assert not [phrase for phrase in staged(scene("1", *things)).phrases if phrase[1] == "is"]
    labelled = staged(scene("1", *things, labels=["Outdoors"]))
    assert [phrase for phrase in labelled.phrases if phrase[1] == "is"] == [(None, "is", "outdoor")]


def test_the_fingerprint_follows_content_and_not_order_or_batching(staged, monkeypatch):
    scenes = list(sixteen_categories())
    fingerprint = staged(*scenes).fingerprint
    monkeypatch.setattr(staging, "BATCH_ROWS", 20)
    for each in scenes:
        random.Random(0).shuffle(each.entities)
    assert staged(*reversed(scenes)).fingerprint == fingerprint
    scenes[0].phrases[0].predicate = "holding"
    assert staged(*scenes).fingerprint != fingerprint


boxes = st.builds(Box, *(st.integers(low, 30) for low in (0, 0, 1, 1)))


@given(boxes, boxes)
def test_geometry_agrees_with_pixels_and_with_itself_on_columns(a, b):
    pixels = [{(x, y) for x in range(box.x, box.x + box.w) for y in range(box.y, box.y + box.h)} for box in (a, b)]
    assert geometry.shared_area(a, b) == len(pixels[0] & pixels[1])
    assert not (geometry.are_apart(a, b) and pixels[0] & pixels[1])
    frame = pl.DataFrame([(*a, *b)], [*"xywh", "x2", "y2", "w2", "h2"], orient="row")
    for holds in (geometry.is_left_of, geometry.is_higher_than, geometry.is_larger_than):
        assert not (holds(a, b) and holds(b, a))
        assert frame.select(holds(geometry.box_columns(), geometry.box_columns("2"))).item() == holds(a, b)
