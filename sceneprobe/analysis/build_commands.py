"""Works out the `sceneprobe build` commands that an error message suggests.

Training data must not show any photograph that a test shows. When that leaves too few photographs, the error tells the
user how to build the test and the training exam again on separate photographs. These functions write those commands.
"""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from sceneprobe.exams.exam import Exam
from sceneprobe.exams.roles import built_as
from sceneprobe.generators import build
from sceneprobe.generators.building.options import BuildOptions
from sceneprobe.workspace import Workspace


def options_of(exam: Exam) -> dict[str, Any]:
    """The arguments of `build` that made the exam, without those that were left at their defaults."""
    defaults = asdict(BuildOptions()) | {"slice": None, "exclude_images": None}
    stored = {
        name: tuple(value) if isinstance(value, list) else value for name, value in exam.manifest["options"].items()
    }
    options = {name: value for name, value in stored.items() if name in defaults and value != defaults[name]}
    if "kind" in options:
        options["hops"] = ",".join(map(str, stored["hops"]))
    return options


def build_command(name: str, options: dict[str, Any]) -> str:
    """The `sceneprobe build` command line that equals the call `build(name, **options)`."""
    words = ["sceneprobe", "build", name]
    for option, value in options.items():
        flag = option.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            words += [f"--{flag}", ",".join(value) if isinstance(value, tuple) else str(value)]
    return shlex.join(words)


def unsplit(tests: Sequence[Exam]) -> list[Exam]:
    """The tests that can be built again with a `--split`: those from the graph that were built with no role.

    `exams.roles.built_as` says what gives an exam a role.
    """
    return [test for test in tests if test.is_from_graph and not built_as(test)]


def commands_for_test_split(tests: Sequence[Exam]) -> list[str]:
    """For each test, the command that builds it again with the same options, on the test split alone."""
    return [build_command(test.name, options_of(test) | {"split": "test", "replace": True}) for test in tests]


def indented(commands: Sequence[str]) -> str:
    """The commands as indented lines, to append to a message."""
    return "".join(f"\n  {command}" for command in commands)


@contextmanager
def draft_exam(name: str, workspace: Workspace, **options: Any) -> Iterator[Exam]:
    """Builds a temporary exam called NAME.draft, to see what these options would give, and removes it after the block.

    If the process is killed and leaves the file, the next call with the same name replaces it.
    """
    draft = build(f"{name[:90]}.draft", workspace=workspace, **options)
    try:
        yield draft
    finally:
        draft.path.unlink(missing_ok=True)
