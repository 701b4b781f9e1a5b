"""The column `context`, which models are told with a statement: its data set's line, and its classes' descriptions.

This is not the context of a long statement, which `composing` adds.
"""

from sceneprobe.exams.statement import Statement, statement_id
from sceneprobe.generators.by_class.marks import is_worn
from sceneprobe.language.classes.class_list import ClassList, StoredClass


class ContextTexts:
    """Adds the column `context` to rows. `lists` has the class list of each data set that has one."""

    def __init__(self, lists: dict[str, ClassList]) -> None:
        self._lines = {name: listed.context for name, listed in lists.items() if listed.context}
        self._described = {
            name: described
            for name, listed in lists.items()
            if (described := [each for each in listed.classes if each.description])
        }

    def added_to(self, rows: list[Statement]) -> list[Statement]:
        """The rows of one group with their context. All get the same text, so that it says nothing of their labels."""
        datasets = sorted({row.dataset or "" for row in rows})
        parts = [self._lines[name] for name in datasets if name in self._lines]
        if described := [each for name in datasets for each in self._described.get(name, ())]:
            words = {word for row in rows for phrase in row.phrases for word in phrase}
            parts += [each.description for each in described if _is_spoken_of(each, rows[0].class_name, words)]
        if not parts:
            return rows
        context = " ".join(dict.fromkeys(parts))
        return [row._replace(context=context, id=statement_id(row.image, row.view, row.text, context)) for row in rows]


def _is_spoken_of(described: StoredClass, asked: str | None, words: set[str]) -> bool:
    """Whether a statement is about the `described` class.

    For a question about a class, `asked` is that class. For any other statement it is None, and its phrases' `words`
    decide.
    """
    if asked is not None:
        return described.name == asked
    return words.issuperset(described.values) and (is_worn(described) or described.concept in words)
