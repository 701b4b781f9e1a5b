"""The paper's table 1, from a trial."""

from collections.abc import Iterable, Sequence

import pandas as pd

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.examples import Example, split_of
from sceneprobe.models.imvqg.overlap import Overlap
from sceneprobe.models.imvqg.relevance import CategoryJudge, ImageJudge
from sceneprobe.models.imvqg.trial import Trial, held_out_rows


class Measures:
    """`written` are more questions for the category judge to learn from, each with its answer's category."""

    def __init__(self, examples: Sequence[Example], lexicon: Lexicon, written: Iterable[tuple[str, str]] = ()) -> None:
        self.test = [examples[row] for row in held_out_rows(examples)]
        own = [(each.question, each.category) for each in examples if split_of(each.photo) != "test"]
        self.categories = CategoryJudge([*own, *written])
        self.images = ImageJudge(examples, lexicon)
        self.overlap = Overlap()

    def of_trial(self, trial: Trial) -> pd.DataFrame:
        """A row for each latent space, in percent."""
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
        """How often a question is on category when every category is asked of every image, suited or not."""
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
