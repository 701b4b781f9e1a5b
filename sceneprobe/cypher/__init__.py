"""Every query, one .cypher file each. Both engines run the same files."""

from functools import cache
from importlib.resources import files


@cache
def query_text(name: str) -> str:
    """The query in `<name>.cypher`, where `name` may have a folder: "exams/entities"."""
    return (files(__name__) / f"{name}.cypher").read_text(encoding="utf-8")
