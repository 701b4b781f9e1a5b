"""The paper's table 3, with a vision-language model in place of its crowd workers."""

from collections.abc import Callable, Sequence

import pandas as pd

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import category_of, plain_answer
from sceneprobe.models.imvqg.examples import Example, Shown, rows_in
from sceneprobe.models.imvqg.trial import Trial, held_out_images


def deployment(
    trial: Trial, examples: Sequence[Example], answer: Callable[[Shown, str], str], images: int, lexicon: Lexicon
) -> pd.DataFrame:
    """One question for each of the first test `images`. A concept is new if no training question had it for answer."""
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
