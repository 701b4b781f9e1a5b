import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.image_files.copies import ComparedImage, have_copies, is_copy, photo_name
from sceneprobe.scenes.image_files.identity import original_name
from sceneprobe.storage import digest_file
from tests.scenes.samples import blotches


def saved(folder, name, picture):
    picture.save(folder / f"{name}.jpg")
    return ComparedImage(name, folder / f"{name}.jpg", digest_file(folder / f"{name}.jpg"))


def test_edited_copies_are_found_and_another_scene_from_the_same_camera_is_not(tmp_path):
    original, changed = blotches(1), blotches(1)
    changed.paste("black", (70, 50, 82, 62))
    pictures = {
        "smaller": original.resize((100, 100)),
        "turned": original.rotate(90, expand=True),
        "darker": ImageEnhance.Brightness(original).enhance(0.8),
        "gray": ImageOps.grayscale(original),
        "changed": changed,
        "other": blotches(2),
        "blank": Image.new("RGB", (64, 64), "white"),
    }
    others = [saved(tmp_path, "original", original), saved(tmp_path, "dark", Image.new("RGB", (64, 64)))]
    photographs = [saved(tmp_path, name, picture) for name, picture in pictures.items()]
    for _ in ("computed", "cached"):
        assert have_copies(photographs, others, tmp_path / "cache") == [True] * 4 + [False] * 3


def trimmed(picture, left, top, right, bottom):
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    trims=st.tuples(*[st.integers(0, 6)] * 4),
    bars=st.sampled_from([(0, 0, 0, 0), (0, 30, 0, 30), (25, 0, 25, 0), (8, 8, 8, 8), (0, 0, 0, 40)]),
    color=st.sampled_from(["black", "white", (114, 114, 114)]),
    mirrored=st.booleans(),
)
def test_a_trimmed_or_letterboxed_copy_is_found_from_either_side(tmp_path_factory, seed, trims, bars, color, mirrored):
    folder = tmp_path_factory.mktemp("copies")
    copy = ImageOps.expand(trimmed(blotches(seed), *trims), bars, color)
    copies = [saved(folder, "copy", ImageOps.mirror(copy) if mirrored else copy)]
    originals = [saved(folder, str(each), blotches(each)) for each in (seed, seed + 1)]
    assert have_copies(originals, copies, folder) == [True, False]
    assert have_copies(copies, originals, folder) == [True]


def test_scenes_from_a_fixed_camera_are_no_copies_of_each_other_and_a_trimmed_one_finds_its_own(tmp_path):
    def scene(place):
        picture = blotches(1).resize((480, 360))
        x, y = 60 + 45 * (place % 8), 60 + 60 * (place // 8)
        picture.paste(ImageOps.invert(picture.crop((x, y, x + 9, y + 9))), (x, y))
        return picture

    others = [saved(tmp_path, f"old {place}", scene(place)) for place in range(0, 32, 2)]
    new = [saved(tmp_path, f"new {place}", trimmed(scene(place), 14, 11, 14, 11)) for place in range(8)]
    assert have_copies(new, others, tmp_path) == [True, False] * 4


def test_one_plain_shape_at_two_places_is_two_pictures(tmp_path):
    def square_at(x):
        picture = Image.new("RGB", (200, 150), "gray")
        picture.paste("red", (x, 40, x + 60, 100))
        return [saved(tmp_path, str(x), picture)]

    assert have_copies(square_at(50), square_at(60), tmp_path) == [False]


AUGMENTED = "_jpg.rf." + "0f" * 16


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (("a", "1", "pets"), ("b", "1", "zoo"), True),
        (("a", "1", "pets"), ("a", "2", "zoo"), False),
        (("a", None, "pets"), ("a", "2", "zoo"), True),
        (("left/a", "1", "pets"), ("right/a", "2", "pets"), False),
        ((f"train/a{AUGMENTED}", "1", "pets"), ("all/a", "2", "zoo"), True),
        ((f"a{AUGMENTED}", "1", "pets"), (f"b{AUGMENTED}", "2", "pets"), False),
    ],
)
def test_two_images_and_two_sets_of_images_are_judged_by_one_rule(tmp_path, one, other, expected):
    one, other = (ComparedImage(name, None, digest, dataset) for name, digest, dataset in (one, other))
    assert is_copy(one, other) == is_copy(other, one) == have_copies([one], [other], tmp_path)[0] == expected


def test_frames_of_one_video_may_be_twins_but_are_kept_on_one_side(tmp_path):
    others = [ComparedImage(name, None, name, "ours") for name in ("walk.mp4/7", "frame_7")]
    frames = [("walk.mp4/9", "theirs"), ("run.mp4/9", "ours"), ("frame_9", "ours"), ("frame_9", "theirs")]
    frames = [ComparedImage(name, None, name, dataset) for name, dataset in frames]
    assert have_copies(frames, others, tmp_path) == [True, False, True, False]
    assert photo_name("walk.mp4/9") == photo_name("walk.mp4/7")
    assert not is_copy(frames[0], others[0])


def test_files_that_differ_only_in_their_middle_have_different_digests(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(bytes(50_000) + name.encode() + bytes(50_000))
    assert digest_file(tmp_path / "a") != digest_file(tmp_path / "b")


def test_augmented_copies_name_their_original():
    mark = ".rf." + "0f" * 16
    assert original_name(f"train/IMG_7_JPG{mark}") == "IMG_7"
    assert original_name(f"IMG_7_JPG{mark.replace('.', '-')}_jpg{mark}") == "IMG_7"
    assert original_name("train/IMG_7_jpg") == "train/IMG_7_jpg"


def test_a_missing_file_is_refused_rather_than_taken_to_have_no_copy(tmp_path):
    with pytest.raises(SceneprobeError, match="is missing"):
        have_copies([ComparedImage("a", tmp_path / "a.jpg", "0" * 32)], [saved(tmp_path, "b", blotches(1))], tmp_path)
