import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.classes.class_file import class_meanings, write_draft
from sceneprobe.language.classes.extension import classes_extension
from sceneprobe.language.classes.meaning import unused_noun
from sceneprobe.language.classes.names import guess_meanings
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


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("giant-panda", "a giant panda"),
        ("red-panda", "a red panda"),
        ("rolled-in_scale", "a rolled-in scale"),
        ("brown_spot", "a brown spot"),
        ("zebra crossing", "a zebra crossing"),
        ("big truck", "a big truck"),
        ("short", "a short"),
        ("lorry", "a lorry"),
        ("nuclei", "a nucleus"),
    ],
)
def test_a_name_keeps_the_users_words_and_is_one_noun(lexicon, name, words):
    meaning = guess_meanings([name, "bolt"], lexicon)[name]
    assert (meaning.words(lexicon), meaning.values) == (words, ())


@pytest.mark.parametrize("name", ["rolled-in scale", "giant panda", "red panda", "open circuit", "white blood cell"])
def test_a_typed_term_is_not_split_into_a_value_and_a_noun(lexicon, name):
    assert lexicon.parse_noun(name.replace(" ", "_")) == (name, False, ())


def test_a_garment_that_is_not_named_is_kept_out_until_the_user_names_it(tmp_path, lexicon):
    guesses = guess_meanings(["wear", "no_wear"], lexicon)
    assert {(each.use, each.guessed) for each in guesses.values()} == {(False, "it does not say what is worn")}
    (tmp_path / "c.toml").write_text('[no_wear]\nnoun = "person"\nvalues = ["not wearing a reflective vest"]')
    meaning = class_meanings(guesses, tmp_path / "c.toml", lexicon)["no_wear"]
    assert (meaning.use, meaning.statement(lexicon)) == (True, "Someone is not wearing a reflective vest.")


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
        ('[dog]\ncontext = "Pets."', "move context to the top"),
        ('contxt = "Pets."', '"contxt" stands under no class'),
        ('[dog]\ncomplete = "yes"', "class 'dog'.*complete"),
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
