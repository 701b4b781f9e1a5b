"""A person's word on what an image holds: one more thing, all of a kind, or none."""

from collections.abc import Sequence

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.deciding import decide, decision_on
from sceneprobe.discovery.proposals import find_image
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.decisions import sync_decisions
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import phrase_key
from sceneprobe.workspace import Workspace

LONGEST_NAME = 100


def new_entity(image: ImageGraph, name: str, box: tuple[int, int, int, int] | None, origin: str) -> Element:
    """Its key is made as an import makes it, so that the same mark in a later file is the same entity."""
    key = f"{image.key}/{name}" + ("@" + ",".join(map(str, box)) if box else "#1")
    return Element("entities", image.key, key, "", name, origin, box=box)


def namesakes(image: ImageGraph, noun: str, lexicon: Lexicon, *statuses: str) -> list[Element]:
    return [each for each in image.of("entities", *statuses) if lexicon.could_be_same(each.object, noun)]


def add_entity(
    image: str, name: str, box: Sequence[int] | None = None, *, workspace: Workspace | None = None
) -> list[Decision]:
    """Mark a thing that the annotations or the detector missed. `box` is x, y, width, height."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    noun = _noun(name, lexicon)
    entity = new_entity(found, noun, None if box is None else _checked_box(box, found), "answered")
    entity = found.elements.get(entity.key, entity._replace(plural=lexicon.parse_noun(name)[1]))
    return decide([decision_on("answer", entity)], workspace)


def mark_complete(image: str, names: Names = (), *, workspace: Workspace | None = None) -> list[Decision]:
    """Say that every thing of these kinds is marked in the image. With no names, of each kind that is marked."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    nouns = [_noun(name, lexicon) for name in listed(names)]
    nouns = nouns or sorted({each.object for each in found.of("entities", "accepted")})
    if not nouns:
        raise SceneprobeError(f"Nothing is marked in {image}. Confirm or add its entities first.")
    return decide([_all_marked(found, noun, lexicon) for noun in nouns], workspace)


def _all_marked(image: ImageGraph, noun: str, lexicon: Lexicon) -> Decision:
    if pending := namesakes(image, noun, lexicon, "pending"):
        raise SceneprobeError(f"{pending[0].key} is still a proposal. Confirm or reject it first.")
    marked = sorted(each.key for each in namesakes(image, noun, lexicon, "accepted"))
    if not marked:
        raise SceneprobeError(f"No {noun} is marked in {image.key}. If there is none, say so: sceneprobe review none")
    details = {"image": image.key, "noun": noun, "entities": marked}
    return Decision("complete", phrase_key(image.key, "marks every", noun), details)


def mark_absent(image: str, name: str, *, workspace: Workspace | None = None) -> list[Decision]:
    """Say that the image has no such thing. Proposals of one are rejected."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    noun = _noun(name, lexicon)

    def of_the_kind(status: str) -> list[Element]:
        return [each for each in found.of("entities", status) if noun in (each.object, *lexicon.hypernyms(each.object))]

    if marked := of_the_kind("accepted"):
        raise SceneprobeError(f"{marked[0].key} is marked in this image. If that is wrong, reject it first.")
    none = Element("globals", found.key, found.key, "contains", noun, "answered")
    return decide([decision_on("deny", none), *(decision_on("reject", e) for e in of_the_kind("pending"))], workspace)


def _look_up(image: str, workspace: Workspace) -> tuple[ImageGraph, Lexicon]:
    sync_decisions(workspace)
    with open_graph(workspace) as graph:
        return find_image(graph, image), graph.lexicon()


def _noun(name: str, lexicon: Lexicon) -> str:
    return lexicon.parse_noun(checked_words(name))[0]


def checked_words(text: str) -> str:
    if not any(map(str.isalnum, text)) or len(text) > LONGEST_NAME or not text.isprintable() or "|" in text:
        raise SceneprobeError(
            f'{text[:LONGEST_NAME]!r} is no name or value: use up to {LONGEST_NAME} letters, and no "|".'
        )
    return text


def _checked_box(box: Sequence[int], image: ImageGraph) -> tuple[int, int, int, int]:
    x, y, width, height = map(int, box)
    beyond = x + width > (image.width or 1 << 30) or y + height > (image.height or 1 << 30)
    if min(x, y) < 0 or min(width, height) <= 0 or beyond:
        raise SceneprobeError(
            f"The box {list(box)} (x, y, width, height) is not inside {image.key}, of {image.width}x{image.height}."
        )
    return x, y, width, height
