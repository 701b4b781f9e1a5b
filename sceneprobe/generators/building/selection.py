"""Which images and phrases an exam may use: --split, --exclude-images and --slice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.generators.building.image_list import ListedImages, read_image_list, shown_by
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.slices import Slice
from sceneprobe.scenes.image_files.copies import ComparedImage, have_copies
from sceneprobe.scenes.image_files.videos import video_of
from sceneprobe.scenes.tables import image_keys_in

TEST_SHARE = 0.2


def allowed_images(
    graph: Graph, split: str | None, chosen: Slice | None, listing: str | Path | None
) -> tuple[pl.DataFrame, set[int]]:
    """The images that an exam may show, and the ids of those among them that a quartet may start from."""
    images = everything = graph.read("exams/catalogue")
    if split:
        images = _in_split(graph, images, split)
    for listed in _excluded(listing, graph, everything):
        is_listed = pl.col("id").is_in(listed.ids)
        outside = [ComparedImage(file.stem, file) for file in listed.files]
        images = _without_copies(graph, images.filter(~is_listed), everything.filter(is_listed), outside)
    starting = images if chosen is None else images.filter(pl.col("key").is_in(images_of(chosen)))
    if starting.is_empty():
        raise SceneprobeError("No image is left to examine: widen --slice, --split or --exclude-images.")
    # With a slice of entities or phrases, only one claim of a quartet need be in it. Its twin may be in any image.
    return images if chosen and (chosen.entities or chosen.phrases) else starting, set(starting["id"])


def _excluded(listing: str | Path | None, graph: Graph, images: pl.DataFrame) -> Iterator[ListedImages]:
    """The images that `--exclude-images` names: a file, an exam, or several of those with commas between them."""
    if listing is None:
        return
    exams = exam_names(graph.workspace)
    for name in [str(listing)] if Path(listing).expanduser().exists() else str(listing).split(","):
        if (file := Path(name).expanduser()).is_file():
            yield read_image_list(file, images)
        elif name in exams:
            yield shown_by(Exam(name, graph.workspace), images)
        else:
            found = f"The exams are: {', '.join(exams)}." if exams else "There is no exam yet."
            raise SceneprobeError(f"--exclude-images: {name!r} is neither a file nor an exam. {found}")


def _in_split(graph: Graph, images: pl.DataFrame, split: str) -> pl.DataFrame:
    """The images on one side of the split, which goes by the name of the image, or of its video if it is a frame.

    So the split is the same for every seed, and no later import moves an image into the test. An image with a copy on
    the other side is left out of the test. Identical files on both sides are in neither, since the first release put
    them into the test together.
    """
    names = (video_of(name) or name for name in images["name"])
    is_test = [xxhash.xxh3_64_intdigest(name.encode(), seed=1) < TEST_SHARE * 2**64 for name in names]
    test, train = (images.filter(pl.Series(is_test, dtype=pl.Boolean) == side) for side in (True, False))
    if split == "train":
        return train.join(test, on="digest", how="anti", maintain_order="left")
    if test.is_empty() and any(map(video_of, train["name"])):
        raise SceneprobeError(
            "The test split is empty, since a video's frames all go to one side and these videos went to training. "
            "Import more videos, or list the training videos' frames in a file and build with --exclude-images FILE."
        )
    kept = _without_copies(graph, test, train)
    if len(test) and kept.is_empty():
        raise SceneprobeError(
            "Every image of the test split has a copy in the training split. If the data set has a test set of its "
            "own, use that: sceneprobe import PATH --subset test"
        )
    return kept


def _without_copies(
    graph: Graph, images: pl.DataFrame, others: pl.DataFrame, outside: Sequence[ComparedImage] = ()
) -> pl.DataFrame:
    """`images` but for the copies of `others` and of photographs `outside` the graph."""
    folders = {each.name: graph.workspace.folder / each.images for each in graph.datasets() if each.images}

    def photographs(rows: pl.DataFrame) -> list[ComparedImage]:
        return [
            ComparedImage(name, folders[dataset] / path if path and dataset in folders else None, digest, dataset)
            for dataset, name, path, digest in rows.select("dataset", "name", "path", "digest").iter_rows()
        ]

    copied = have_copies(photographs(images), [*photographs(others), *outside], graph.workspace.folder / "cache")
    return images.filter(~pl.Series(copied, dtype=pl.Boolean))


def images_of(chosen: Slice) -> set[str]:
    """The keys of the slice's images, and every prefix of its entities' and phrases' keys that could be an image's."""
    return {*chosen.images, *(start for key in (*chosen.entities, *chosen.phrases) for start in image_keys_in(key))}
