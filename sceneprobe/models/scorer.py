"""What every family of model offers."""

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
    """A statement shown with its answer. It has no picture if it is about the tested one, or if the run is blind."""

    file_view: FileView | None
    text: str
    label: bool
    unseen: bool = False  # it is about another image, which is not shown
    context: str | None = None


class Query(NamedTuple):
    text: str
    shots: tuple[Shot, ...] = ()
    context: str | None = None  # what the model is told with the text, such as a class's description


class Prepared(NamedTuple):
    """One image and its queries, ready for the model. `tokens` says how much of a batch they fill."""

    tokens: int
    image: Any
    queries: Sequence[Any]


class Served(NamedTuple):
    """How an endpoint really answered, which may not be how it was first asked."""

    model: str  # the name that its reply gave, or ""
    settings: dict[str, Any]  # the request's fields
    refused: list[str]  # the fields that were left out because the server would not take them


class Answers(NamedTuple):
    """The answers to some of a batch's queries. An endpoint answers one at a time, and says what that took."""

    places: Sequence[tuple[int, int]]  # of an item in the batch, and of a query in the item
    margins: Sequence[float] = ()
    problem: str | None = None  # why there are no margins
    usage: Usage = Usage()
    served: Served | None = None


class Reuse(Enum):
    """When a model's stored margins may stand in for new ones."""

    ALWAYS = auto()  # Its weights are fingerprinted, or a revision vouches for them.
    TO_RESUME = auto()  # Its weights can change behind its name, so they serve only to finish the run that began them.
    NEVER = auto()


class ModelInfo:
    """What a run must know of a model, even one that is loaded on another machine."""

    label: str  # a short name
    identity: dict[str, Any]  # everything about the model and its settings that a margin depends on
    first_log: str | None = None  # a hash of the first line in its trainer's log, which a training's checkpoints share
    decides: bool = True  # a margin above 0 means "yes"
    takes_shots: bool = False
    reuse: Reuse = Reuse.ALWAYS
    reader_version: int | None = None  # of the code that makes margins of its output, if that has ever changed
    may_give_probabilities: bool = False  # in place of margins
    meter: Meter | None = None  # of the tokens that an endpoint has counted since it was loaded


class Scorer(ModelInfo, ABC):
    """A model that gives margins: the higher, the more it takes a text to be true of an image."""

    family: str
    batch_tokens: int
    most_threads = 8  # that prepare images
    answers_in_words = False  # whether `answer` works

    def margins(self, image: Image.Image | None, texts: Sequence[str]) -> list[float]:
        """Of statements or yes/no questions on one RGB image. NaN stands for a reply that was neither yes nor no."""
        self.load()
        return self.score([self.prepare(image, [Query(text) for text in texts])])[0] if texts else []

    def answer(self, image: Image.Image, question: str) -> str:
        """The model's own short answer to an open question."""
        raise SceneprobeError(f"{self.label} can't answer questions. Use a chat model, a VQA model or an endpoint.")

    def on_one_image(self) -> AbstractContextManager[None]:
        """Promises that every call in the block is about the same image, so that a family may encode it once."""
        return nullcontext()

    def load(self) -> None:
        """Does the slow part of starting, once. A run whose margins are all stored never calls it."""

    def guessed_tokens(self, prepared: Prepared) -> int:
        """Roughly how many tokens an endpoint will bill for these prompts."""
        return 0

    def cache_in(self, folder: Path | None) -> None:
        """After `load`: where a family may keep what other models and exams can use again. None for nowhere."""

    def running(self) -> AbstractContextManager[None]:
        """Surrounds a run's calls of `prepare` and `score`."""
        return nullcontext()

    @abstractmethod
    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        """The work that needs no model. It runs in other threads while the model is busy."""

    @abstractmethod
    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        """Raises MemoryError if a smaller `batch_tokens` might help."""

    def stream(self, batch: Sequence[Prepared]) -> Iterator[Answers]:
        """`score`, in parts that are stored as they come."""
        places = [(number, query) for number, item in enumerate(batch) for query in range(len(item.queries))]
        # In one part, so that a resumed run forms the same batches, and rounds the same way in half precision.
        yield Answers(places, [margin for row in self.score(batch) for margin in row])
