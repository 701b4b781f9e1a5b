"""Small sample files in every format, and functions that write them and read them back."""

import io
import json
import random
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from sceneprobe.graphdb.datasets import TABLES
from sceneprobe.graphdb.importing import Staging
from sceneprobe.scenes.sources import open_sources
from sceneprobe.workspace import Workspace

DOG = {"name": "dog", "x": 10, "y": 20, "w": 30, "h": 40}
GQA = {
    "1": {
        "width": 200,
        "height": 100,
        "location": "outdoors",
        "objects": {
            "a": DOG | {"attributes": ["brown"], "relations": [{"name": "chasing", "object": "b"}]},
            "b": {"name": "ball", "attributes": [], "relations": []},
        },
    }
}
VISUAL_GENOME = [
    {
        "image_id": 1,
        "objects": [DOG | {"object_id": 5, "attributes": ["brown"]}, {"object_id": 6, "names": ["ball", "toy"]}],
        "relationships": [{"predicate": "CHASING", "subject_id": 5, "object_id": 6}],
    }
]
COCO = {
    "images": [{"id": 7, "file_name": "1.jpg", "width": 200, "height": 100}],
    "categories": [{"id": 3, "name": "dog"}, {"id": 9, "name": "ball"}],
    "annotations": [
        {"id": 1, "image_id": 7, "category_id": 3, "bbox": [10, 20, 30, 40], "attributes": {"fur": "brown"}}
    ],
}
PSG = {
    "thing_classes": ["dog"],
    "stuff_classes": ["wall-brick", "sky-other-merged"],
    "predicate_classes": ["over", "in front of"],
    "data": [
        {
            "file_name": "train2017/1.jpg",
            "width": 200,
            "height": 100,
            "annotations": [
                {"category_id": 2, "bbox": [0, 0, 200, 10]},
                {"category_id": 0, "bbox": [10, 20, 40, 60]},
                {"category_id": 1, "bbox": [0, 10, 200, 90]},
            ],
            "segments_info": [{"iscrowd": 0}, {"iscrowd": 1}, {"iscrowd": 0}],
            "relations": [[1, 2, 1]],
        }
    ],
}
VRD = {
    "1.jpg": [
        {
            "predicate": 1,
            "subject": {"category": 0, "bbox": [20, 60, 10, 40]},
            "object": {"category": 1, "bbox": [1, 3, 4, 9]},
        }
    ]
}
VRD_LISTS = {"objects.json": ["dog", "ball"], "predicates.json": ["on", "chasing"]}
VRR_VG = """<annotation><filename>1.jpg</filename><size><width>200</width><height>100</height></size>
<object><name>dog</name><object_id>5</object_id><attribute>brown</attribute><attribute>wet</attribute>
<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40</xmax><ymax>60</ymax></bndbox></object>
<object><name>ball</name><object_id>6</object_id></object>
<relation><subject_id>5</subject_id><object_id>6</object_id><predicate>chasing</predicate></relation></annotation>"""
OPEN_IMAGES = """ImageID,LabelName1,LabelName2,XMin1,XMax1,YMin1,YMax1,XMin2,XMax2,YMin2,YMax2,RelationLabel
000123,/m/01,/m/02,0.25,0.5,0.125,0.75,0,1,0,1,inside_of
000123,/m/01,/m/03,0.25,0.5,0.125,0.75,0.25,0.5,0.125,0.75,is
"""
OPEN_IMAGES_LISTS = {"classes.csv": "/m/01,Bag\n/m/02,Car\n", "values.csv": "/m/03,(made of)Leather\n"}
TABLE = 'image,subject,predicate,object,subject_box\n1.jpg,dog,chasing,ball,"10,20,30,40"\n1.jpg,dog,is,brown,\n'

RED_HEIC = """
AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAX1tZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAACJpbG9jAAAAAERA
AAEAAQAAAAABoQABAAAAAAAAAB4AAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABodmMxAAAAAA5waXRtAAAAAAABAAAA/WlwcnAAAADdaXBjbwAA
AHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq
5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29scm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAABAAAA
IAAAAAEAAAAAAAAAAv///+AAAAACAAAAEHBpeGkAAAAAAwgICAAAABhpcG1hAAAAAAAAAAEAAQWBAgMFhAAAACZtZGF0AAAAGigBrxOA+BDhp//8TSj/
+nXPD9PMe/OikM+A
"""

# By format: the annotations, and the files that they need beside them.
SAMPLES = {
    "gqa": (GQA, {}),
    "visual-genome": (VISUAL_GENOME, {}),
    "coco": (COCO, {}),
    "psg": (PSG, {}),
    "vrd": (VRD, VRD_LISTS),
    "vrr-vg": (VRR_VG, {}),
    "open-images": (OPEN_IMAGES, OPEN_IMAGES_LISTS),
    "table": (TABLE, {}),
}


def encoded(content) -> bytes:
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(zipfile.ZipInfo(name), encoded(member), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, member in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(encoded(member))
            archive.addfile(info, io.BytesIO(encoded(member)))
    return content.getvalue()


def write(folder: Path, files: dict) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(content))
    return folder


def photograph(path: Path, size=(200, 100), color="grey", orientation=None) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if orientation:
        exif[274] = orientation
    Image.new("RGB", size, color).save(path, exif=exif)
    return path


def read(*paths, **options):
    """Opens the paths, which must hold one data set. Returns its source, and its scenes by name."""
    (source,) = open_sources(paths, **options)
    return source, {scene.name: scene for scene in source.scenes}


def only_scene(folder: Path, files: dict, **options):
    (scene,) = read(write(folder, files), **options)[1].values()
    return scene


def things(scene) -> list:
    return [(entity.name, entity.box, list(entity.attributes)) for entity in scene.entities]


def triplets(scene) -> list:
    names = {entity.id: entity.name for entity in scene.entities}
    return [(names.get(phrase.subject), phrase.predicate, names.get(phrase.object)) for phrase in scene.phrases]


def staged_phrases(*paths, exhaustive=False, **options):
    """The tables of the one source, and its phrases as (subject, predicate, object, origin, status, amount)."""
    (source,) = open_sources(paths, **options)
    source.exhaustive |= exhaustive
    with TemporaryDirectory() as folder:
        load = Staging(source, Workspace(Path(folder, "workspace")), Path(folder)).load
        tables = {name: load.scan(name).collect() for name in TABLES}
    names = dict(tables["entities"].select("id", "name").rows())
    phrases = {
        (
            *("" if table == "globals" else names[row["subject"]], row["predicate"]),
            *(names.get(row["object"], row["object"]), row["origin"], row["status"], row.get("amount")),
        )
        for table in ("relations", "attributes", "globals")
        for row in tables[table].iter_rows(named=True)
    }
    return tables, phrases


def blotches(seed: int) -> Image.Image:
    """A picture that is like no other seed's."""
    return Image.frombytes("RGB", (12, 9), random.Random(seed).randbytes(324)).resize((160, 120), Image.BICUBIC)


def pictures(*names) -> dict[str, bytes]:
    """A different JPEG of 64 by 48 pixels for each name."""
    files = {f"{name}.jpg": io.BytesIO() for name in names}
    for seed, content in enumerate(files.values()):
        blotches(seed).resize((64, 48)).save(content, "JPEG")
    return {name: content.getvalue() for name, content in files.items()}


def lines(*rows) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def parquet(rows, features=None) -> bytes:
    """As Hugging Face's `datasets` writes it."""
    table, content = pa.Table.from_pylist(rows), io.BytesIO()
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), content
    )
    return content.getvalue()
