"""`Questioner`: a question generator's network together with its vocabulary, so that it takes and returns text."""

from collections.abc import Sequence

import torch
from torch import nn

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.answers import words_of
from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES, as_question
from sceneprobe.models.imvqg.examples import Example
from sceneprobe.models.imvqg.network import ExampleTensors, Network, Picker
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import Vocabulary

CHUNK = 512  # the most rows that go through the network at once outside of training steps


class Questioner(nn.Module):
    """A question generator. A *goal* is what a question aims at: an answer in the space "z", or a category in "t".

    `counts` has the number of training questions in each category. `fingerprint` is a hash of its examples and
    settings.
    """

    def __init__(self, settings: Settings, vocabulary: Vocabulary, counts: dict[str, int], fingerprint: str) -> None:
        super().__init__()
        self.settings = settings
        self.vocabulary = vocabulary
        self.counts = counts
        self.fingerprint = fingerprint
        self.epochs_done = 0
        self.network = Network(settings, len(vocabulary.words))
        self.picker = Picker(counts)

    @property
    def device(self) -> torch.device:
        return self.picker.places.device

    def batch(self, examples: Sequence[Example], features: torch.Tensor) -> ExampleTensors:
        return ExampleTensors(
            features.to(self.device),
            self._goals("z", [example.expected for example in examples]),
            self._goals("t", [example.category for example in examples]),
            self._encoded([example.question for example in examples]),
        )

    @torch.no_grad()
    def codes(self, space: str, features: torch.Tensor, goals: Sequence[str], seed: int | None = None) -> torch.Tensor:
        """A code (a point in `space`) for each image and goal: its distribution's mean, or with a `seed` a sample."""
        self.eval()
        pieces = zip(features.to(self.device).split(CHUNK), self._goals(space, goals).split(CHUNK), strict=True)
        gaussians = [self.network.encode(space, *piece) for piece in pieces]
        means = torch.cat([gaussian.loc for gaussian in gaussians])
        if seed is None or not self.settings.variational:
            return means
        noise = torch.randn(means.shape, generator=torch.Generator().manual_seed(seed)).to(self.device)
        return means + noise * torch.cat([gaussian.scale for gaussian in gaussians])

    @torch.no_grad()
    def questions(self, codes: torch.Tensor) -> list[str]:
        self.eval()
        pieces = (self.vocabulary.decode(self.network.decoder.generate(piece)) for piece in codes.split(CHUNK))
        return [as_question(words) for piece in pieces for words in piece]

    def candidates(
        self, space: str, features: torch.Tensor, goals: Sequence[str], draws: int, seed: int = 0
    ) -> list[list[str]]:
        """For each image, the different questions from `draws` codes: first the mean code, and then sampled ones."""
        seeds = [None, *range(seed * draws, (seed + 1) * draws - 1)]
        questions = self.questions(torch.cat([self.codes(space, features, goals, each) for each in seeds]))
        return [list(dict.fromkeys(questions[row :: len(goals)])) for row in range(len(goals))]

    def check_space(self, space: str) -> None:
        if space not in self.settings.spaces:
            needed = "an answer" if space == "t" else "a category"
            raise SceneprobeError(f"This variant has no {space} space, so it can only be given {needed}.")

    def check_goal(self, space: str, goal: str) -> None:
        self.check_space(space)
        if space == "t" and goal not in self.counts:
            raise SceneprobeError(
                f'This model has not learned the category "{goal}". It has: {", ".join(self.counts)}.'
            )
        if space == "z" and self.vocabulary.numbers.keys().isdisjoint(words_of(goal)):
            raise SceneprobeError(f'This model has never seen the answer "{goal}". Give its category instead.')

    @torch.no_grad()
    def pick(self, features: torch.Tensor) -> Sequence[str]:
        return self.picker.pick(features.to(self.device))

    def _goals(self, space: str, goals: Sequence[str]) -> torch.Tensor:
        if space == "z":
            return self._encoded(goals)
        return torch.tensor([ANSWER_CATEGORIES.index(name) for name in goals], device=self.device)

    def _encoded(self, texts: Sequence[str]) -> torch.Tensor:
        return self.vocabulary.encode(texts, self.settings.max_words).to(self.device)
