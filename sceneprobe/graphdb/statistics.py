"""Counts the graph's images, entities and phrases, for the `stats` command and the dashboard.

Each import stores the counts of its phrases (`Dataset.tally`). Only the rows that people and models have added or
changed since are counted in the graph itself, so this is fast however large the graph is.
"""

import json
from pathlib import Path
from typing import Any

import polars as pl

from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.scenes.tables import imported_status
from sceneprobe.workspace import Workspace

# Each breakdown that `stats` returns, with the property of a phrase that it counts by.
DISTRIBUTIONS = {
    "categories": "category",
    "forms": "form",
    "levels": "level",
    "combinations": "combination",
    "origins": "origin",
}
TITLES = {
    "categories": "Category",
    "forms": "Static or dynamic",
    "levels": "Global or local",
    "combinations": "Entity combination",
    "origins": "Origin",
}
_TALLY = pl.Schema(dict.fromkeys(DISTRIBUTIONS.values(), pl.String) | {"amount": pl.Int64, "status": pl.String})
_ACCEPTED = pl.col("status") == "accepted"


def tally_of(folder: Path) -> str:
    """Count the phrases in the tables in `folder`, and return the counts as JSON.

    Each row is [category, form, level, combination, origin, count]. A row of denied phrases has "denied" as a last
    element.
    """
    columns = [*DISTRIBUTIONS.values(), "status"]
    phrases = pl.concat(
        pl.scan_parquet(folder / f"{name}.parquet", glob=False).select(columns) for name in PHRASE_TABLES
    )
    counted = phrases.group_by(columns).len().sort(columns).collect(engine="streaming").rows()
    return json.dumps([[*labels, count, *[status] * (status != "accepted")] for *labels, status, count in counted])


def stats(*, workspace: Workspace | None = None) -> dict[str, Any]:
    """Counts of images and of accepted entities and phrases; the phrases by each of `DISTRIBUTIONS`; the data sets.

    `statuses` counts the phrases that are not accepted: pending, rejected or denied.
    """
    with open_graph(workspace) as graph:
        datasets = graph.datasets()
        touched_entities = graph.read("stats/entities")
        touched = graph.read("stats/phrases")
    tallied = [[*row, "accepted"][: len(_TALLY)] for each in datasets for row in json.loads(each.tally)]
    counted = pl.concat([pl.DataFrame(tallied, _TALLY, orient="row"), _differences(touched).select(_TALLY.names())])
    phrases, entities = counted.filter(_ACCEPTED), _differences(touched_entities).filter(_ACCEPTED)
    distributions = {name: _totals(phrases, label) for name, label in DISTRIBUTIONS.items()}
    distributions["categories"] = dict.fromkeys(CATEGORIES, 0) | distributions["categories"]
    return {
        "images": sum(each.image_count for each in datasets),
        "entities": sum(each.entity_count for each in datasets) + entities["amount"].sum(),
        "phrases": phrases["amount"].sum(),
        **distributions,
        "statuses": _totals(counted.filter(~_ACCEPTED), "status"),
        "datasets": {
            each.name: {
                "format": each.format,
                "image_folder": each.images,
                "exhaustive": each.exhaustive,
                "images": each.image_count,
                "entities": each.entity_count,
                "phrases": each.phrase_count,
            }
            for each in datasets
        },
    }


def _differences(touched: pl.DataFrame) -> pl.DataFrame:
    """Turn counts of added and changed rows into corrections to the import's counts.

    Each row counts under its present status. An imported one is also subtracted from the status that it was imported
    with.
    """
    imported = touched.filter("imported")
    statuses = pl.Series([imported_status(each) for each in imported["confidence"]], dtype=pl.String)
    return pl.concat([touched, imported.with_columns(-pl.col("amount"), status=statuses)])


def _totals(rows: pl.DataFrame, label: str) -> dict[str, int]:
    totals = rows.drop_nulls(label).group_by(label).agg(pl.sum("amount")).filter(pl.col("amount") != 0)
    return dict(totals.sort("amount", label, descending=[True, False]).rows())
