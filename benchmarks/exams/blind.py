"""What a text-only classifier scores on our exams, on the paper's method, and on POPE and SugarCrepe."""

import json
from tempfile import TemporaryDirectory

from benchmarks import DATA
from sceneprobe.analysis.audit import audit
from sceneprobe.analysis.display.formats import print_tables
from sceneprobe.analysis.display.tables import NO_DATA, Table, with_interval
from sceneprobe.exams.external import build_from
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.workspace import Workspace

OURS = {
    "default": {},
    # Statements of one hop score 50% by construction, and would water down a leak in the longer ones.
    "complexity": {"kind": "complexity", "hops": "2-5"},
    "resampled": {"negatives": "resampled"},
}


def sugarcrepe_rows():
    for path in sorted((DATA / "peers" / "sugarcrepe").glob("*.json")):
        for number, item in json.loads(path.read_text()).items():
            shared = {"image_path": item["filename"], "category": path.stem, "pair": f"{path.stem}/{number}"}
            yield shared | {"text": item["caption"], "label": True}
            yield shared | {"text": item["negative_caption"], "label": False}


def exams(workspace):
    import_scenes([DATA / "visual-genome-dense"], workspace=workspace)
    for name, options in OURS.items():
        yield build(name, **options, workspace=workspace)
    for split in ("random", "popular", "adversarial"):
        yield build_from(f"POPE-{split}", DATA / "peers" / f"coco_pope_{split}.json", workspace=workspace)
    listing = workspace.folder / "sugarcrepe.jsonl"
    listing.write_text("".join(json.dumps(row) + "\n" for row in sugarcrepe_rows()))
    yield build_from("SugarCrepe", listing, workspace=workspace)


def main():
    rows = []
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder, "embedded")
        for exam in exams(workspace):
            overall = audit(exam.name, workspace=workspace).blind.query("by == 'overall'")
            cells = {row.rule: with_interval(row.accuracy, row.low, row.high) for row in overall.itertuples()}
            figures = (cells.get(rule, NO_DATA) for rule in ("text", "text_paired", "length", "nouns", "shape"))
            rows.append([exam.name, f"{overall['statements'].iloc[0]:,}", *figures])
    header = ["exam", "statements", "text only", "text, paired", "length rule", "noun oracle", "view's shape"]
    print_tables([Table("Accuracy without the image, mirror twins apart, in % (chance 50.0)", header, rows)])


if __name__ == "__main__":
    main()
