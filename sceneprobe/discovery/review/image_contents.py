"""Records what an image contains: a thing that was missed, that all of a kind are marked, or that there is none."""

from collections.abc import Sequence

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.answers import namesakes, new_entity
from sceneprobe.discovery.review.decide import decide, decision_on
from sceneprobe.discovery.review.listings import find_image
from sceneprobe.discovery.typed_input import checked_words
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb.edits import open_synced_graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, StoredPhrase
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import phrase_key
from sceneprobe.workspace import Workspace


def add_entity(
    image: str, name: str, box: Sequence[int] | None = None, *, workspace: Workspace | None = None
) -> list[Decision]:
    """Mark a thing that the annotations or the detector missed. `box` is x, y, width, height."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    noun = _noun(name, lexicon)
    entity = new_entity(found, noun, None if box is None else checked_box(box, found), "answered")
    entity = found.entities.get(entity.key, entity._replace(plural=lexicon.parse_noun(name)[1]))
    return decide([decision_on("answer", entity)], workspace)


def mark_complete(image: str, names: Names = (), *, workspace: Workspace | None = None) -> list[Decision]:
    """Record that every instance of these nouns is marked in the image. The default is all its accepted nouns."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    nouns = [_noun(name, lexicon) for name in listed(names)]
    nouns = nouns or sorted({each.name for each in found.entities_with("accepted")})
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
    """Record that the image has no such thing, and reject any pending proposal of one."""
    workspace = workspace or Workspace()
    found, lexicon = _look_up(image, workspace)
    noun = _noun(name, lexicon)

    def of_the_kind(status: str) -> list[StoredEntity]:
        return [each for each in found.entities_with(status) if noun in (each.name, *lexicon.hypernyms(each.name))]

    if marked := of_the_kind("accepted"):
        raise SceneprobeError(f"{marked[0].key} is marked in this image. If that is wrong, reject it first.")
    none = StoredPhrase("globals", found.key, found.key, "contains", noun, "answered")
    return decide([decision_on("deny", none), *(decision_on("reject", e) for e in of_the_kind("pending"))], workspace)


def _look_up(image: str, workspace: Workspace) -> tuple[ImageGraph, Lexicon]:
    with open_synced_graph(workspace) as graph:
        return find_image(graph, image), graph.lexicon()


def _noun(name: str, lexicon: Lexicon) -> str:
    return lexicon.parse_noun(checked_words(name))[0]


def checked_box(box: Sequence[int], image: ImageGraph) -> tuple[int, int, int, int]:
    x, y, width, height = map(int, box)
    beyond = x + width > (image.width or 1 << 30) or y + height > (image.height or 1 << 30)
    if min(x, y) < 0 or min(width, height) <= 0 or beyond:
        raise SceneprobeError(
            f"The box {list(box)} (x, y, width, height) is not inside {image.key}, of {image.width}x{image.height}."
        )
    return x, y, width, height
