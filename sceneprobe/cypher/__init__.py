"""Every Cypher query of the package, in one .cypher file each.

Both engines run the same files, except for those in neo4j/. A folder is named for the code that uses it. Terms that the
queries' comments use:
- An image's *salt* is a hash of its name. A range of salts is a random sample of the images. Entities repeat their
  image's salt.
- An image's id is a multiple of 65536, and its entities and phrases have the ids after it. `id % 65536` is below 32768
  for a row that was imported, and 32768 or more for one that was added later.
- `round` is null for a row that is as it was imported. Neo4j has an index on it, so `round IS NOT NULL` finds added and
  changed rows quickly.
"""

from functools import cache
from importlib.resources import files


@cache
def query_text(name: str) -> str:
    """The query in `<name>.cypher`, where `name` may have a folder: "exams/entities"."""
    return (files(__name__) / f"{name}.cypher").read_text(encoding="utf-8")
