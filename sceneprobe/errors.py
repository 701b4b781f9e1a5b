"""The exception for problems that the user can fix. The command line prints its message without a traceback."""

from importlib.util import find_spec


class SceneprobeError(Exception):
    """A problem that the user can fix. The message says what is wrong, where, and what to do about it."""


def require_extra(extra: str, *modules: str) -> None:
    """Raises an error with the `pip install` command for `extra` if any of these optional modules is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise SceneprobeError(
                f'{module} is not installed. In Sceneprobe\'s source folder, run: pip install ".[{extra}]"'
            )
