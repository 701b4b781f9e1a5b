"""Reproduces tables 1 to 3 of the IMVQG paper on the public data, as mean ± standard deviation over seeds.

    python -m benchmarks.discovery.imvqg_tables prepare FOLDER       the examples and their features
    python -m benchmarks.discovery.imvqg_training FOLDER FOLDER      27 training runs
    python -m benchmarks.discovery.imvqg_tables measure FOLDER       tables 1 and 2
    python -m benchmarks.discovery.imvqg_tables deploy FOLDER        table 3

`prepare` reads the graph of $SCENEPROBE_WORKSPACE: import visual-genome and gqa into it first.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

import pandas as pd

from sceneprobe.discovery.vqg import GRAPH_IMAGES, graph_examples
from sceneprobe.graphdb import open_graph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models import load_scorer
from sceneprobe.models.imvqg.api import written_questions
from sceneprobe.models.imvqg.evaluation.tables import Measures, deployment, diversity
from sceneprobe.models.imvqg.evaluation.trial import Trial, held_out_images
from sceneprobe.models.imvqg.examples import Shown, read_examples, split_of, write_examples
from sceneprobe.models.imvqg.features import image_features
from sceneprobe.models.imvqg.store import SavedGenerator
from sceneprobe.models.imvqg.vqa import read_vqa
from sceneprobe.workspace import Workspace

COMPARED = ("v-ic2q", "imvqg")


def prepare(given: argparse.Namespace) -> None:
    workspace = Workspace()
    with open_graph(workspace) as graph:
        examples = read_vqa(given.data / "vqa", Counter()) + graph_examples(graph, workspace, GRAPH_IMAGES)
    features = image_features([example.shown for example in examples], SavedGenerator("imvqg", workspace).cache)
    write_examples(given.folder / "examples.parquet", examples, features.numpy())
    print(Counter((split_of(each.photo), "graph" if each.things else "vqa", bool(each.answer)) for each in examples))


def measure(given: argparse.Namespace) -> None:
    examples, _ = read_examples(given.folder / "examples.parquet")
    measures = Measures(examples, Lexicon(), written_questions(given.data / "vqa" / "text-only"))
    print("The test set's own questions:", measures.relevance([example.question for example in measures.test]))
    people = [row for row, example in enumerate(measures.test) if not example.things]
    first, second = [], []
    for variant, trial in trials(given.folder):
        # The graph's questions come from templates, which flatters every measure of overlap.
        on_vqa = [
            measures.overlap.scores([each[row] for row in people], [measures.test[row].question for row in people])
            for each in trial.questions.values()
        ]
        apart = pd.DataFrame(on_vqa)[["BLEU-4", "CIDEr"]].add_suffix(" on VQA")
        first.append(measures.of_trial(trial).join(apart).assign(variant=variant))
        if variant in COMPARED:
            second.append(measures.of_drawn(trial).merge(diversity(trial.drawn, examples)).assign(variant=variant))
    show(spread(pd.concat(first), ["space", "variant"]).sort_index(level=0, ascending=False, sort_remaining=False))
    show(spread(pd.concat(second), ["category", "variant"]).unstack(sort=False))


def deploy(given: argparse.Namespace) -> None:
    examples, _ = read_examples(given.folder / "examples.parquet")
    scorer, lexicon = load_scorer(given.model), Lexicon()
    runs = [(variant, trial) for variant, trial in trials(given.folder) if variant in COMPARED]
    answers = {}
    for number, row in enumerate(held_out_images(examples)[: given.images]):
        shown = examples[row].shown
        with scorer.on_one_image():
            for question in {trial.picked[number][1] for _, trial in runs}:
                answers[shown, question] = scorer.answer(shown.load(), question)

    def answer(shown: Shown, question: str) -> str:
        return answers[shown, question]

    frames = [deployment(trial, examples, answer, given.images, lexicon).assign(variant=name) for name, trial in runs]
    totals = [
        frame.assign(category="overall").groupby(["category", "variant"], as_index=False).sum() for frame in frames
    ]
    show(spread(pd.concat(frames + totals).drop(columns="examples"), ["category", "variant"]).unstack(sort=False))
    print(pd.concat(frames).groupby(["variant", "category"])["examples"].agg("; ".join).to_dict())


def trials(folder: Path) -> list[tuple[str, Trial]]:
    runs = json.loads(gzip.decompress((folder / "trials.json.gz").read_bytes()))
    return [(run["variant"], Trial(**run["trial"])) for run in runs]


def spread(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return rows.groupby(by, sort=False).agg(lambda seeds: f"{seeds.mean():.1f} ± {seeds.std():.1f}")


def show(table: pd.DataFrame) -> None:
    print(table.reset_index().to_csv(sep="|", index=False).replace("|", " | "))


def main() -> None:
    steps = {step.__name__: step for step in (prepare, measure, deploy)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", default="Salesforce/blip-vqa-base")
    parser.add_argument("--images", type=int, default=100)
    given = parser.parse_args()
    steps[given.step](given)


if __name__ == "__main__":
    main()
