import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sceneprobe.exams.statement import View
from sceneprobe.exams.views import UnreadableImage, apply_view, load_image, load_view

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def halves(size=(64, 32)):
    """Red on the left, blue on the right."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1]))
    return image


def colors(image):
    assert image.mode == "RGB"
    return [pytest.approx(image.getpixel((x, image.height // 2)), abs=6) for x in (1, image.width - 2)]


@pytest.mark.parametrize(("mode", "file"), [("CMYK", "a.jpg"), ("CMYK", "a.tif"), ("P", "a.gif"), ("RGBA", "a.png")])
def test_color_modes_keep_their_colors(tmp_path, mode, file):
    halves().convert(mode).save(tmp_path / file)
    assert colors(load_image(tmp_path / file)) == [RED, BLUE]


@pytest.mark.parametrize("file", ["a.png", "a.tif", "a.pgm"])
def test_16_bit_grey_is_scaled_not_clipped(tmp_path, file):
    Image.fromarray(np.repeat([[64 * 257] * 4 + [192 * 257] * 4], 4, axis=0).astype(np.uint16)).save(tmp_path / file)
    assert colors(load_image(tmp_path / file)) == [(64, 64, 64), (192, 192, 192)]


@pytest.mark.parametrize("file", ["a.png", "a.gif"])
def test_transparent_parts_are_white_whatever_color_they_hide(tmp_path, file):
    image = halves().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 32, 32))
    image.save(tmp_path / file)
    assert colors(load_image(tmp_path / file)) == [WHITE, BLUE]


def test_a_crop_is_taken_after_turning_the_image_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    halves().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert colors(load_image(tmp_path / "a.jpg")) == [RED, BLUE]
    assert colors(load_view(tmp_path / "a.jpg", View((40, 0, 24, 32)))) == [BLUE, BLUE]


def test_the_crop_comes_before_the_mirror():
    assert colors(apply_view(halves(), View((0, 0, 20, 32), mirror=True))) == [RED, RED]
    assert colors(apply_view(halves(), View(mirror=True))) == [BLUE, RED]


def test_a_crop_is_scaled_to_a_smaller_copy():
    crop = apply_view(halves(), View((320, 0, 320, 160)), size=(640, 320))
    assert (crop.size, colors(crop)) == ((32, 16), [BLUE, BLUE])


@given(st.integers(0, 639), st.integers(0, 319), st.integers(1, 900), st.integers(1, 900))
def test_a_crop_that_starts_inside_is_never_empty_or_padded(x, y, width, height):
    crop = apply_view(Image.new("RGB", (64, 32), RED), View((x, y, width, height)), size=(640, 320))
    assert crop.getcolors() == [(crop.width * crop.height, RED)]


def test_a_crop_outside_the_image_is_refused():
    with pytest.raises(UnreadableImage, match="outside"):
        apply_view(halves(), View((70, 0, 10, 10)))


def test_unreadable_files_name_their_cause(tmp_path, monkeypatch):
    halves((640, 320)).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:2000])
    (tmp_path / "empty.jpg").touch()
    for file, cause in {"cut.jpg": "truncated", "empty.jpg": "not an image", "gone.jpg": "No such file"}.items():
        with pytest.raises(UnreadableImage, match=f"{file}: .*{cause}"):
            load_image(tmp_path / file)
    monkeypatch.setattr("sceneprobe.scenes.image_files.pixels.MAX_PIXELS", 1000)
    with pytest.raises(UnreadableImage, match="more than 1,000 pixels"):
        load_image(tmp_path / "whole.jpg")
