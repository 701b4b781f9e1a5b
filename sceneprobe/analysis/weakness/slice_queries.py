"""Turns a slice of an exam into a Cypher query that selects it in the graph, and into a `build` command.

A report prints these with each weak spot, so that the user can build a fresh exam of just that slice.
"""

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

# These dimensions describe an exam's statements, and can't be selected by a query on the graph.
NOT_IN_THE_GRAPH = {"wording", "class", "edit"}


def slice_query(conditions: Conditions) -> str:
    """The Cypher that selects the slice. Users copy it, so it has literal values in place of parameters."""
    literals = {name: cypher_string(label) for name, label in conditions.items()}
    return _template().render(given=conditions, literal=literals, small=SMALL, large=LARGE).strip()


def selectable(conditions: Conditions, items: Items) -> tuple[Conditions, list[str]]:
    """The nearest conditions that a query on the graph can select by, and the categories to confine the exam to.

    A condition on wording, class or edit is replaced by the category that the slice's rows share. A class is also
    replaced by its rows' noun, if they have just one. One of the user's own classes is replaced by its data set
    instead, since the entities that mark it may have another noun: "a person without a helmet" is marked by boxes on
    heads.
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
    """The different labels that the marked rows have in a dimension."""
    codes, names = items.labels(dimension)
    return [names[code] for code in np.unique(codes[rows]) if names[code] != NONE]


def fresh_options(conditions: Conditions, exam: Exam, categories: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `build` for a new exam of the slice, on photographs that `exam` doesn't show.

    If `exam` was built on a split, the new exam is drawn from the training split, so that the test split stays unseen.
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
    """A name for the slice's fresh exam, such as "test-color-size-small". Different slices get different names."""
    parts = [label if dimension == "category" else f"{dimension} {label}" for dimension, label in conditions.items()]
    words = " ".join([exam.name, *parts])
    name = "-".join(re.findall(r"\w+", words))[:80]
    # If characters were dropped or are ambiguous, another slice could get the same name, so a hash is added.
    return name if name == words.replace(" ", "-") and "-" not in "".join(parts) else f"{name}-{short_hash(words)[:4]}"


def fresh_exam_command(conditions: Conditions, exam: Exam, categories: Sequence[str] = (), *, name: str) -> str:
    """The `sceneprobe build` command for the exam `name`, with the options that `fresh_options` gives."""
    options = fresh_options(conditions, exam, categories)
    texts = {option: ",".join(value) if isinstance(value, list) else str(value) for option, value in options.items()}
    flags = " ".join(f"--{option.replace('_', '-')} {_quoted(text)}" for option, text in texts.items())
    return f"sceneprobe build {name}{'-2' * (exam.name == name)} {flags}"


def _quoted(text: str) -> str:
    # Cypher's strings have single quotes, which shlex would escape unreadably. So use double quotes where that is safe.
    return f'"{text}"' if " " in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def cypher_string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


@cache
def _template() -> Template:
    return Template(query_text("analysis/slice"), trim_blocks=True, lstrip_blocks=True)
