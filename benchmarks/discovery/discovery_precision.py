"""Measures how often the proposals of `discover` agree with annotations that were hidden from it.

    python -m benchmarks.discovery.discovery_precision ../shared/data/gqa --half test
    python -m benchmarks.discovery.discovery_precision rendered --seed 1

Colors, materials and shapes are removed from a data set in GQA's layout, which is then imported into a new workspace.
The model is asked about each gap whose removed answer is known. The default `--confidence` was chosen on the images of
`--half tune`, so report the figures of `--half test`.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from scipy.stats import binomtest

from sceneprobe.discovery.answers import agree
from sceneprobe.discovery.loop import ANSWERER, LEAST_CONFIDENCE, ask_model
from sceneprobe.discovery.questions import questions_about_gaps
from sceneprobe.discovery.rounds import KEPT, Round
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models import load_scorer
from sceneprobe.scenes.rendering import render
from sceneprobe.scenes.tables import salt_of
from sceneprobe.workspace import Workspace

HIDDEN = ("color", "material", "shape")


def hide(source: Path, half: str, most: int, scratch: Path) -> tuple[Workspace, dict[str, set[str]]]:
    """Return a workspace without the `HIDDEN` attributes, and the values that were removed, by the key of their gap."""
    scenes = json.loads((source / "sceneGraphs.json").read_bytes())
    names = [name for name in scenes if half == "all" or salt_of(name) % 2 == (half == "test")][:most]
    scenes, lexicon = {name: scenes[name] for name in names}, Lexicon()

    def imported(name: str) -> Workspace:
        (scratch / f"{name}.json").write_text(json.dumps(scenes))
        workspace = Workspace(scratch / name, "embedded")
        import_scenes(scratch / f"{name}.json", images=source / "images", dataset="scenes", workspace=workspace)
        return workspace

    truth: dict[str, set[str]] = {}
    with open_graph(imported("whole")) as graph:
        for image in read_images(graph, (f"scenes/{name}" for name in names)).values():
            for phrase in image.phrases_in("attributes", "accepted"):
                if phrase.category in HIDDEN:
                    truth.setdefault(f"{phrase.category} {phrase.subject}", set()).add(phrase.object)
    for thing in (thing for scene in scenes.values() for thing in scene["objects"].values()):
        values = thing["attributes"]
        thing["attributes"] = [
            each for each in values if lexicon.value(lexicon.parse_value(each)).category not in HIDDEN
        ]
    return imported("hidden"), truth


def judged(log: pd.DataFrame, truth: dict[str, set[str]], lexicon: Lexicon) -> pd.DataFrame:
    """Add to a round's log whether each proposal agrees with a hidden value, or contradicts them all.

    A broader or narrower word agrees, as blue does with navy.
    """
    values = log["key"].fillna("").str.rpartition("|")[2]
    pairs = list(zip(values, log["gap"].map(truth), strict=True))
    return log.assign(
        hidden=[" ".join(sorted(hidden)) for _, hidden in pairs],
        agrees=[any(agree(value, each, lexicon) for each in hidden) for value, hidden in pairs],
        contradicts=[all(lexicon.excludes(value, each) for each in hidden) for value, hidden in pairs],
    )


def figures(log: pd.DataFrame, hidden: int, least: float) -> dict[str, object]:
    kept = log[(log["outcome"] == KEPT) & (log["confidence"] >= least)]
    right = int(kept["agrees"].sum())
    low, high = binomtest(right, len(kept)).proportion_ci() if len(kept) else (0, 1)
    return {
        "confidence": least,
        "hidden": hidden,
        "asked": len(log),
        "kept": len(kept),
        "agree": right,
        "contradict": int(kept["contradicts"].sum()),
        "precision": f"{right / max(1, len(kept)):.1%} ({low:.0%} to {high:.0%})",
        "recall": f"{right / hidden:.1%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", help='a folder with sceneGraphs.json and images/, or "rendered"')
    parser.add_argument("--half", choices=["tune", "test", "all"], default="all")
    parser.add_argument("--images", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default=ANSWERER)
    parser.add_argument("--generator", type=Path, help="the vqg folder of a workspace; without it, templates are asked")
    parser.add_argument("--log", type=Path, help="write every question to this CSV file")
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch, source = Path(name), Path(given.source)
        if given.source == "rendered":
            source = render(scratch / "rendered", given.images, given.seed).parent
        workspace, truth = hide(source, given.half, given.images, scratch)
        if given.generator:
            (workspace.folder / "vqg").symlink_to(given.generator.resolve())
        everything, _ = questions_about_gaps(10**6, HIDDEN, None, [], workspace)
        unknown = [each.gap.key for each in everything if each.gap.key not in truth]
        asked, lexicon = questions_about_gaps(10**6, HIDDEN, given.generator and "imvqg", unknown, workspace)
        round = Round(workspace)
        ask_model(asked, load_scorer(given.model), lexicon, 0, round)
    log = judged(round.log, truth, lexicon)
    levels = sorted({0, 0.5, 0.6, 0.7, 0.8, 0.9, LEAST_CONFIDENCE})
    print(pd.DataFrame(figures(log, len(truth), least) for least in levels).to_string(index=False))
    for topic, rows in log.groupby("topic"):
        print(topic, figures(rows, sum(key.startswith(f"{topic} ") for key in truth), LEAST_CONFIDENCE))
    print(log["outcome"].value_counts().to_dict(), log["wording"].value_counts().to_dict())
    if given.log:
        log.to_csv(given.log, index=False)


if __name__ == "__main__":
    main()
