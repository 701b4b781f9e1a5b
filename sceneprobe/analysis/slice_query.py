"""The Cypher that selects, in the graph, what a slice of results is about."""

from jinja2 import Template

from sceneprobe.analysis.dimensions import LARGE, SMALL
from sceneprobe.cypher import query_text
from sceneprobe.language.categories import GLOBAL_CATEGORIES


def slice_query(conditions: dict[str, str]) -> str:
    """A query for users to copy, so its values stand in it as literals and not as parameters."""
    literals = {name: cypher_string(label) for name, label in conditions.items()}
    whole_image = conditions.get("category") in GLOBAL_CATEGORIES
    template = Template(query_text("analysis/slice"), trim_blocks=True, lstrip_blocks=True)
    return template.render(
        given=conditions, literal=literals, whole_image=whole_image, small=SMALL, large=LARGE
    ).strip()


def cypher_string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
