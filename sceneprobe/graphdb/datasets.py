"""The record of an imported data set, the tables that it is loaded from, and the description of a load or removal."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sceneprobe.scenes.tables import IMAGE_FINDINGS, MASK_COLUMNS, SCHEMAS

FORMAT_VERSION = 2
# The columns that format version 2 added to the tables. It also added `Dataset.segmented`.
ADDED_COLUMNS = {"images": IMAGE_FINDINGS, "entities": MASK_COLUMNS}
ID_RANGE = 1 << 40  # Each data set has a block of this many ids for its images, entities and phrases.

# The tables of a data set on disk. They are those of scenes/tables.py, plus "declared", in which each row says that a
# noun (`object`) is completely marked in an image (`subject`), according to the import or to a person.
TABLES = SCHEMAS | {"declared": pl.Schema({"subject": pl.Int64, "object": pl.String})}
# The three tables of phrases, each with the label of its edges, and the labels of the nodes that those connect.
PHRASE_TABLES = {"relations": "RELATION", "attributes": "ATTRIBUTE", "globals": "SCENE"}
ENDS = {"relations": ("Entity", "Entity"), "attributes": ("Entity", "Concept"), "globals": ("Image", "Concept")}
# The IS_A edges. `datasets` lists the data sets whose import brought the edge, so that it is removed with the last of
# them. It is null for an edge that a decision or a proposal added.
HYPERNYMS = pl.Schema({"subject": pl.String(), "object": pl.String(), "datasets": pl.List(pl.String)})
# The Decision nodes. `body` is JSON, and `applied` is the `Dataset.loaded` of the import that it was last applied to.
DECISIONS = pl.Schema(dict.fromkeys(("id", "time", "body", "applied"), pl.String))


@dataclass(frozen=True)
class Dataset:
    """The properties of a Dataset node."""

    name: str
    format: str
    files: str  # JSON: the annotation files
    images: str | None  # the image folder: relative to the workspace if it is inside it, or else absolute
    exhaustive: bool  # whether every instance of every class is marked
    fingerprint: str  # a hash of the imported content
    lexicon: str  # a hash of the lexicon with which its words were normalized
    extension: str  # JSON: what the user and the data set added to the shipped lexicon
    image_count: int
    entity_count: int
    phrase_count: int
    tally: str  # JSON: counts of the imported phrases, for `stats`. See `statistics.tally_of`.
    # A random token that changes whenever the data set is loaded anew. That erases all edits, so a decision that was
    # applied under another token must be applied again.
    loaded: str
    first_id: int = 0  # its ids run from here to first_id + ID_RANGE
    segmented: str = ""  # a checksum of the masks and detections that `segment` has added, or "" if there are none

    @property
    def size(self) -> int:
        """An estimate of its number of nodes and edges, for choosing batch sizes."""
        return 2 * self.image_count + 3 * self.entity_count + self.phrase_count


@dataclass(frozen=True)
class Load:
    """A data set that is ready to be loaded, with the `folder` that holds its `TABLES` as Parquet files.

    Ids in the files start from 0, and the engine adds `dataset.first_id`. Phrases are sorted by their subject.
    """

    dataset: Dataset
    folder: Path

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def scan(self, table: str) -> pl.LazyFrame:
        if table == "declared" and not self.path(table).exists():
            return TABLES[table].to_frame(eager=False)
        return pl.scan_parquet(self.path(table), glob=False)


@dataclass(frozen=True)
class Change:
    """Data sets to drop and to load. An engine must make all of it visible in one commit."""

    dropped: list[Dataset]
    loads: list[Load]
    hypernyms: pl.DataFrame  # every IS_A edge that the graph is to have afterwards
    decisions: pl.DataFrame  # Decision nodes to add; one with a stored id replaces that node

    def concepts(self) -> pl.Series:
        """The sorted names of all concepts that the loads and the hypernyms refer to."""
        names = [load.scan("concepts").collect()["name"] for load in self.loads]
        return pl.concat([*names, self.hypernyms["subject"], self.hypernyms["object"]]).unique().sort().alias("name")


def id_columns(table: str) -> list[str]:
    """The columns of `table` that hold ids, and so must be shifted by the data set's `first_id`."""
    return [column for column in ("id", "subject", "object") if TABLES[table].get(column) == pl.Int64]
