import pytest

from sceneprobe.language.labels import global_reading, label_attribute, label_global, label_relation, label_triplet

# The examples of appendix 1 in Xie and Liu (2024), doi:10.1007/s12559-024-10351-8.
APPENDIX = {
    "scene": ["scene, is, indoor", "scene, is, outdoor"],
    "room": ["location, is, living room", "it, is in, bathroom"],
    "season": ["season, is, winter", "it, is, spring"],
    "weather": ["it, is, rainy", "weather, is, snowy"],
    "counting": ["people, accumulate, two", "cats, accumulate, five"],
    "presence": ["vehicles, are, present", "bottle, is, present"],
    "compare": ["brownies, are larger than, plate", "tree in [248,55,64,34], is taller than, tree in [245,92,26,16]"],
    "color": ["cat, is, black", "eyes, are, blue"],
    "shape": ["hair, is, curly", "speaker, is, round"],
    "material": ["table, is made of, glass", "floor, is made of, wood"],
    "attribute": ["door, is, open", "box, is, empty"],
    "possession": ["boy, is with, dirty hands", "girl, is with, long hair"],
    "spatial": ["mountain, is behind, train"],
    "activity": ["children, play, table tennis", "girl, eat, pizza"],
    "movement": ["birds, fly in, sky", "signal lamp, stands on the side of, road"],
    "sentiment": ["kids, are, happy", "man, looks, sad"],
}


@pytest.mark.parametrize(("category", "triplet"), [(c, t) for c, triplets in APPENDIX.items() for t in triplets])
def test_the_papers_examples_get_their_category(lexicon, category, triplet):
    assert label_triplet(lexicon, *triplet.split(", ")).category == category


@pytest.mark.parametrize(
    ("triplet", "category", "spatial"),
    [
        ("man, is walking across, street", "activity", True),
        ("man, walk toward, bench", "activity", True),
        ("cat, climb up, tree", "movement", True),
        ("girl, eat, pizza", "activity", False),
    ],
)
def test_an_action_may_be_spatial_as_well(lexicon, triplet, category, spatial):
    assert label_triplet(lexicon, *triplet.split(", "))[:2] == (category, spatial)


def test_all_four_labels(lexicon):
    assert label_relation(lexicon, "man", "hugging", "girl") == ("activity", False, "dynamic", "local", "H-H")
    assert label_relation(lexicon, "hat", "on", "man") == ("spatial", True, "postpositive", "local", "H-O")
    assert label_attribute(lexicon, "cat", "sleeping") == ("movement", False, "special-dynamic", "local", "O-A")
    assert label_attribute(lexicon, "skier", "happy") == ("sentiment", False, "prepositive", "local", "H-A")
    assert label_global(lexicon, "counts", "person") == ("counting", False, "prepositive", "global", "H-A")


def test_a_passive_triplet_is_labelled_by_who_acts(lexicon):
    assert label_triplet(lexicon, "horse", "ridden by", "woman").category == "activity"


def test_a_snowy_hill_is_not_the_weather(lexicon):
    assert label_triplet(lexicon, "hill", "is", "snowy").category == "attribute"


def test_an_unknown_value_has_no_global_label(lexicon):
    assert label_global(lexicon, "is", "zorbish") is None


@pytest.mark.parametrize(
    ("triplet", "reading"),
    [
        ("The scene, is, Indoors", ("is", "indoor", None)),
        ("it, is in, the bathroom", ("is", "bathroom", None)),
        ("cats, accumulate, five", ("counts", "cat", 5)),
        ("people, count, 12", ("counts", "person", 12)),
        ("bottle, is, present", ("contains", "bottle", None)),
        ("weather, is, clear", ("is", "cloudless", None)),
        ("room, is, kitchen", ("is", "kitchen", None)),
        ("room, is, messy", None),
        ("picture, in, frame", None),
        ("toilet, is in, bathroom", None),
    ],
)
def test_triplets_that_speak_of_the_whole_image(lexicon, triplet, reading):
    assert global_reading(lexicon, *triplet.split(", ")) == reading
