"""Automatic judges of generated questions: overlap with people's questions, and relevance to a category and an
image.
"""

import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

from sceneprobe.language.answers import things_named, words_of
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.examples import Example

SHUFFLES = 5


class Overlap:
    """Computes BLEU, METEOR and CIDEr, times 100 as in the paper. METEOR is a Java program, and is NaN without Java."""

    def __init__(self) -> None:
        self.meteor = Meteor() if shutil.which("java") else None

    def scores(self, generated: Sequence[str], written: Sequence[str]) -> dict[str, float]:
        references, candidates = (
            {row: [" ".join(words_of(text))] for row, text in enumerate(texts)} for texts in (written, generated)
        )
        bleu, _ = Bleu(4).compute_score(references, candidates, verbose=0)
        scores = {f"BLEU-{length}": score for length, score in enumerate(bleu, 1)}
        scores["METEOR"] = self.meteor.compute_score(references, candidates)[0] if self.meteor else math.nan
        scores["CIDEr"] = Cider().compute_score(references, candidates)[0]
        return {name: 100 * float(score) for name, score in scores.items()}


class CategoryJudge:
    """A word classifier that predicts which category of answer a question asks for."""

    def __init__(self, written: Iterable[tuple[str, str]]) -> None:
        """Trains the classifier on people's questions. `written` holds (question, category of its answer)."""
        counts = Counter(written)
        questions, self.categories = zip(*counts, strict=True)
        self.words = CountVectorizer(
            tokenizer=lambda text: ["^", *words_of(text)], token_pattern=None, ngram_range=(1, 3)
        )
        self.classifier = SGDClassifier("modified_huber", max_iter=20, tol=None, random_state=0)
        if len(set(self.categories)) > 1:
            weights = np.sqrt(list(counts.values()))
            self.classifier.fit(self.words.fit_transform(questions), self.categories, sample_weight=weights)

    def on_category(self, questions: Sequence[str], categories: Sequence[str]) -> float:
        """The percentage of the questions that ask for the category that each was meant to."""
        if len(set(self.categories)) < 2:
            return math.nan
        return 100 * float(np.mean(self.classifier.predict(self.words.transform(questions)) == np.array(categories)))


class ImageJudge:
    """Judges whether the things that a question names are in its image.

    If things are marked in the image, only those are known to be there. Otherwise the known things are those that
    people's questions and answers name, except in questions that were answered "no" or "0". Neither source is complete,
    so the figure is a lower bound. Compare it with `in_other_image`.
    """

    def __init__(self, examples: Sequence[Example], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.named = cache(lambda text: things_named(text, lexicon))
        self.graphed = {example.photo for example in examples if example.things}
        self.known: defaultdict[str, set[str]] = defaultdict(set)
        for example in examples:
            denied = example.answer in ("no", "0")
            self.known[example.photo].update(
                example.things or (() if denied else (*self.named(example.question), *self.named(example.answer)))
            )

    def in_image(self, questions: Sequence[str], photos: Sequence[str]) -> float:
        """The percentage of questions whose nouns are all in their image. Questions that name nothing don't count."""
        verdicts = [
            all(any(self.lexicon.could_be_same(noun, other) for other in self.known[photo]) for noun in nouns)
            for question, photo in zip(questions, photos, strict=True)
            if (nouns := self.named(question))
        ]
        return 100 * float(np.mean(verdicts)) if verdicts else math.nan

    def in_other_image(self, questions: Sequence[str], photos: Sequence[str]) -> float:
        """The baseline for `in_image`: the same figure after shuffling the images among the questions.

        Images with a scene graph are shuffled only among themselves, since more is known about them.
        """
        random, groups = np.random.default_rng(0), np.array([photo in self.graphed for photo in photos])
        shuffles = np.tile(np.array(photos, dtype=object), (SHUFFLES, 1))
        for group in (groups, ~groups):
            shuffles[:, group] = random.permuted(shuffles[:, group], axis=1)
        return float(np.mean([self.in_image(questions, shuffled) for shuffled in shuffles]))
