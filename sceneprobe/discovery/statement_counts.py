"""Counts the statements that a default exam would have, to tell reviewers how many their decisions have added."""

from sceneprobe import generators
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph
from sceneprobe.workspace import Workspace

# In a larger graph a default exam is full whatever is decided, and takes too long to count after every decision.
MOST_IMAGES_COUNTED = 5000
NO_GAIN = (
    "no statement yet. A phrase enters an exam once its thing is plain to see, and another image has a different value "
    "for the same kind of thing. The next questions look for those."
)

Counts = dict[str, int]  # statements, by category


def statements_now(workspace: Workspace) -> Counts | None:
    """The size of a default exam by category, or None if the graph is busy or too large to count quickly."""
    try:
        with open_graph(workspace) as graph:
            is_small = graph.image_count() <= MOST_IMAGES_COUNTED
        return generators.count_statements(workspace=workspace) if is_small else None
    except SceneprobeError:  # The count is only a courtesy, and must not make a decision fail.
        return None


def gain_in_words(decisions: str, before: Counts, after: Counts) -> str:
    """A sentence on how the counts have changed. `decisions` is its subject, such as "These decisions"."""
    changes = {name: after.get(name, 0) - before.get(name, 0) for name in before | after}
    listed = [f"{name} {change:+,}" for name, change in sorted(changes.items(), key=lambda each: -each[1]) if change]
    if not listed:
        return f"{decisions} added {NO_GAIN}"
    total = sum(changes.values())
    effect = f"added {total:,} statements to" if total >= 0 else f"took {-total:,} statements from"
    return f"{decisions} {effect} a default exam: {', '.join(listed)}."
