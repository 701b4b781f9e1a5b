import numpy as np
import pytest
from PIL import ImageColor

from sceneprobe.scenes.colors import COLOR_WORDS, color_shares, possible_color_shares, skin_share


def pixels(*names):
    return np.array([ImageColor.getrgb(name) for name in names], np.uint8)


def words(shares):
    return {word for word, share in shares.items() if share}


@pytest.mark.parametrize(
    ("word", "shades"),
    {
        "black": "black #1c1c24",
        "white": "white ivory #d0d4e0",
        "gray": "gray dimgray",
        "brown": "saddlebrown sienna tan",
        "red": "red maroon crimson",
        "orange": "orange darkorange",
        "yellow": "yellow gold",
        "green": "green lime olive darkgreen",
        "blue": "blue navy skyblue #141e46",
        "purple": "purple indigo blueviolet",
        "pink": "pink hotpink",
    }.items(),
)
def test_each_shade_gets_its_basic_word(word, shades):
    assert color_shares(pixels(*shades.split()))[word] == 1


def test_shares_are_of_all_pixels_in_any_shape():
    shares = color_shares(pixels("red", "red", "red", "blue").reshape(2, 2, 3))
    assert shares == dict.fromkeys(COLOR_WORDS, 0) | {"red": 0.75, "blue": 0.25}


@pytest.mark.parametrize(
    ("shade", "possible"),
    [("teal", "green blue"), ("orangered", "red orange"), ("magenta", "purple pink"), ("#101428", "black blue")],
)
def test_a_shade_between_two_words_may_be_called_either(shade, possible):
    assert words(possible_color_shares(pixels(shade))) == set(possible.split())


def test_the_best_word_is_always_a_possible_one():
    for pixel in np.random.default_rng(0).integers(0, 256, (500, 1, 3), np.uint8):
        assert words(color_shares(pixel)) <= words(possible_color_shares(pixel))


def test_light_and_dark_skin_are_skin_and_plain_colors_are_not():
    assert skin_share(pixels("#f1c2a7", "#c68c64", "#8d5a3c", "#573828")) == 1
    assert skin_share(pixels("red", "orange", "white", "gray", "black", "navy", "green", "hotpink")) == 0
