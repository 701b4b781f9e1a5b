"""A small YOLO export with subsets of its own, in which every photograph shows one dog or one cat."""

from tests.scenes.samples import blotches


def write_pets(folder, **sizes):
    for subset, size in sizes.items():
        for kind in ("images", "labels"):
            (folder / subset / kind).mkdir(parents=True)
        for number in range(size):
            blotches(f"{subset}{number}").save(folder / subset / "images" / f"{subset}{number}.jpg")
            (folder / subset / "labels" / f"{subset}{number}.txt").write_text(f"{number % 2} 0.5 0.5 0.5 0.7\n")
    (folder / "data.yaml").write_text("names: [dog, cat]\n")
    return folder


def likes_dogs(image, statements):
    return [1.5 if "dog" in statement else -1.5 for statement in statements]
