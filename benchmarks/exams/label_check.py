"""Draws statements for a check of their labels, and counts a judge's answers.

    python -m benchmarks.exams.label_check draw WORKSPACE WHAT FOLDER [COUNT] [SEED]
    python -m benchmarks.exams.label_check count FOLDER

WHAT is an origin (annotated, answered or derived), "contrasts", or the name of an exam. For the first two, phrases are
drawn singly in their widest views, whether or not they have a twin, and half are stated as an alternative that the
judge of claims calls false. The sheets hide the labels. Whoever reads them writes FOLDER/answers.txt, with a line
for each statement: its number, and true, false, ambiguous (which thing is meant?) or unclear; then
"unnatural" for bad English.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click
from msgspec.structs import replace

from sceneprobe.analysis.audit.sheets import contact_sheets
from sceneprobe.exams.exam import write_exam
from sceneprobe.exams.statement import to_table
from sceneprobe.generators.building.rows import rows_of
from sceneprobe.generators.claims import KINDS
from sceneprobe.generators.claims.chain import Chain
from sceneprobe.generators.claims.relation import CONVERSES
from sceneprobe.generators.composing.context import alone
from sceneprobe.generators.pairing.quartet import quartet_of
from sceneprobe.generators.pairing.sighting import CROPS, Sighting
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import OF_BOXES
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import open_graph
from sceneprobe.workspace import Workspace

ORIGINS = ("annotated", "answered", "derived")
MOST_OF_A_PHOTO = 20  # in one category


def sightings(scenes, what, seed):
    for scene in scenes:
        for kind in (kind for kind in KINDS if kind.most_of_category is None and kind is not Chain):
            for instance in (
                each for category in kind.categories for each in kind.instances(SceneView(scene), category)
            ):
                of_contrast = getattr(instance.claim, "contrast", None) and instance.claim.contrast.category
                if instance.phrase and (of_contrast if what == "contrasts" else instance.phrase.origin == what):
                    yield Sighting(instance, SceneView(scene), 0, seed, True, with_candidates=what == "contrasts")


def alternatives(sighting, by_kind):
    """The other answers to its question, and its own claim with another value or the converse predicate."""
    claim = sighting.claim
    if contrast := getattr(claim, "contrast", None):
        return [
            type(claim)(claim.category, claim.subject, side.said, claim.object, contrast) for side in contrast.sides
        ]
    others = by_kind[type(claim), claim.category]
    found = [other for other in others if other.question == claim.question]
    if converse := CONVERSES.get(getattr(claim, "predicate", "")):
        found.append(replace(claim, predicate=converse))
    if hasattr(claim, "group"):
        found += [replace(claim, value=other.value) for other in others if other.group == claim.group]
    return sorted(
        set(filter(None, found)), key=lambda other: hash((sighting.random_key, *map(ord, str(other.triplet()))))
    )


def side_of(sighting):
    """As it was annotated, whichever way round the claim says it."""
    contrast, predicate = sighting.claim.contrast, sighting.instance.phrase.predicate
    side = next((side.said for side in contrast.sides if predicate in side.annotated), sighting.claim.predicate)
    return f"{contrast.name}: {side}"


def single_rows(scenes, what, count, seed):
    """The categories, or the sides of the contrasts, have equal shares as far as they can fill them."""
    found = sorted(sightings(scenes, what, seed), key=lambda each: each.random_key)
    by_kind = defaultdict(set)
    for each in found:
        by_kind[type(each.claim), each.claim.category].add(each.claim)
    rows, taken, photos = [], Counter(), Counter()
    for each in found:
        stratum = side_of(each) if what == "contrasts" else each.claim.category
        cuts = [cut for cut in CROPS if taken[stratum] < count and each.view(cut)][:1]
        if not cuts or photos[stratum, each.whole.scene] >= MOST_OF_A_PHOTO:
            continue
        false = next((c for c in alternatives(each, by_kind) if each.verdict(cuts[0], c).holds is False), None)
        if false is None and each.instance.holds:
            continue  # it could decide no statement
        claims = [false if each.random_key // 3 % 2 and each.instance.holds else each.claim]
        quartet = quartet_of(claims, [(each.view(cuts[0]), [each.verdict(cuts[0], claims[0])])])
        rows.append((taken[stratum], rows_of(quartet, alone(quartet)[1])[0]._replace(proposer=str(stratum))))
        taken[stratum] += 1
        photos[stratum, each.whole.scene] += 1
    return [row for _, row in sorted(rows, key=lambda each: each[0])[:count]]


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("folder_of_workspace")
@click.argument("what")
@click.argument("folder")
@click.argument("count", type=int, default=120)
@click.argument("seed", type=int, default=0)
def draw(folder_of_workspace, what, folder, count, seed):
    workspace, exam = Workspace(folder_of_workspace, "embedded"), what
    if what in (*ORIGINS, "contrasts"):
        with open_graph(workspace) as graph:
            images = graph.read("exams/catalogue").drop_nulls("path").select("id", "salt").rows()
            rows = single_rows(SceneReader(graph).read(images, OF_BOXES), what, count, seed)
            datasets = {each.name: {"images": each.images} for each in graph.datasets()}
        exam = write_exam(f"check-{what}", [to_table(rows)], {"kind": "external", "datasets": datasets}, workspace).name
    print(len(contact_sheets(exam, folder, count, seed, hide_labels=True, workspace=workspace)), "sheets")


@main.command("count")
@click.argument("folder", type=Path)
def count_answers(folder):
    answers = {
        int(words[0]): words[1:] for words in map(str.split, (folder / "answers.txt").read_text().splitlines()) if words
    }
    tally = defaultdict(Counter)
    for row in map(json.loads, (folder / "statements.jsonl").read_text().splitlines()):
        said, *more = answers[row["number"]]
        outcome = said if said not in ("true", "false") else "right" if (said == "true") == row["label"] else "wrong"
        for group in ("all", row["proposer"] or row["category"]):
            tally[group].update(["judged", outcome, *more[:1] * (more[:1] == ["unnatural"])])
        if outcome != "right" or more[:1] == ["unnatural"]:
            print(row["number"], outcome, row["label"], row["text"], row["image"], row["view_kind"], " ".join(more))
    for group, counts in sorted(tally.items()):
        print(group, dict(counts))


if __name__ == "__main__":
    main()
