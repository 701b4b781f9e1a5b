"""Computes the paper's tables 1 to 3 from a `Trial`. A vision-language model replaces the paper's crowd workers."""

import math
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from sceneprobe.language.answers import plain_answer, words_of
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import category_of
from sceneprobe.models.imvqg.evaluation.judges import CategoryJudge, ImageJudge, Overlap
from sceneprobe.models.imvqg.evaluation.trial import Trial, held_out_images, held_out_rows
from sceneprobe.models.imvqg.examples import Example, Shown, rows_in, split_of


class Measures:
    """Judges a generator's questions on the test examples.

    `written` holds further (question, category) pairs for the category judge to learn from.
    """

    def __init__(self, examples: Sequence[Example], lexicon: Lexicon, written: Iterable[tuple[str, str]] = ()) -> None:
        self.test = [examples[row] for row in held_out_rows(examples)]
        own = [(each.question, each.category) for each in examples if split_of(each.photo) != "test"]
        self.categories = CategoryJudge([*own, *written])
        self.images = ImageJudge(examples, lexicon)
        self.overlap = Overlap()

    def of_trial(self, trial: Trial) -> pd.DataFrame:
        """Table 1: one row for each latent space, with its measures in percent."""
        return pd.DataFrame(
            {
                "space": space,
                **self.overlap.scores(questions, [example.question for example in self.test]),
                "answer probe": 100 * trial.answer_probe[space],
                "category probe": 100 * trial.category_probe[space],
                **self.relevance(questions),
            }
            for space, questions in trial.questions.items()
        )

    def of_drawn(self, trial: Trial) -> pd.DataFrame:
        """For each category, the percentage of questions that really ask for it, when it is asked of every test
        image.
        """
        rates = {name: self.categories.on_category(each, [name] * len(each)) for name, each in trial.drawn.items()}
        overall = {"overall": sum(rates.values()) / len(rates)} if rates else {}
        return pd.DataFrame((rates | overall).items(), columns=["category", "on category"])

    def relevance(self, questions: Sequence[str]) -> dict[str, float]:
        photos = [example.photo for example in self.test]
        return {
            "on category": self.categories.on_category(questions, [example.category for example in self.test]),
            "in image": self.images.in_image(questions, photos),
            "in shuffled image": self.images.in_other_image(questions, photos),
        }


def diversity(drawn: dict[str, list[str]], examples: Sequence[Example]) -> pd.DataFrame:
    """Table 2: the strength and the inventiveness of the questions that were generated for each category.

    Strength is the number of different generated questions, as a percentage of the different questions in the test set.
    Inventiveness is the percentage of the different generated questions that were not in the training set.
    """
    seen = _distinct(examples[row].question for row in rows_in("train", examples))
    test = [examples[row] for row in held_out_rows(examples)]

    def measure(categories: Sequence[str]) -> tuple[float, float]:
        generated = _distinct(question for category in categories for question in drawn[category])
        written = _distinct(example.question for example in test if example.category in categories)
        strength = 100 * len(generated) / len(written) if written else math.nan
        return strength, 100 * len(generated - seen) / len(generated)

    rows = [(category, *measure([category])) for category in drawn]
    overall = [("overall", *measure(list(drawn)))] if drawn else []
    return pd.DataFrame(rows + overall, columns=["category", "strength", "inventiveness"])


def _distinct(questions: Iterable[str]) -> set[tuple[str, ...]]:
    return {tuple(words_of(question)) for question in set(questions)}


def deployment(
    trial: Trial, examples: Sequence[Example], answer: Callable[[Shown, str], str], images: int, lexicon: Lexicon
) -> pd.DataFrame:
    """Table 3: has `answer` reply to one generated question on each of the first `images` test images.

    It counts the answers that are of the wanted category, and the new concepts among them: those that no training
    question had as its answer.
    """
    known = {_concept(examples[row].answer, lexicon) for row in rows_in("train", examples)}
    shown = [examples[row].shown for row in held_out_images(examples)[:images]]
    answers: dict[str, list[str]] = {}
    for view, (category, question) in zip(shown, trial.picked, strict=False):
        answers.setdefault(category, []).append(plain_answer(answer(view, question)))
    rows = []
    for category, given in sorted(answers.items()):
        fitting = [each for each in given if category_of(each, lexicon) == category]
        new = sorted({_concept(each, lexicon) for each in fitting} - known)
        rows.append((category, len(given), len(fitting), len(new), ", ".join(new)))
    return pd.DataFrame(rows, columns=["category", "questions", "on category", "new concepts", "examples"])


def _concept(answer: str, lexicon: Lexicon) -> str:
    value = lexicon.parse_value(answer)
    return value if lexicon.value(value).known else lexicon.parse_noun(answer)[0]
