"""Reads the generator's training examples from a folder of VQA v2 or Visual7W files."""

import re
from collections import Counter
from pathlib import Path

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.answers import plain_answer, words_of
from sceneprobe.models.imvqg.answers import CATEGORY_OF
from sceneprobe.models.imvqg.examples import Example, Shown
from sceneprobe.scenes.image_files.folders import is_image

Pair = tuple[str, str, str]  # image id, question, answer


def read_vqa(folder: Path, notes: Counter[str]) -> list[Example]:
    """The questions whose image is somewhere under `folder` and whose answer has a category."""
    images = _images(folder)
    examples = []
    for image, question, reply in read_pairs(folder):
        answer = plain_answer(reply)
        if image not in images:
            notes["questions left out: no image"] += 1
        elif answer not in CATEGORY_OF or not words_of(question):
            notes["questions left out: the answer is not among the top 500"] += 1
        else:
            examples.append(Example(image, Shown(str(images[image])), question, answer, CATEGORY_OF[answer]))
    if not examples:
        reasons = "; ".join(f"{count:,} {note}" for note, count in notes.items())
        raise SceneprobeError(f"{folder}: no question can be learned from ({reasons}). Put the images in this folder.")
    return examples


def read_pairs(folder: Path) -> list[Pair]:
    """Every answered question in the .json and .json.gz files that lie directly in the folder."""
    if not folder.is_dir():
        raise SceneprobeError(f"{folder} is not a folder. Name the folder that holds the VQA or Visual7W files.")
    from sceneprobe.scenes.formats.text.vqa import answered_questions
    from sceneprobe.scenes.sources.inputs import files_in

    paths = sorted([*folder.glob("[!.]*.json"), *folder.glob("[!.]*.json.gz")])
    pairs = [each[:3] for each in answered_questions([file for path in paths for file in files_in(path)])]
    if not pairs:
        raise SceneprobeError(
            f"{folder} has no answered questions. VQA needs a questions and an annotations file; Visual7W needs one."
        )
    return pairs


def _images(folder: Path) -> dict[str, Path]:
    """The images under `folder`, by the number that ends each name: COCO_train2014_000000000025.jpg is "25"."""
    paths = sorted(path for path in folder.resolve().rglob("[!.]*") if is_image(path))
    return {str(int(number[0])): path for path in paths if (number := re.search(r"\d+$", path.stem))}
