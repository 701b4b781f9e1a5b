"""Makes up exams and models' margins with known properties, for tests and benchmarks. They need no graph or images.

In the rows, the extra column `number` is the quartet's number, and `shot` is the photograph's.
"""

import numpy as np
import polars as pl
import pyarrow as pa

from sceneprobe.exams.exam import write_exam
from sceneprobe.exams.runs.run import SCHEMA as RUN_SCHEMA
from sceneprobe.exams.runs.run import write_run
from sceneprobe.exams.statement import SCHEMA

NOUNS = [f"thing{number}" for number in range(25)]
HOSTILE = ["<script>", "![x](http://127.0.0.1/x.png)", "=1+1", "'}) DETACH DELETE n //"]


def quartet_rows(quartets=200, photos=60, categories=("color", "spatial", "presence"), hops=(1,), seed=0, nouns=NOUNS):
    """Quartets on random pairs of photos. Their four rows are true, false, false, true."""
    random = np.random.default_rng(seed)
    first = random.integers(photos, size=quartets)
    second = (first + random.integers(1, photos, size=quartets)) % photos
    quartet, level, place = (axis.ravel() for axis in np.indices((quartets, len(hops), 4)))
    side = random.integers(8, 90, size=(quartets, 2))[quartet, place // 2]
    rows = pl.DataFrame(
        {
            "number": quartet,
            "place": place,
            "hops": np.array(hops)[level],
            "shot": np.where(place < 2, first[quartet], second[quartet]),
            "category": pl.Series(categories).gather(random.integers(len(categories), size=quartets)[quartet]),
            "concept": pl.Series(nouns).gather(random.integers(len(nouns), size=quartets)[quartet]),
            "side": side,
            "corner": random.integers(0, 100 - side.reshape(quartets, -1)[:, 0])[quartet],
        }
    )
    label = pl.col("place").is_in([0, 3])
    value = pl.format("{}{}", pl.when(pl.col("place") % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b")), "number")
    group, image = pl.format("g{}h{}", "number", "hops"), pl.format("made/{}", "shot")
    entity = pl.format("{}/{}#{}", image, "concept", "number")
    rows = rows.with_columns(
        id=pl.format("{}p{}", group, "place").str.pad_start(16, "0"),
        group=group,
        pair=pl.format("{}i{}", group, pl.col("place") // 2),
        quartet=pl.format("q{}", "number"),
        image=image,
        image_path=pl.format("{}.png", "shot"),
        text=pl.format("The {} is {} in {} hops.", "concept", value, "hops"),
        label=label,
        witness=pl.when(~label).then(pl.lit("exclusive value")),
        fallback=False,
        phrases=pl.concat_arr("concept", pl.lit("is"), value).reshape((-1, 1, 3)),
        nouns_present=True,
        dataset=pl.lit("made"),
        photo=image,
        width=100,
        height=100,
        boxes=pl.concat_arr("corner", "corner", "side", "side").reshape((-1, 1, 4)),
        origin=pl.lit("annotated"),
        claim=pl.format("{}|is|{}", entity, value),
        entity_keys=pl.concat_list(entity),
        phrase_keys=pl.concat_list(pl.format("{}|is|{}", entity, value)),
    )
    return rows.rename({"place": "row_in_quartet"})


def presence_rows(quartets=300, nouns=("fish", "shark", "stingray"), seed=0):
    """Quartets whose two sentences name different nouns, each of which is in just one of the two views."""
    rows = quartet_rows(quartets, 2 * quartets, ["presence"], seed=seed)
    number, place = rows["number"].to_numpy(), rows["row_in_quartet"].to_numpy()
    step = 1 + number // len(nouns) % (len(nouns) - 1)
    said, shown = (pl.Series(nouns).gather((number + step * side) % len(nouns)) for side in (place % 2, place // 2))
    return rows.with_columns(concept=said, shown=shown).with_columns(
        text=pl.format("There is a {}.", "concept"),
        phrases=pl.concat_arr("concept", pl.lit("is"), pl.lit("present")).reshape((-1, 1, 3)),
        entity_keys=pl.concat_list(pl.format("{}/{}#{}", "image", "shown", "number")),
    )


def class_rows(classes=("fish", "jellyfish", "shark", "stingray"), pairs=80, view_kind="whole", seed=0):
    """Questions about a user's classes: for each class, one sentence on `pairs` images with it and as many without.

    A frame shows each class with a chance of 35%, whatever else it shows.
    """
    random, rows = np.random.default_rng([seed, 3]), []
    shown = random.random((6 * pairs, len(classes))) < 0.35
    for place, name in enumerate(classes):
        sides = (random.permutation(np.flatnonzero(shown[:, place] == label))[:pairs] for label in (True, False))
        for number, frames in enumerate(zip(*sides, strict=True), place * pairs):
            group = f"{view_kind}-{name}-{number}"
            for label, frame in zip((True, False), frames, strict=True):
                keys = dict.fromkeys(("group", "pair", "quartet", "claim"), group) | {"id": f"{group}-{label}"}
                where = dict.fromkeys(("image", "photo"), f"frames/{frame}") | {"shot": frame, "number": number}
                said = {"text": f"There is a {name}.", "label": label, "concept": name, "class_name": name}
                seen = {
                    "class_size": random.uniform(10, 200) if label else None,
                    "classes_shown": [each for each, there in zip(classes, shown[frame], strict=True) if there],
                }
                rows.append(keys | where | said | seen | {"category": "presence", "hops": 1, "view_kind": view_kind})
    return pl.DataFrame(rows)


def store_exam(rows, workspace, name="exam", kind="capabilities", images=None, **manifest):
    given = rows.to_arrow()
    columns = [
        given[field.name].cast(field.type) if field.name in rows.columns else pa.nulls(len(rows), field.type)
        for field in SCHEMA
    ]
    datasets = {"made": {"format": "gqa", "images": images and str(images)}}
    basics = {"kind": kind, "options": {"seed": 7}, "graph": "0", "datasets": datasets, "dropped": {}}
    table = pa.table(columns, schema=SCHEMA)
    pieces = [table.slice(start, 1 << 17) for start in range(0, max(len(table), 1), 1 << 17)]
    return write_exam(name, pieces, basics | {"statements": len(rows)} | manifest, workspace)


def margins_of(rows, skill=1.0, seed=0, by_photo=0.0, by_quartet=0.0):
    """Simulated margins: plus or minus `skill` by the label, and unit noise. `skill` is a number or one for each row.

    `by_photo` and `by_quartet` are the standard deviations of the skill between photographs and between quartets.
    """
    random = np.random.default_rng([seed, 1])
    shot, number = rows["shot"].to_numpy(), rows["number"].to_numpy()
    skill = skill + by_photo * random.normal(size=shot.max() + 1)[shot]
    skill = skill + by_quartet * random.normal(size=number.max() + 1)[number]
    return np.where(rows["label"].to_numpy(), skill, -skill) + random.normal(size=len(rows))


def store_run(exam, rows, margins, name="run", outcomes="scored", **manifest):
    outcomes = np.broadcast_to(outcomes, len(rows))
    margins = pa.array(np.asarray(margins, np.float32), mask=outcomes != "scored")
    scores = pa.table([rows["id"].to_arrow().cast(pa.string()), margins, pa.array(outcomes)], schema=RUN_SCHEMA)
    basics = {"model": name, "family": "chat", "shots": 0, "blind": False, "decides": True}
    return write_run(name, exam, scores, basics | manifest)
