"""Automatic stand-ins for the paper's crowd workers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import words_of
from sceneprobe.models.imvqg.examples import Example
from sceneprobe.models.imvqg.things import things_named

SHUFFLES = 5


class CategoryJudge:
    """Which kind of answer a question draws, learned from written questions and the answers that they drew."""

    def __init__(self, written: Iterable[tuple[str, str]]) -> None:
        """`written` are questions, each with its answer's category."""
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
        if len(set(self.categories)) < 2:
            return math.nan
        return 100 * float(np.mean(self.classifier.predict(self.words.transform(questions)) == np.array(categories)))


class ImageJudge:
    """Whether the things that a question names are known to be in its image.

    Known are a scene graph's entities, and what people's questions and answers on that image name. Neither is
    complete, so the figure is a lower bound: read it against the same questions on other images.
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
        """Of the questions that name anything: "What is this?" fits every image, and shows nothing."""
        verdicts = [
            all(any(self.lexicon.could_be_same(noun, other) for other in self.known[photo]) for noun in nouns)
            for question, photo in zip(questions, photos, strict=True)
            if (nouns := self.named(question))
        ]
        return 100 * float(np.mean(verdicts)) if verdicts else math.nan

    def in_other_image(self, questions: Sequence[str], photos: Sequence[str]) -> float:
        """The images are shuffled among those of which as much is known: with a scene graph, or without."""
        random, groups = np.random.default_rng(0), np.array([photo in self.graphed for photo in photos])
        shuffles = np.tile(np.array(photos, dtype=object), (SHUFFLES, 1))
        for group in (groups, ~groups):
            shuffles[:, group] = random.permuted(shuffles[:, group], axis=1)
        return float(np.mean([self.in_image(questions, shuffled) for shuffled in shuffles]))
