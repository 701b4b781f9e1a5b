"""From a slice of results to the Cypher that selects it in the graph, and to the command that builds an exam of it."""

import re
import shlex
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Template

from sceneprobe.analysis.figures.dimensions import LARGE, NONE, SMALL
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.weakness.slices import Conditions
from sceneprobe.cypher import query_text
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.statement import short_hash

NOT_IN_THE_GRAPH = {"wording", "class", "edit"}


def slice_query(conditions: Conditions) -> str:
    """A query for users to copy, so its values stand in it as literals and not as parameters."""
    literals = {name: cypher_string(label) for name, label in conditions.items()}
    return _template().render(given=conditions, literal=literals, small=SMALL, large=LARGE).strip()


def selectable(conditions: Conditions, items: Items) -> tuple[Conditions, list[str]]:
    """Conditions that the graph can select by, and the categories that they are confined to, if any.

    The graph knows no wording, class or edit, so the category and the noun that all their rows share stand in. For a
    user's own class its data set stands in for the noun, since a bare head is no entity that is named "person".
    """
    kept = {dimension: label for dimension, label in conditions.items() if dimension not in NOT_IN_THE_GRAPH}
    if kept == conditions:
        return kept, []
    rows = items.rows_with(conditions) & items.label
    stand_in = "dataset" if items.select("class_name").to_series().filter(rows).is_not_null().any() else "concept"
    categories, shared = (_labels_among(items, dimension, rows) for dimension in ("category", stand_in))
    if "class" in conditions and len(shared) == 1:
        kept[stand_in] = shared[0]
    return ({"category": categories[0]} if len(categories) == 1 else {}) | kept, categories


def _labels_among(items: Items, dimension: str, rows: np.ndarray) -> list[str]:
    codes, names = items.labels(dimension)
    return [names[code] for code in np.unique(codes[rows]) if names[code] != NONE]


def fresh_options(conditions: Conditions, exam: Exam, categories: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `build` for an exam of the slice on photographs that `exam` doesn't show.

    If `exam` has a split, this one is drawn from the training side, so that the test side stays unseen.
    """
    built = exam.manifest["options"]
    query = re.sub(r"\n *", " ", slice_query(conditions)) if conditions.keys() - {"category"} else None
    options = {
        "seed": built.get("seed", 0) + 1,
        "split": built.get("split") and "train",
        "exclude_images": exam.name,
        "categories": [conditions["category"]] if "category" in conditions else list(categories),
        "slice": query,
    }
    return {name: value for name, value in options.items() if value}


def exam_name_for(conditions: Conditions, exam: Exam) -> str:
    """A name of its own for the fresh exam of each slice, such as "test-color-size-small"."""
    parts = [label if dimension == "category" else f"{dimension} {label}" for dimension, label in conditions.items()]
    words = " ".join([exam.name, *parts])
    name = "-".join(re.findall(r"\w+", words))[:80]
    # A name that lost characters might be another slice's too.
    return name if name == words.replace(" ", "-") and "-" not in "".join(parts) else f"{name}-{short_hash(words)[:4]}"


def fresh_exam_command(conditions: Conditions, exam: Exam, categories: Sequence[str] = (), *, name: str) -> str:
    """The `build` command with the options of `fresh_options`."""
    options = fresh_options(conditions, exam, categories)
    texts = {option: ",".join(value) if isinstance(value, list) else str(value) for option, value in options.items()}
    flags = " ".join(f"--{option.replace('_', '-')} {_quoted(text)}" for option, text in texts.items())
    return f"sceneprobe build {name}{'-2' * (exam.name == name)} {flags}"


def _quoted(text: str) -> str:
    # Double quotes spare the reader the escapes of Cypher's own single ones, wherever a shell allows them.
    return f'"{text}"' if " " in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def cypher_string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


@cache
def _template() -> Template:
    return Template(query_text("analysis/slice"), trim_blocks=True, lstrip_blocks=True)
