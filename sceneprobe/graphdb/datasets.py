"""What the graph records about a data set, and what a writer asks an engine to change."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sceneprobe.scenes.tables import IMAGE_FINDINGS, MASK_COLUMNS, SCHEMAS

FORMAT_VERSION = 2
# What the tables of version 1 lack. Its data sets lack `segmented`, too.
ADDED_COLUMNS = {"images": IMAGE_FINDINGS, "entities": MASK_COLUMNS}
ID_RANGE = 1 << 40

# A data set in a folder: the staged tables, and the nouns that a person declared completely marked in one image.
TABLES = SCHEMAS | {"declared": pl.Schema({"subject": pl.Int64, "object": pl.String})}
PHRASE_TABLES = {"relations": "RELATION", "attributes": "ATTRIBUTE", "globals": "SCENE"}
ENDS = {"relations": ("Entity", "Entity"), "attributes": ("Entity", "Concept"), "globals": ("Image", "Concept")}
# `datasets` are those whose import gave the edge, so that it can leave with the last of them. Null: added by an edit.
HYPERNYMS = pl.Schema({"subject": pl.String(), "object": pl.String(), "datasets": pl.List(pl.String)})
DECISIONS = pl.Schema(dict.fromkeys(("id", "time", "body", "applied"), pl.String))


@dataclass(frozen=True)
class Dataset:
    """The properties of a Dataset node."""

    name: str
    format: str
    files: str  # JSON: the annotation files
    images: str | None  # the image folder, as `Workspace.portable` gives it
    exhaustive: bool
    fingerprint: str
    lexicon: str  # the fingerprint of the lexicon that cleaned it
    extension: str  # JSON: the extensions of that lexicon
    image_count: int
    entity_count: int
    phrase_count: int
    tally: str  # JSON: the imported phrases, counted by their labels
    loaded: str  # new at every import, so that whoever edited the data set can tell that the edits are gone
    first_id: int = 0  # its ids run from here to first_id + ID_RANGE
    segmented: str = ""  # a checksum of the masks and detections that `segment` has added, or "" if there are none

    @property
    def size(self) -> int:
        """About how many nodes and edges it has."""
        return 2 * self.image_count + 3 * self.entity_count + self.phrase_count


@dataclass(frozen=True)
class Load:
    """A data set on its way in. `folder` holds its tables, with ids counted from 0 and phrases in order of subject."""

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
    """What becomes visible at one commit."""

    dropped: list[Dataset]
    loads: list[Load]
    hypernyms: pl.DataFrame  # all that the graph has afterwards
    decisions: pl.DataFrame  # added, or put in the place of those with their ids

    def concepts(self) -> pl.Series:
        names = [load.scan("concepts").collect()["name"] for load in self.loads]
        return pl.concat([*names, self.hypernyms["subject"], self.hypernyms["object"]]).unique().sort().alias("name")


def id_columns(table: str) -> list[str]:
    return [column for column in ("id", "subject", "object") if TABLES[table].get(column) == pl.Int64]
