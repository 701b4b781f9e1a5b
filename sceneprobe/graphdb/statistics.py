"""What the graph holds, in numbers.

Each import stores a tally of its phrases. Only what people and models have touched since is counted from the graph,
so the answer takes no longer for nine million phrases than for nine.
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
    """JSON: rows of labels and their count. A row of denied phrases has that status after its count."""
    columns = [*DISTRIBUTIONS.values(), "status"]
    phrases = pl.concat(
        pl.scan_parquet(folder / f"{name}.parquet", glob=False).select(columns) for name in PHRASE_TABLES
    )
    counted = phrases.group_by(columns).len().sort(columns).collect(engine="streaming").rows()
    return json.dumps([[*labels, count, *[status] * (status != "accepted")] for *labels, status, count in counted])


def stats(*, workspace: Workspace | None = None) -> dict[str, Any]:
    """Counts of images and of accepted entities and phrases; the phrases by each of their labels; and the data sets.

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
    """A touched row counts under the status that it has now, and no longer under the one that its import gave it."""
    imported = touched.filter("imported")
    statuses = pl.Series([imported_status(each) for each in imported["confidence"]], dtype=pl.String)
    return pl.concat([touched, imported.with_columns(-pl.col("amount"), status=statuses)])


def _totals(rows: pl.DataFrame, label: str) -> dict[str, int]:
    totals = rows.drop_nulls(label).group_by(label).agg(pl.sum("amount")).filter(pl.col("amount") != 0)
    return dict(totals.sort("amount", label, descending=[True, False]).rows())
