"""`Scorer`, the interface that every kind of model implements, and the types that it takes and returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.models.spending import Meter, Usage

# What a blind run shows a model that can't run without an image.
BLANK = Image.new("RGB", (224, 224), (128, 128, 128))


class Shot(NamedTuple):
    """An example statement that is shown with its answer, before the tested one.

    It has no image of its own if it is about the tested image, if it is `unseen`, or if the run is blind.
    """

    file_view: FileView | None
    text: str
    label: bool
    unseen: bool = False  # true if the shot is about another image, which is not shown
    context: str | None = None


class Query(NamedTuple):
    """One statement to be judged, with what the model is shown before it."""

    text: str
    shots: tuple[Shot, ...] = ()
    context: str | None = None  # what the model is told with the text, such as a class's description


class Prepared(NamedTuple):
    """One image and its queries, converted to whatever the scorer needs. `tokens` says how much of a batch they
    fill.
    """

    tokens: int
    image: Any
    queries: Sequence[Any]


class Served(NamedTuple):
    """How an endpoint really answered, which may not be how it was first asked."""

    model: str  # the name that its reply gave, or ""
    settings: dict[str, Any]  # the request's fields
    refused: list[str]  # the fields that were left out because the server would not take them


class Answers(NamedTuple):
    """The answers to some of a batch's queries. A batch is a list of `Prepared` *items*.

    An endpoint answers one query at a time, and fills in `usage` and `served` too.
    """

    places: Sequence[tuple[int, int]]  # for each answer: (its item's index in the batch, its query's index in the item)
    margins: Sequence[float] = ()
    problem: str | None = None  # the reason why these queries got no margins, if they got none
    usage: Usage = Usage()
    served: Served | None = None


class Reuse(Enum):
    """When a model's stored margins may be used instead of asking it again."""

    ALWAYS = auto()  # Its weights are fingerprinted, or the user has labelled them with a revision.
    TO_RESUME = auto()  # Its weights may change under its name, so margins serve only to resume the same run.
    NEVER = auto()


class ModelInfo:
    """What a run must know about a model. It is apart from `Scorer` so that a Ray worker can send it to the driver."""

    label: str  # the model's short name, for messages and the run's default name
    identity: dict[str, Any]  # everything about the model and its settings that a margin depends on
    first_log: str | None = None  # a hash of the first line in its trainer's log, which a training's checkpoints share
    decides: bool = True  # whether a margin above 0 means "yes". If not, margins can only be compared.
    takes_shots: bool = False
    reuse: Reuse = Reuse.ALWAYS
    reader_version: int | None = None  # increased when a fix changes the model's margins, to keep old ones from reuse
    may_give_probabilities: bool = False  # whether the model may return probabilities instead of margins
    meter: Meter | None = None  # for an endpoint: counts the tokens used since it was loaded


class Scorer(ModelInfo, ABC):
    """A model that gives margins. The higher a margin is, the more the model takes a text to be true of an image.

    A subclass sets `label`, `identity`, `family` and `batch_tokens`, and defines `prepare` and `score`.
    """

    family: str
    batch_tokens: int
    most_threads = 8  # the most threads that may call `prepare` at once
    answers_in_words = False  # whether `answer` works

    def margins(self, image: Image.Image | None, texts: Sequence[str]) -> list[float]:
        """The margin of each statement or yes/no question on one RGB image. NaN is a reply that was neither yes nor
        no.
        """
        self.load()
        return self.score([self.prepare(image, [Query(text) for text in texts])])[0] if texts else []

    def answer(self, image: Image.Image, question: str) -> str:
        """The model's own short answer to an open question."""
        raise SceneprobeError(f"{self.label} can't answer questions. Use a chat model, a VQA model or an endpoint.")

    def on_one_image(self) -> AbstractContextManager[None]:
        """A context manager in which the caller asks about only one image, so that the scorer may encode it once."""
        return nullcontext()

    def load(self) -> None:
        """Does the slow part of starting, such as reading weights, once. It is not called if all margins are stored."""

    def guessed_tokens(self, prepared: Prepared) -> int:
        """Roughly how many tokens an endpoint will bill for these prompts."""
        return 0

    def cache_in(self, folder: Path | None) -> None:
        """Called after `load`, with a folder in which the scorer may cache encoded images, or with None for no
        cache.
        """

    def running(self) -> AbstractContextManager[None]:
        """A context manager that is held around all of a run's calls of `prepare` and `score`."""
        return nullcontext()

    @abstractmethod
    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        """Preprocesses one image and its queries. `image` is None in a blind run.

        It must not run the model, since it is called in other threads while the model is busy.
        """

    @abstractmethod
    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        """The margin of each query of each item. Raises MemoryError if a smaller `batch_tokens` might help."""

    def stream(self, batch: Sequence[Prepared]) -> Iterator[Answers]:
        """Like `score`, but yields the answers in parts, so that each can be stored as soon as it arrives."""
        places = [(number, query) for number, item in enumerate(batch) for query in range(len(item.queries))]
        # In one part, so that a resumed run forms the same batches, and rounds the same way in half precision.
        yield Answers(places, [margin for row in self.score(batch) for margin in row])
