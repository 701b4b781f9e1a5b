"""Runs an object detector on the images that have no entities, and proposes what it finds."""

from sceneprobe.discovery.answers import namesakes, new_entity
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.rounds import KEPT, Round, unanswered_gaps
from sceneprobe.errors import require_extra
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.notes import note
from sceneprobe.scenes.cleaning import SAME_THING
from sceneprobe.scenes.geometry import Box, coincide

DETECTOR = "facebook/detr-resnet-50"
LEAST_CONFIDENCE = 0.9  # the detector's lowest score for a box that is proposed
TOPIC = "entities"  # the topic of the detector's lines in a round's log


def propose_entities(round: Round, detector_name: str, limit: int) -> None:
    """Add the detections on up to `limit` images to the `round`, as pending entities."""
    with open_graph(round.workspace) as graph:
        # Images that the detector has seen are skipped. A re-import removes their proposals, so the log names each
        # image together with its data set's `loaded` token, and after a re-import the detector looks again.
        loaded = {each.name: each.loaded for each in graph.datasets() if not each.exhaustive}
        seen = (gap.split(" ", 1) for gap in unanswered_gaps(detector_name, round.workspace))
        skip = [key for token, key in seen if token in loaded.values()]
        keys = graph.read("discovery/bare_images", datasets=list(loaded), skip=skip, limit=limit)["key"]
        images, lexicon = read_images(graph, keys), graph.lexicon()
    if not images:
        return
    require_extra("models", "torch", "transformers", "timm")
    from sceneprobe.models.detection import Detector

    detector = Detector(detector_name)
    note(f"Looking for entities in {len(images):,} images that have none.")
    for image in images.values():
        line = {"gap": f"{loaded[image.dataset]} {image.key}", "topic": TOPIC, "answerer": detector_name}
        try:
            picture = view_of(image, None, round.workspace).load()
        except UnreadableImage as error:
            round.unreadable(error)
            continue
        size = (image.width or picture.width, image.height or picture.height)
        for name, box, confidence in detector.detect(picture, LEAST_CONFIDENCE, size):
            noun, plural, _ = lexicon.parse_noun(name)
            entity = new_entity(image, noun, box, "proposed")
            if not _is_marked(entity, image, lexicon):
                entity = entity._replace(source=detector.name, confidence=confidence, status="pending", plural=plural)
                image.entities[entity.key] = entity
                round.add(line | {"answer": noun, "outcome": KEPT, "confidence": confidence}, [entity])
        round.add(line | {"outcome": "looked at"})
        round.save_if_due()
    round.save()


def _is_marked(entity: StoredEntity, image: ImageGraph, lexicon: Lexicon) -> bool:
    """True if the detection adds nothing: its box has an entity, or a person said that its noun is absent or completely
    marked.
    """
    settled = image.complete | {
        each.object for each in image.phrases_in("globals", "denied") if each.predicate == "contains"
    }
    boxes = [each.box for each in namesakes(image, entity.name, lexicon, "accepted", "pending", "rejected")]
    return entity.name in settled or any(
        box and entity.box and coincide(Box(*box), Box(*entity.box), SAME_THING) for box in boxes
    )
