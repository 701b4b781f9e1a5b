"""Writes an export's data card, which describes the exam and its audit. It also fills the exports' templates."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sceneprobe.analysis.audit.findings import audit_of
from sceneprobe.analysis.audit.tables import audit_tables, verdict
from sceneprobe.analysis.display.formats import markdown_text, to_markdown
from sceneprobe.analysis.display.tables import Table
from sceneprobe.analysis.exports.views import Views, split_of
from sceneprobe.analysis.findings.notes import training_note
from sceneprobe.exams.exam import Exam

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"text": markdown_text, "json": json.dumps}


def filled(template: str, **values: Any) -> str:
    """Renders `templates/TEMPLATE.jinja` with these values."""
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def task_name(exam: Exam) -> str:
    """The exam's name in a form that every harness accepts, with a prefix so that it can't clash with their own
    tasks.
    """
    return "sceneprobe_" + "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in exam.name)


def data_card(views: Views, to: str, tests: list[str] | None) -> str:
    """The data card, as Markdown. For training data, `tests` names the tests that it shares no photograph with.

    For any other export, `tests` is None.
    """
    exam, audit = views.exam, audit_of(views.exam)
    manifest = exam.manifest
    sources = [[name, str(dataset.get("format") or "-")] for name, dataset in exam.datasets().items()]
    options = {"kind": manifest["kind"], "graph fingerprint": manifest.get("graph")} | manifest.get("options", {})
    settings = [[name, str(value)] for name, value in options.items() if value is not None]
    return filled(
        "card.md",
        exam=exam.name,
        to=to,
        tests=tests,
        training=manifest.get("training"),
        split=split_of(exam),
        task=task_name(exam),
        statements=views.written,
        left_out=views.left_out,
        sources=to_markdown([Table("Data sets", ["name", "format"], sources, training_note(exam), 2)]),
        options=to_markdown([Table("Options", ["option", "value"], settings, text_columns=2)]),
        verdict=verdict(audit),
        audit=to_markdown(audit_tables(audit)),
    )
