"""The functions that train, evaluate and ask the question generators of a workspace."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.exams.views import load_image
from sceneprobe.language.answers import plain_answer
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import CATEGORY_OF
from sceneprobe.models.imvqg.examples import Example, Shown, split_of
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vqa import read_pairs, read_vqa
from sceneprobe.models.loading import Model, load_scorer
from sceneprobe.models.notes import note
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.models.imvqg.store import SavedGenerator

DEFAULT = "imvqg"


@dataclass
class Evaluation:
    measures: pd.DataFrame  # the paper's table 1: the quality of the questions from each latent space
    diversity: pd.DataFrame  # its table 2: how varied the questions of each category are
    deployment: pd.DataFrame | None  # its table 3: the new concepts in a model's answers, if a model answered
    plot: Path


def vqa_examples(folders: Sequence[str | Path]) -> list[Example]:
    notes: Counter[str] = Counter()
    examples = [example for folder in folders for example in read_vqa(Path(folder).expanduser(), notes)]
    for what, count in notes.items():
        note(f"{count:,} {what}")
    return examples


def train_on(generator: "SavedGenerator", examples: Sequence[Example], settings: Settings) -> pd.DataFrame:
    """Trains the generator, and returns a table that counts its questions by category and split."""
    examples, _ = generator.examples(generator.train(examples, settings))
    counts, splits = (
        Counter((each.category, split_of(each.photo)) for each in examples),
        ["train", "validation", "test"],
    )
    categories = sorted({name for name, _ in counts}, key=lambda name: (-counts[name, "train"], name))
    rows = [(name, *(counts[name, split] for split in splits)) for name in categories]
    return pd.DataFrame(rows, columns=["category", *splits])


def evaluate(
    name: str = DEFAULT,
    *,
    answerer: Model | None = None,
    images: int = 100,
    judge_with: str | Path | None = None,
    plot: str | Path | None = None,
    workspace: Workspace | None = None,
) -> Evaluation:
    """Measures the generator `name` on its test images, giving the paper's tables and a plot of its latent spaces.

    If `answerer` names a model, that model answers one generated question on each of `images` test images. `judge_with`
    is a folder of VQA files, which gives more training data to the classifier that judges a question's category.
    """
    require_extra("vqg", "pycocoevalcap", "matplotlib")
    stored, lexicon = saved_generator(name, workspace or Workspace()), Lexicon()
    from sceneprobe.models.imvqg.evaluation.plot import plot_spaces
    from sceneprobe.models.imvqg.evaluation.tables import Measures, deployment, diversity
    from sceneprobe.models.imvqg.evaluation.trial import try_model

    model, scorer = stored.model(), None if answerer is None else load_scorer(answerer)
    examples, features = stored.examples(model)
    measures = Measures(examples, lexicon, written_questions(Path(judge_with)) if judge_with else ())
    trial = try_model(model, examples, features)
    path = Path(plot) if plot else stored.folder / "spaces.png"
    plot_spaces({name: model}, examples, features, path)
    answered = scorer and deployment(
        trial, examples, lambda shown, question: scorer.answer(shown.load(), question), images, lexicon
    )
    by_category = diversity(trial.drawn, examples).merge(measures.of_drawn(trial))
    return Evaluation(measures.of_trial(trial), by_category, answered, path)


def written_questions(folder: Path) -> list[tuple[str, str]]:
    """The questions in a folder of VQA files, each with its answer's category. The images are not needed."""
    answers = ((question, plain_answer(answer)) for _, question, answer in read_pairs(folder))
    return [(question, CATEGORY_OF[answer]) for question, answer in answers if answer in CATEGORY_OF]


def ask(
    image: str | Path,
    *,
    category: str | None = None,
    answer: str | None = None,
    count: int = 1,
    seed: int = 0,
    name: str = DEFAULT,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Generates up to `count` different questions about the image, which aim at a `category` of answer or at an
    `answer`.

    If neither is given, the model picks a category that suits the image.
    """
    if category is not None and answer is not None:
        raise SceneprobeError("Give a category or an answer, not both.")
    load_image(image)
    model = saved_generator(name, workspace or Workspace()).model()
    from sceneprobe.models.imvqg.features import image_features

    features = image_features([Shown(str(image))])
    if answer is None:
        space, goal = "t", (category := category or model.pick(features)[0])
    else:
        space, goal = "z", plain_answer(answer)
    model.check_goal(space, goal)
    questions = model.candidates(space, features, [goal], 1 if count == 1 else 8 * count, seed)[0][:count]
    return pd.DataFrame({"question": questions, "category": category, "answer": answer})


def saved_generator(name: str, workspace: Workspace) -> "SavedGenerator":
    require_extra("models", "torch", "timm", "safetensors")
    from sceneprobe.models.imvqg.store import SavedGenerator

    return SavedGenerator(name, workspace)
