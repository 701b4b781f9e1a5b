"""Compares what `discover --open` adds to a graph with what a round of template questions adds.

    python -m benchmarks.discovery.open_round sceneprobe-data/vqg out --questions 200

Each kind of round starts from the same graph. It has the concepts of the Visual Genome and GQA samples, and is asked
about other photographs, which the generator has not seen. For each kind, `out` gets the log, and numbered sheets of
the proposals for someone to judge: some for each new concept, and a random sample of all that were kept.
"""

import argparse
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image, ImageDraw, ImageOps

from benchmarks import DATA
from sceneprobe import Workspace, import_scenes
from sceneprobe.discovery import loop, review

KINDS = ("open", "templates")
SIDE, COLUMNS, SAMPLE, MOST_USES = 400, 5, 20, 3


def workspace_in(folder, generator):
    workspace = Workspace(folder / "workspace", "embedded")
    for name in ("visual-genome", "gqa"):  # away from their images, so that nothing is asked about them
        (folder / name).mkdir(parents=True)
        import_scenes(shutil.copy(DATA / name / "sceneGraphs.json", folder / name), dataset=name, workspace=workspace)
    import_scenes(DATA / "visual-genome-more", workspace=workspace)
    (workspace.folder / "vqg").symlink_to(generator.resolve())
    return workspace


def write_sheet(proposals, path):
    sheet = Image.new("RGB", (COLUMNS * SIDE, max(1, -(-len(proposals) // COLUMNS)) * SIDE), "white")
    for number, row in enumerate(proposals.itertuples()):
        picture = Image.open(row.image_path).convert("RGB")
        if row.box:
            x, y, width, height = (side * picture.width / row.width for side in row.box)
            ImageDraw.Draw(picture).rectangle((x, y, x + width, y + height), outline="magenta", width=3)
        left, top = number % COLUMNS * SIDE, number // COLUMNS * SIDE
        sheet.paste(ImageOps.contain(picture, (SIDE - 6, SIDE - 30)), (left, top + 26))
        ImageDraw.Draw(sheet).text((left, top), f"{number + 1} {row.text}", "black", font_size=20)
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("generator", type=Path, help="the vqg folder of a workspace")
    parser.add_argument("out", type=Path)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--only", choices=KINDS)
    given = parser.parse_args()
    given.out.mkdir(exist_ok=True)
    for kind in [given.only] if given.only else KINDS:
        with TemporaryDirectory() as folder:
            workspace = workspace_in(Path(folder), given.generator)
            round = loop.discover(limit=given.questions, open=kind == "open", detector=None, workspace=workspace)
            kept = review.proposals(workspace=workspace).dropna(subset="question")
        uses = (kept[kept["text"].str.contains(rf"\b{re.escape(name)}\b")] for name in round.new_concepts)
        new = pd.concat([kept[:0], *(each.head(MOST_USES) for each in uses)])
        round.log.to_csv(given.out / f"{kind}.csv", index=False)
        write_sheet(new, given.out / f"{kind}-new.png")
        write_sheet(kept.sample(min(SAMPLE, len(kept)), random_state=0), given.out / f"{kind}-sample.png")
        print(f"{kind}: {len(round.log)} asked, {len(kept)} kept, new concepts: {', '.join(round.new_concepts)}")
        print(round.summary().to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
