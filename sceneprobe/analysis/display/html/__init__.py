"""Renders results as HTML and SVG, for the report's page and for the dashboard. Every template escapes its values."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sceneprobe.analysis.display.tables import percent, with_interval

# Returns the URL of the failures behind a figure, given its run and slice. It is None in a report file, which has no
# server.
FailuresLink = Callable[..., str] | None

STYLE = (files(__name__) / "templates" / "style.css").read_text(encoding="utf-8")

TEMPLATES = Environment(
    loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.filters |= {"percent": percent, "count": "{:,}".format}
TEMPLATES.globals |= {"with_interval": with_interval}


def fragment(template: str, **values: Any) -> Markup:
    """Renders `templates/TEMPLATE.html` with these values."""
    return Markup(TEMPLATES.get_template(f"{template}.html").render(values))
