"""How much of real graphs the exams examine, and how far an edit reaches.

python -m benchmarks.exams.coverage phrases|categories|hops|edits
python -m benchmarks.exams.coverage repainting [CACHE]

`repainting` runs `segment`, which takes about half an hour unless CACHE is the `cache/` of a workspace that has run it.
"""

import random
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import click
import polars as pl

from benchmarks import DATA
from sceneprobe import segment
from sceneprobe.analysis.audit import audit
from sceneprobe.discovery.review import reject_row
from sceneprobe.generators import build
from sceneprobe.generators.reliability.contrasts import contrasts
from sceneprobe.generators.scene_graph import SIDEWAYS
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.workspace import Workspace

CROWD_AND_ANSWERS = (
    "visual-genome", "visual-genome-more", "visual-genome-dense", "gqa", "gqa-dense", "coco", "vqa", "formats/vrd",
    "formats/open-images",
)  # fmt: skip
VISUAL_GENOME = ("visual-genome", "visual-genome-more", "visual-genome-dense-photos")
ALL = 10**7


@contextmanager
def graph_of(*names):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder, "embedded")
        import_scenes([DATA / name for name in names], workspace=workspace)
        yield workspace


def rows_of(workspace, **options):
    return pl.DataFrame(build("exam", workspace=workspace, **options).table())


def phrases():
    value = Lexicon().value
    for name in ("visual-genome-dense", "formats/vrd"):
        with graph_of(name) as workspace:
            rows = rows_of(workspace)
            deciding = (
                rows.filter("label", ~pl.col("fallback"), origin="annotated")["phrase_keys"].list.first().unique()
            )
            colors = sum(value(key.rpartition("|")[2]).category == "color" for key in deciding)
            framed = rows["text"].str.contains(" half ").sum()
            print(f"{name}: {len(rows):,} statements, {framed} against the frame; {len(deciding):,} annotated phrases")
            print(f"decide one, {len(deciding) - colors} of them no color; {rows['view_kind'].value_counts().rows()}")
            print(audit("exam", workspace=workspace).blind.query("by == 'overall'").to_string())


def categories():
    with graph_of(*CROWD_AND_ANSWERS) as workspace:
        import_scenes([DATA / "chess", DATA / "aquarium"], exhaustive=True, workspace=workspace)
        rows = rows_of(workspace, size=ALL)
        clean = rows_of(workspace, size=ALL, kind="clean")
    pictured = pl.col("image_path").is_not_null()
    print(f"{'category':<12}{'all':>8}{'with photographs':>18}{'their quartets in the clean exam':>34}")
    for name in CATEGORIES:
        own, tight = rows.filter(category=name), clean.filter(pictured, category=name)
        print(f"{name:<12}{len(own):>8,}{len(own.filter(pictured)):>18,}{tight['quartet'].n_unique():>34,}")


def hops():
    with graph_of("visual-genome-dense") as workspace:
        rows = rows_of(workspace, kind="complexity")
        found = audit("exam", workspace=workspace)
    deepest = rows.filter((pl.col("origin") == "annotated").all().over("quartet"), hops=5)
    print("annotated quartets at 5 hops:", deepest.group_by("category").agg(pl.col("quartet").n_unique()).rows())
    for count in (4, 5):
        print(f"places at {count} hops:", rows.filter(hops=count)["place"].value_counts(normalize=True).rows())
    print(found.blind.query("by != 'category'").to_string(), found.focus_guessed, sep="\n")
    long = rows.filter(pl.col("hops") > 1)
    mirrored = pl.col("view").struct.field("mirror").fill_null(False).any().over("group")
    print(f"{len(long):,} long statements, of which mirror twins: {len(long.filter(mirrored)):,}")
    can_decide = {
        "is",
        "made of",
        *SIDEWAYS,
        *(side.said for each in contrasts() if each.checked for side in each.sides),
    }
    counts = [sum(predicate in can_decide for _, predicate, _ in each) for each in long["phrases"].to_list()]
    print(f"guessing among the phrases that have any twins: {sum(1 / count for count in counts) / len(counts):.3f}")


def repainting(cache=None):
    def table(rows):
        photos, is_swap = pl.col("photo"), pl.col("edit") == "swap"
        counts = rows.group_by("category").agg(
            statements=pl.len(),
            photographs=photos.n_unique(),
            swaps=is_swap.sum(),
            on=photos.filter(is_swap).n_unique(),
        )
        views = rows.select("image", "view").n_unique()
        return f"{len(rows):,} statements on {views:,} views\n{counts.sort('category').to_pandas().to_string()}"

    with graph_of("coco", "coco-more") as workspace:
        print("COCO, with no model:", table(rows_of(workspace)))
    for names in (VISUAL_GENOME[:1], VISUAL_GENOME[1:2], VISUAL_GENOME):
        with graph_of(*names) as workspace:
            if cache:
                shutil.copytree(Path(cache) / "segment", workspace.folder / "cache" / "segment")
            segment(workspace=workspace)
            print(f"{', '.join(names)}:", table(rows_of(workspace)))
            if names == VISUAL_GENOME:
                blind = audit("exam", workspace=workspace).blind
                print(blind.query("by != 'category' or slice == 'color'").to_string())
                deepest = rows_of(workspace, kind="complexity").group_by("photo").agg(pl.col("hops").max())["hops"]
                print({f"photographs that reach {count} phrases": (deepest >= count).sum() for count in (3, 4, 5)})


def edits():
    for size in (2000, None):
        with graph_of("visual-genome-dense") as workspace:
            rows, changes = rows_of(workspace, size=size), []
            for number in range(20):
                before = set(rows["quartet"])
                reject_row("exam", random.Random(number).choice(rows["id"].to_list()), workspace=workspace)
                rows = rows_of(workspace, size=size)
                changes.append(len(before ^ set(rows["quartet"])))
            print(f"size {size}: quartets that left or came after each of 20 rejections: {changes}", flush=True)


ROUTES = {each.__name__: each for each in (phrases, categories, hops, repainting, edits)}


@click.command(help=__doc__)
@click.argument("route", type=click.Choice(list(ROUTES)))
@click.argument("arguments", nargs=-1)
def main(route, arguments):
    ROUTES[route](*arguments)


if __name__ == "__main__":
    main()
