"""Lists proposals, rounds and new concepts, and looks up the entities, phrases and images that a user names."""

from typing import Any

import pandas as pd
import polars as pl

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.display import described, entities_of
from sceneprobe.discovery.rounds import log_path
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.statement import short_hash
from sceneprobe.graphdb import Graph, open_graph
from sceneprobe.graphdb.edits import open_synced_graph, sync_decisions
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity, read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import image_keys_in
from sceneprobe.workspace import Workspace

ID_LENGTH = 10
STATUSES = ("pending", "accepted", "rejected", "denied")
_COLUMNS = "id key text question source confidence round status image image_path box width height"


def proposal_id(key: str) -> str:
    """The short id that `review list` shows, so that users need not type a whole key."""
    return short_hash(key)[:ID_LENGTH]


def proposals(
    status: str | None = "pending",
    round: int | None = None,
    limit: int | None = None,
    *,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """What models proposed and people answered, sorted by image. With `status` None, those of every status."""
    workspace = workspace or Workspace()
    if status is not None and status not in STATUSES:
        raise SceneprobeError(f"No status {status!r}. Choose from: {', '.join(STATUSES)}.")
    sync_decisions(workspace)
    wanted = {name: value for name, value in (("status", status), ("round", round)) if value is not None}
    with open_graph(workspace) as graph:
        added = graph.read("discovery/added")
        if round and round not in added["round"].to_list() and not log_path(round, workspace).exists():
            raise no_such_round(round)
        keys = (added.filter(**wanted) if wanted and len(added) else added)["image"].unique().sort()[:limit]
        images = sorted(read_images(graph, keys).values(), key=lambda image: image.key)
        lexicon = graph.lexicon()
    rows = [
        _listed(each, image, lexicon, workspace)
        for image in images
        for each in sorted(_additions(image), key=lambda each: each.key)
        if all(getattr(each, name) == wanted[name] for name in wanted)
    ]
    return pd.DataFrame(rows[:limit], columns=_COLUMNS.split())


def no_such_round(number: int) -> SceneprobeError:
    return SceneprobeError(f"There is no round {number}. See: sceneprobe review list --rounds")


def _additions(image: ImageGraph) -> list[Stored]:
    return [each for each in image.contents.values() if each.origin in ("proposed", "answered") and not each.imported]


def _listed(added: Stored, image: ImageGraph, lexicon: Lexicon, workspace: Workspace) -> dict[str, Any]:
    file = image.file(workspace)
    return added._asdict() | {
        "id": proposal_id(added.key),
        "key": added.key,
        "text": described(added, image, lexicon),
        "image_path": file and str(file),
        "box": next((entity.box for entity in entities_of(added, image)), None),
        "width": image.width,
        "height": image.height,
    }


def rounds(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """How many of each round's entities and phrases have each status, by `source`, which is null for a person."""
    with open_synced_graph(workspace) as graph:
        added = graph.read("discovery/added")
    if added.is_empty():
        return pd.DataFrame(columns=["round", "source", *STATUSES])
    counts = {status: pl.col("amount").filter(status=status).sum() for status in STATUSES}
    return (
        added.filter(pl.col("round") > 0).group_by("round", "source").agg(**counts).sort("round", "source").to_pandas()
    )


def new_concepts(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """The nouns and values that only discovery added, each with its first round and whether any use is accepted."""
    with open_graph(workspace) as graph:
        images = read_images(graph, graph.read("discovery/added")["image"]).values()
        rows = [
            (each.round, each.name if isinstance(each, StoredEntity) else each.object, each.status == "accepted")
            for image in images
            for each in _additions(image)
            if each.status in ("pending", "accepted") and (isinstance(each, StoredEntity) or each.table != "relations")
        ]
        imported = graph.read("discovery/imported_concepts", names=sorted({name for _, name, _ in rows}))["name"]
    used = pd.DataFrame(rows, columns=["round", "concept", "accepted"])
    new = used[~used["concept"].isin(imported.to_list())].groupby("concept", as_index=False)
    return new.agg({"round": "min", "accepted": "any"}).sort_values(["round", "concept"], ignore_index=True)[
        used.columns
    ]


def find_stored(graph: Graph, names: Names) -> list[tuple[Stored, ImageGraph]]:
    """Look up entities and phrases by key or by proposal id, and return each with its image."""
    names = listed(names)
    keys = [key for name in names for key in image_keys_in(name)]
    if any("/" not in name for name in names):
        keys += graph.read("discovery/added")["image"].to_list()
    found = {key: (each, image) for image in read_images(graph, keys).values() for key, each in image.contents.items()}
    found |= {proposal_id(key): pair for key, pair in found.items() if not pair[0].imported}
    for name in names:
        if name not in found:
            raise SceneprobeError(f"No proposal, entity or phrase {name!r} in the graph. See: sceneprobe review list")
    return [found[name] for name in names]


def find_image(graph: Graph, key: str) -> ImageGraph:
    if image := read_images(graph, [key]).get(key):
        return image
    example = graph.read("discovery/images_with_files", limit=1)["key"].to_list() or ["DATASET/NAME"]
    raise SceneprobeError(f"No image {key!r} in the graph. Give its key, such as {example[0]}.")
