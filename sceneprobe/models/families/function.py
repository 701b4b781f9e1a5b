"""The scorer that wraps a user's own Python function, given directly or as `FILE.py:FUNCTION`."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.prompts import choose_prompt
from sceneprobe.models.replies import margin_of_value
from sceneprobe.models.scorer import BLANK, Prepared, Query, Reuse, Scorer
from sceneprobe.storage import digest_file
from sceneprobe.terminal import first_line


class FunctionScorer(Scorer):
    """Calls `function(image, statements)`, which must return one answer for each statement.

    An answer is a margin, a probability, a boolean, a reply's text, or None.
    """

    family = "function"
    batch_tokens = 1
    may_give_probabilities = True

    def __init__(self, function: Callable[..., Any] | str, options: ModelOptions) -> None:
        self.source = function
        self.prompt = choose_prompt("caption", options.prompt)
        file, self.label = _locate(function) if callable(function) else _split(function)
        self.function = function if callable(function) else None
        self.identity = {
            "model": f"{file.name}:{self.label}" if file else self.label,
            "family": self.family,
            "weights": options.revision,
            "code": digest_file(file) if file else None,
            "prompt": self.prompt._asdict(),
        }
        # The function may load other weights next time, with the same code. So its margins are kept for later runs only
        # if the user gives a revision.
        if options.revision is None:
            self.reuse = Reuse.NEVER if callable(function) else Reuse.TO_RESUME

    def load(self) -> None:
        if self.function is None:
            file, name = _split(str(self.source))
            sys.path.insert(0, str(file.parent))  # As for a script, so that it can import its neighbours.
            self.function = self._call(runpy.run_path, str(file)).get(name)
            if not callable(self.function):
                raise SceneprobeError(f'{file} has no function "{name}".')

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        texts = [self.prompt.as_caption(query.text, query.context) for query in queries]
        return Prepared(1, (image or BLANK).copy(), texts)

    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        return [self._margins(item) for item in batch]

    def _margins(self, item: Prepared) -> list[float]:
        assert self.function is not None
        answers = self._call(self.function, item.image, list(item.queries))
        with suppress(TypeError, ValueError):
            values = answers.tolist() if hasattr(answers, "tolist") else answers
            margins = [margin_of_value(value) for value in values]
            if len(margins) == len(item.queries) and not isinstance(answers, str):
                return margins
        raise SceneprobeError(
            f"{self.label} must return one number, boolean or text for each of its {len(item.queries)} statements."
            f" It returned: {answers!r:.80}"
        )

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls the user's code. If that was named as a file, an error becomes one line with its place in that file.

        If it was passed as a function, the error keeps its traceback.
        """
        try:
            return function(*arguments)
        except BaseException as error:
            if callable(self.source) or isinstance(error, KeyboardInterrupt | MemoryError):
                raise
            file = str(_split(self.source)[0])
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
            place = f"{file}, line {lines[-1]}" if lines else file
            raise SceneprobeError(f"{place}: {type(error).__name__}: {first_line(error)}") from error


def _split(name: str) -> tuple[Path, str]:
    """Splits "FILE.py:FUNCTION" into the file's path and the function's name."""
    file, _, function = name.rpartition(".py")
    path = Path(f"{file}.py").expanduser().resolve()
    if not path.is_file():
        raise SceneprobeError(f"{path}: no such file.")
    if len(function) < 2:
        raise SceneprobeError(f"Name the function too: --model {file}.py:FUNCTION")
    return path, function[1:]


def _locate(function: Callable[..., Any]) -> tuple[Path | None, str]:
    """The file that defines a function or a callable object, if there is one, and the function's name."""
    while isinstance(function, partial):
        function = function.func
    named = function if inspect.isroutine(function) else type(function)
    file = getattr(inspect.getmodule(named), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None, named.__name__.strip("<>")
