"""Measures the search for copies: how many edited photographs it finds, and how many different ones it mistakes.

With `--sizes 4000 16000` it instead times the search among that many made-up photographs.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from benchmarks import DATA
from sceneprobe.scenes.image_files.copies import ComparedImage, have_copies

COPIED = 30  # photographs of each data set get a copy with each edit


def trimmed(image, left, top, right, bottom):
    return image.crop((image.width * left, image.height * top, image.width * (1 - right), image.height * (1 - bottom)))


EDITS = {
    "saved at quality 40": lambda image: image,
    "halved": lambda image: image.reduce(2),
    "stretched square": lambda image: image.resize((416, 416)),
    "mirrored": ImageOps.mirror,
    "turned a quarter": lambda image: image.rotate(90, expand=True),
    "darkened 20%": lambda image: ImageEnhance.Brightness(image).enhance(0.8),
    "brightened 15%": lambda image: ImageEnhance.Brightness(image).enhance(1.15),
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(1.5)),
    "gray": ImageOps.grayscale,
    "3% trimmed from each edge": lambda image: trimmed(image, *[0.03] * 4),
    "8% trimmed from each edge": lambda image: trimmed(image, *[0.08] * 4),
    "5% trimmed from two edges": lambda image: trimmed(image, 0.05, 0, 0, 0.05),
    "black bars": lambda image: ImageOps.pad(image, (640, 640)),
    "a black border": lambda image: ImageOps.expand(image, image.width // 20),
    "trimmed, mirrored, gray bars": lambda image: ImageOps.pad(
        ImageOps.mirror(trimmed(image, *[0.03] * 4)), (640, 300), color=(114, 114, 114)
    ),
}


def photographs(files):
    """The files under meaningless names, so that only their pixels can show which are copies."""
    return [ComparedImage(str(file.stat().st_ino), file) for file in files]


def edited_copies(files, folder):
    for title, edit in EDITS.items():
        copies = [folder / f"{title} {number}.jpg" for number in range(COPIED)]
        for file, copy in zip(files[:: len(files) // COPIED], copies, strict=False):
            with Image.open(file) as image:
                edit(image.convert("RGB")).save(copy, quality=40 if "40" in title else 85)
        print(f"  {title}: {sum(have_copies(photographs(copies), photographs(files), folder))} of {COPIED} found")


def chess_positions():
    """Each board's pieces, with the rough place of each."""
    positions = {}
    for file in (DATA / "chess").glob("*/_annotations.coco.json"):
        content = json.loads(file.read_text())
        for image in content["images"]:
            marks = [mark for mark in content["annotations"] if mark["image_id"] == image["id"]]
            positions[file.with_name(image["file_name"])] = [(mark["category_id"], *mark["bbox"][:2]) for mark in marks]
    return positions


def is_same_position(one, other):
    def has(piece, x, y):
        return any(piece == kind and abs(x - left) + abs(y - top) < 15 for kind, left, top in other)

    return len(one) == len(other) and all(has(*piece) for piece in one)


def accuracy():
    positions = chess_positions()
    for name in ("visual-genome", "aquarium", "safety", "chess"):
        files = sorted((DATA / name).rglob("*.jpg"))
        held, others = files[::5], [file for number, file in enumerate(files) if number % 5]
        if name == "chess":  # Some positions were photographed twice, and those are rightly copies.
            held = [one for one in held if not any(is_same_position(positions[one], positions[two]) for two in others)]
        with tempfile.TemporaryDirectory() as folder:
            taken = have_copies(photographs(held), photographs(others), Path(folder))
            print(f"{name}: {sum(taken)} of {len(held)} taken for copies of the rest")
            edited_copies(others, Path(folder))


def speed(sizes):
    """Times the search on images that each blend two real crops. One in a hundred is a trimmed copy of another."""
    sources = [Image.open(file).convert("RGB") for file in sorted((DATA / "vqa" / "images").glob("*.jpg"))]
    draw = random.Random(0)

    def crop():
        left, top = draw.randrange(64), draw.randrange(64)
        return draw.choice(sources).crop((left, top, left + 192, top + 192))

    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{number}.jpg") for number in range(max(sizes))]
        picture = None
        for number, file in enumerate(files):
            is_copy = number % 100 == 1
            picture = trimmed(picture, *[0.03] * 4) if is_copy else Image.blend(crop(), crop(), 0.5)
            picture.save(file)
        for size in sizes:
            held, others = files[:size:5], [file for number, file in enumerate(files[:size]) if number % 5]
            for state in ("first time", "cached"):
                start = time.process_time()
                found = have_copies(photographs(held), photographs(others), Path(scratch, f"cache-{size}"))
                seconds = time.process_time() - start
                print(f"{size:,} photographs, {state}: {seconds:.1f} CPU s; {sum(found)} of {size // 100} copies found")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+")
    sizes = parser.parse_args().sizes
    speed(sizes) if sizes else accuracy()
