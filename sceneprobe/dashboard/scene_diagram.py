"""Draws one image's scene graph for the Graph page.

There are three drawings: the image with its boxes; the *global level*, which is the phrases about the whole image; and
the *local level*, which is its entities with their attributes and relations. An entity has the same number and color in
the image and in the local level.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from sceneprobe.analysis.display.pictures import data_address
from sceneprobe.dashboard.ui import panel
from sceneprobe.exams.views import UnreadableImage, load_image
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, StoredPhrase
from sceneprobe.terminal import spelled_out
from sceneprobe.workspace import Workspace

COLORS = ("#93c5fd", "#fdba74", "#6ee7b7", "#f9a8d4", "#c4b5fd", "#fde047", "#67e8f9", "#bef264", "#fca5a5", "#d6d3d1")
GREY = "#868e96"  # legible on light and on dark
STYLE = f'''bgcolor="transparent"; rankdir=LR; nodesep=0.15; ranksep=0.2;
node [shape=box, style="rounded,filled", penwidth=0, fontname=Helvetica, fontsize=11, fontcolor=black, height=0.3];
edge [color="{GREY}", fontcolor="{GREY}", fontname=Helvetica, fontsize=11, arrowsize=0.6];'''
DASHED = f', style="rounded,filled,dashed", penwidth=1.5, color="{GREY}"'
KEY = "Dotted arrows are derived from boxes. Dashed lines and question marks are proposals that nobody has confirmed."
DRAWN = ("accepted", "pending")
# Relations are derived from the boxes for nearly every pair of entities, and would bury the annotated ones. So by
# default they are only drawn to bring the total up to MAIN_RELATIONS.
MAIN_RELATIONS, MOST_RELATIONS, MOST_ENTITIES = 10, 120, 80
ALONE_IN_A_ROW = 3  # how many entities without relations are drawn side by side


class NumberedEntity(NamedTuple):
    entity: StoredEntity
    number: int
    color: str

    @property
    def label(self) -> str:
        return f"{self.number} {self.entity.name}{'?' * (self.entity.status == 'pending')}"


def annotated_image(scene: ImageGraph) -> Markup:
    """The image with a numbered box around each entity, as SVG."""
    address, problem, size = None, "This image has no file.", (scene.width, scene.height)
    if path := scene.file(Workspace()):
        try:
            image = load_image(path)
            size = size if all(size) else image.size
            address, problem = data_address(image, 1000), ""
        except UnreadableImage as error:
            problem = str(error)
    boxed = [each for each in _numbered(scene).values() if each.entity.box]
    return panel.render("scene", key=scene.key, address=address, problem=problem, size=size, boxed=boxed)


def global_level(scene: ImageGraph) -> str:
    """The Graphviz source of the diagram of phrases about the whole image."""
    nodes: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for phrase in scene.phrases_in("globals", *DRAWN):
        nodes[str(phrase.category), phrase.status == "pending"].append(_value(phrase))
    lines = ['image [fillcolor="#dee2e6"];']
    for number, ((category, pending), words) in enumerate(nodes.items()):
        label = _quoted(*(", ".join(words[start : start + 3]) for start in range(0, len(words), 3)))
        lines.append(f'g{number} [label={label}, fillcolor="#e9ecef"{DASHED * pending}];')
        lines.append(f"image -> g{number} [label={_quoted(category)}, style={'dashed' if pending else 'solid'}];")
    return _digraph(lines)


def local_level(scene: ImageGraph, everything: bool) -> str:
    """The Graphviz source of the diagram of entities. With `everything`, it has more of the derived relations."""
    things, attributes = _numbered(scene), scene.phrases_in("attributes", *DRAWN)
    lines = []
    for key, thing in things.items():
        values = ", ".join(_value(phrase) for phrase in attributes if phrase.subject == key)
        label, dashes = _quoted(*filter(None, [thing.label, values])), DASHED * (thing.entity.status == "pending")
        lines.append(f'e{thing.number} [label={label}, fillcolor="{thing.color}"{dashes}];')
    return _digraph([*lines, *_relations(scene, things, everything)])


def left_out(scene: ImageGraph, everything: bool) -> str:
    """A note on what `local_level` leaves out, or "" if it draws everything."""
    relations, drawn = scene.phrases_in("relations", *DRAWN), _drawn_relations(scene, everything)
    derived = sum(each.origin == "derived" for each in relations) - sum(each.origin == "derived" for each in drawn)
    counts = {
        "things": len(scene.entities_with(*DRAWN)) - len(_numbered(scene)),
        "relations derived from boxes": derived,
        "annotated relations": len(relations) - len(drawn) - derived,
        "things and phrases that are rejected or known to be false": sum(
            each.status not in DRAWN for each in scene.contents.values()
        ),
    }
    said = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    return said and f"The drawing has {len(drawn):,} of {len(relations):,} relations. It leaves out {said}."


def _drawn_relations(scene: ImageGraph, everything: bool) -> list[StoredPhrase]:
    things = _numbered(scene)
    relations = [phrase for phrase in scene.phrases_in("relations", *DRAWN) if set(phrase.ends) <= things.keys()]
    written = sum(phrase.origin != "derived" for phrase in relations)
    most = MOST_RELATIONS if everything else max(MAIN_RELATIONS, min(written, MOST_RELATIONS))
    return sorted(relations, key=lambda phrase: phrase.origin == "derived")[:most]


def _relations(scene: ImageGraph, things: dict[str, NumberedEntity], everything: bool) -> Iterator[str]:
    drawn = _drawn_relations(scene, everything)
    # Graphviz would put all entities without relations in one long column, so invisible edges arrange them in rows.
    related = {key for phrase in drawn for key in phrase.ends}
    alone = [f"e{thing.number}" for key, thing in things.items() if key not in related]
    for start in range(0, len(alone) - 1, ALONE_IN_A_ROW):
        yield f"{' -> '.join(alone[start : start + ALONE_IN_A_ROW])} [style=invis];"
    for phrase in drawn:
        ends = " -> ".join(f"e{things[key].number}" for key in phrase.ends)
        style = "dashed" if phrase.status == "pending" else "dotted" if phrase.origin == "derived" else "solid"
        yield f"{ends} [label={_quoted(phrase.predicate)}, style={style}];"


def _numbered(scene: ImageGraph) -> dict[str, NumberedEntity]:
    return {
        entity.key: NumberedEntity(entity, place + 1, COLORS[place % len(COLORS)])
        for place, entity in enumerate(scene.entities_with(*DRAWN)[:MOST_ENTITIES])
    }


def _value(phrase: StoredPhrase) -> str:
    amount = f": {phrase.amount}" if phrase.category == "counting" else ""
    return f"{phrase.object}{amount}{'?' * (phrase.status == 'pending')}"


def _digraph(lines: list[str]) -> str:
    return "\n".join(["digraph {", STYLE, *lines, "}"])


def _quoted(*lines: str) -> str:
    """The lines as one quoted Graphviz label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(spelled_out(line).translate(escapes) for line in lines) + '"'
