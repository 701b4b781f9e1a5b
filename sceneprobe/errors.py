"""The one exception that users are meant to see."""

from importlib.util import find_spec


class SceneprobeError(Exception):
    """A fault that the user can mend. Its message is one line: what, where, and what to do."""


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, naming the install command, unless the optional modules are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise SceneprobeError(
                f'{module} is not installed. In Sceneprobe\'s source folder, run: pip install ".[{extra}]"'
            )
