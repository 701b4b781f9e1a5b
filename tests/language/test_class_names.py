import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.class_extension import classes_extension
from sceneprobe.language.class_file import class_meanings, write_draft
from sceneprobe.language.class_meaning import unused_noun
from sceneprobe.language.class_names import guess_meanings
from sceneprobe.language.lexicon import Lexicon

NAMES = {
    "white-bishop": "a white bishop",
    "traffic-light-red": "a red traffic light",
    "trafficLight-Yellow": "a yellow traffic light",
    "NO-Hardhat": "a person who is not wearing a hard hat",
    "Hardhat": "a person who is wearing a hard hat",
    "worker_without_gloves": "a worker who is not wearing gloves",
    "RBC": "an RBC",
    "usb_port": "a USB port",
    "mouse_(computer_equipment)": "a mouse",
    "dog-pug": "a pug",
    "hot dog": "a hot dog",
    "E-Scooter": "an e-scooter",
    "Platelets": "a platelet",
    "machinery": "machinery",
    "03_sign_stop": "a stop sign",
    **dict.fromkeys(
        ("5 peso", "10 peso", "class_0", "7", "damaged", "no-parking", "other", "\u732b", "Fall-Detected", "arrow left")
    ),
}


def test_class_names_come_out_in_english_or_stay_out(lexicon):
    meanings = guess_meanings(list(NAMES), lexicon)
    assert {name: each.words(lexicon) if each.use else None for name, each in meanings.items()} == NAMES
    assert [name for name, each in meanings.items() if each.use and each.guessed][-2:] == ["Platelets", "03_sign_stop"]


def test_the_draft_reads_back_as_it_was_guessed(tmp_path, lexicon):
    guessed = class_meanings(guess_meanings(list(NAMES), lexicon), tmp_path / "c.toml", lexicon)
    write_draft(guessed, tmp_path / "c.toml", lexicon)
    assert class_meanings(guess_meanings(list(NAMES), lexicon), tmp_path / "c.toml", lexicon) == guessed


def test_sibling_classes_rule_each_other_out(lexicon):
    names = [
        "Hardhat",
        "NO-Hardhat",
        "NO-Vest",
        "fish",
        "shark",
        "dog",
        "puppy",
        "king",
        "queen",
        "rook",
        "bishop",
        "A1",
    ]
    extended = Lexicon([classes_extension(guess_meanings(names, lexicon), lexicon)])
    assert extended.excludes("wearing a hard hat", "not wearing a hard hat")
    assert not extended.excludes("wearing a hard hat", "not wearing a vest")
    assert [extended.could_be_same(*pair) for pair in (("fish", "shark"), ("king", "queen"), ("dog", "puppy"))] == [
        False,
        False,
        True,
    ]
    assert (extended.noun("bishop").kind, extended.noun(unused_noun("A1")).kept_out) == ("object", True)


def test_corrections_win_and_outlast_a_new_draft(tmp_path, lexicon):
    path = tmp_path / "c.toml"
    write_draft(guess_meanings(["D00", "bacterium"], lexicon), path, lexicon)
    text = path.read_text().replace('noun = "d00"', 'noun = "crack"').replace("use = false", "use = true")
    path.write_text(text.replace('"bacteriums"', '"bacteria"'))
    write_draft(guess_meanings(["D00", "bacterium", "dog"], lexicon), path, lexicon)
    meanings = class_meanings(guess_meanings(["D00", "bacterium", "dog"], lexicon), path, lexicon)
    extended = Lexicon([classes_extension(meanings, lexicon)])
    assert [extended.noun(each.noun).plural for each in meanings.values() if each.use] == ["cracks", "bacteria", "dogs"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[dog]\nnoun = dog", "line 2"),
        ('[dog]\nnoun = "dog"\nplurals = "dogs"', "class 'dog'.*plurals"),
        ('[dog]\nnoun = "dog"\nrules_out = ["cta"]', "'cta', which is no class"),
    ],
)
def test_a_faulty_class_file_is_refused(tmp_path, lexicon, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(SceneprobeError, match=message):
        class_meanings(guess_meanings(["dog"], lexicon), tmp_path / "c.toml", lexicon)


def test_values_that_classes_set_against_each_other_share_a_group(lexicon):
    names = ["fresh apple", "rotten apple", "large-vehicle", "small-vehicle"]
    extended = Lexicon([classes_extension(guess_meanings(names, lexicon), lexicon)])
    fresh, rotten, large = map(extended.value, ("fresh", "rotten", "large"))
    assert (fresh.group, fresh.declared, large.declared) == (rotten.group, True, True)
    assert extended.excludes("fresh", "rotten")
    assert not extended.excludes("fresh", "ripe")


def test_kinds_of_fish_have_no_plural_ending(lexicon):
    assert [lexicon.noun(name).plural for name in ("jellyfish", "clownfish")] == ["jellyfish", "clownfish"]
