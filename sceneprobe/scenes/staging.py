"""Writes a data set as the Parquet tables that a graph engine loads.

The scenes are read, cleaned and written a batch at a time, so a large data set need not fit into memory.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import Batch, batch_of
from sceneprobe.scenes.class_mapper import ClassMapper
from sceneprobe.scenes.cleaning import clean
from sceneprobe.scenes.deriving import phrases_of
from sceneprobe.scenes.mask_colors import with_colors
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.tables import FIRST_ADDED_SLOT, IMAGE_FINDINGS, MASK_COLUMNS, SCHEMAS, SLOTS, image_key, salt_of
from sceneprobe.storage import digest_file

BATCH_ROWS = 300_000  # A batch ends when its scenes have about this many entities and phrases.


@dataclass
class Staged:
    """A summary of the tables that `stage` wrote."""

    fingerprint: str  # a hash of their content, by which a repeated import of the same data is recognised
    counts: dict[str, int]  # the number of rows in each table
    complete: list[str]  # the nouns of which every instance is marked


def stage(source: Source, lexicon: Lexicon, folder: Path, classes: ClassMapper | None = None) -> Staged:
    """Writes `folder/<table>.parquet` for every table of `SCHEMAS`. `classes` maps the source's classes, if it has any.

    Some formats, such as LVIS, say for each image which classes are completely marked in it. Those pairs of an image
    and a noun go into one more table, `declared.parquet`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys(SCHEMAS, 0)
    checksum = 0
    classes = classes or ClassMapper({}, lexicon)
    # Where things may be counted, overlapping boxes are less readily merged into one entity.
    marks_each_once = source.exhaustive or bool(classes.complete)
    declared: list[tuple[int, str]] = []
    nouns: set[str] = set()
    values: set[str] = set()
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(pq.ParquetWriter(folder / f"{name}.parquet", schema.to_frame().to_arrow().schema))
            for name, schema in SCHEMAS.items()
        }

        def write(name: str, table: pl.DataFrame) -> None:
            writers[name].write_table(_conformed(table, name).to_arrow())
            counts[name] += len(table)

        for scenes in _batches(source.scenes):
            for number, scene in enumerate(scenes if classes else (), counts["images"]):
                classes.apply(scene, source.whole_images, source.notes)
                for noun in sorted(classes.complete_nouns(scene.complete)) if scene.complete else ():
                    declared.append((number * SLOTS, noun))
                    checksum += xxhash.xxh3_64_intdigest(f"{scene.name}|{noun}".encode())
            batch = clean(batch_of(scenes, counts["images"]), lexicon, marks_each_once, source.notes)
            tables = _tables(batch, source, lexicon)
            for name, table in tables.items():
                write(name, table)
                checksum += _checksum(table, name, tables["images"])
            nouns.update(tables["entities"]["name"].unique())
            nouns.update(tables["globals"].filter(pl.col("predicate") != "is")["object"].unique())
            values.update(pl.concat([tables["attributes"]["object"], tables["globals"]["object"]]).unique())
        complete = _complete(source, classes, lexicon, nouns)
        for name, table in _vocabulary(lexicon, nouns | {noun for _, noun in declared}, complete, values).items():
            write(name, table)
            checksum += xxhash.xxh3_64_intdigest(table.write_csv().encode())
    if not counts["images"]:
        raise SceneprobeError(f'The files of "{source.name}" hold no image.{source.why_images_were_left_out()}')
    if declared:
        pl.DataFrame(declared, ["subject", "object"], orient="row").write_parquet(folder / "declared.parquet")
    _sort_by_salt(folder)
    return Staged(f"{checksum % (1 << 64):016x}", counts, sorted(complete))


def _batches(scenes: Iterator[Scene]) -> Iterator[list[Scene]]:
    batch: list[Scene] = []
    rows = 0
    for scene in scenes:
        batch.append(scene)
        # Cleaning compares the entities of one name in pairs, so a crowded scene counts for more.
        rows += 1 + len(scene.phrases) + len(scene.assertions) + len(scene.entities) + len(scene.entities) ** 2 // 100
        if rows >= BATCH_ROWS:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _tables(batch: Batch, source: Source, lexicon: Lexicon) -> dict[str, pl.DataFrame]:
    """The rows of a cleaned batch for the tables of images, entities and phrases, with their ids and keys."""
    names = batch.images["name"].to_list()
    digests = [digest_file(source.images / path) if source.images and path else None for path in batch.images["path"]]
    images = batch.images.with_columns(
        id="image",
        dataset=pl.lit(source.name),
        key=pl.Series([image_key(source.name, name) for name in names]),
        salt=pl.Series([salt_of(name) for name in names]),
        digest=pl.Series(digests, dtype=pl.String),
    )
    entities = batch.entities.join(images.select("image", "salt", "key"), on="image")
    tables = {"images": images, "entities": entities.with_columns(key=pl.format("{}/{}", "key", "label"))}
    # An image's phrases share one run of ids across the three tables of phrases.
    taken = images.select("image", next_id="image")
    for name, phrases in phrases_of(batch, lexicon, source.exhaustive, source.notes).items():
        phrases = phrases.join(taken, on="image").sort("subject", "object", "predicate")
        tables[name] = phrases.with_columns(id=pl.col("next_id") + pl.int_range(pl.len()).over("image"))
        taken = taken.join(phrases.group_by("image").len(), on="image", how="left")
        taken = taken.select("image", next_id=pl.col("next_id") + pl.col("len").fill_null(0))
    crowded = images.join(taken, on="image").filter(pl.col("next_id") - pl.col("image") > FIRST_ADDED_SLOT)
    if len(crowded):
        raise SceneprobeError(
            f"The image {crowded['key'][0]} has more than {FIRST_ADDED_SLOT:,} phrases, which is the limit."
        )
    return with_colors(tables, source.images, lexicon, source.notes) if source.images else tables


def _conformed(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """The table with exactly the columns of its schema.

    Missing columns are null, but a missing status is "accepted".
    """
    return table.select(
        pl.col(column) if column in table else pl.lit("accepted" if column == "status" else None, kind).alias(column)
        for column, kind in SCHEMAS[name].items()
    ).cast(SCHEMAS[name])


def _checksum(table: pl.DataFrame, name: str, images: pl.DataFrame) -> int:
    """The sum of the rows' hashes. Ids are made relative to their image, so the order of the scenes does not matter."""
    ids = [column for column in ("id", "subject", "object") if SCHEMAS[name].get(column) == pl.Int64]
    rows = table.join(images.select("image", image_key="key"), on="image").with_columns(pl.col(ids) % SLOTS)
    columns = [column for column in SCHEMAS[name] if column in table]
    # The columns on masks and colors are hashed separately, and only where they have a value. So a data set without
    # masks keeps the fingerprint that an earlier release gave it.
    optional = [column for column in columns if column in MASK_COLUMNS | IMAGE_FINDINGS]
    checksum = int(rows.select("image_key", *(each for each in columns if each not in optional)).hash_rows().sum())
    for column in optional:
        checksum += int(rows.select("key", column).drop_nulls().hash_rows().sum())
    return checksum


def _complete(source: Source, classes: ClassMapper, lexicon: Lexicon, nouns: set[str]) -> set[str]:
    """The nouns of which the data set marks every instance."""
    if not source.exhaustive:
        return classes.complete
    others = {lexicon.parse_noun(name)[0] for name in source.classes if name not in classes} - {""}
    unnamed = {noun for noun in nouns - classes.nouns if not lexicon.noun(noun).kept_out}
    return others | unnamed | classes.complete


def _vocabulary(lexicon: Lexicon, nouns: set[str], complete: set[str], values: set[str]) -> dict[str, pl.DataFrame]:
    """The tables of concepts, hypernyms and completely marked nouns."""
    hypernyms = sorted((noun, hypernym) for noun in nouns | complete for hypernym in lexicon.hypernyms(noun))
    concepts = nouns | values | complete | {hypernym for _, hypernym in hypernyms}
    return {
        "concepts": pl.DataFrame({"name": sorted(concepts)}, SCHEMAS["concepts"]),
        "hypernyms": pl.DataFrame(hypernyms, SCHEMAS["hypernyms"], orient="row"),
        "complete": pl.DataFrame({"object": sorted(complete)}, SCHEMAS["complete"]),
    }


def _sort_by_salt(folder: Path) -> None:
    """Sorts the images and entities by salt (a hash of the image's name), the random order in which exams read them."""
    for name in ("images", "entities"):
        path = folder / f"{name}.parquet"
        pl.read_parquet(path).sort("salt", "id").write_parquet(path, compression="snappy")
