"""Shows entities and phrases to people and models: in words, and as a crop of the image."""

from sceneprobe.discovery.topics import template_words, with_article
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.examples import Shown
from sceneprobe.workspace import Workspace

# The padding around a box in a crop, as a share of the box's side. A thing is hard to recognize with nothing around it.
CONTEXT = 0.1
_WHOLE_IMAGE = {"scene": "the scene is {value}", "room": "this is {a_value}"}


def view_of(image: ImageGraph, entity: StoredEntity | None, workspace: Workspace) -> Shown:
    """The crop around an entity's box, or else the whole image."""
    path = str(image.file(workspace) or "")
    if entity is None or entity.box is None:
        return Shown(path)
    x, y, width, height = entity.box
    across, down = round(CONTEXT * width), round(CONTEXT * height)
    return Shown(path, (x - across, y - down, width + 2 * across, height + 2 * down), image.size)


def described(stored: Stored, image: ImageGraph, lexicon: Lexicon) -> str:
    """The entity or phrase as a clause, such as "there is a dog" or "the man is holding the cup"."""
    if isinstance(stored, StoredEntity):
        noun = lexicon.noun(stored.name)
        return f"there are {noun.plural}" if stored.plural else f"there is {with_article(noun.name, lexicon)}"
    if stored.predicate == "contains":
        return f"there is {with_article(stored.object, lexicon)}"
    if stored.predicate == "counts":
        return f"{lexicon.noun(stored.object).plural} marked: {stored.amount}"
    if stored.table == "globals":
        category = lexicon.value(stored.object).category
        wording = _WHOLE_IMAGE.get(category, "the {category} is {value}")
        return wording.format(category=category, **template_words(None, lexicon, stored.object))
    subject, target = template_words(image.entities[stored.subject], lexicon), stored.object
    if stored.table == "relations":
        target = "the " + template_words(image.entities[target], lexicon)["noun"]
    verbs = {"is": subject["is"], "has": "has" if subject["is"] == "is" else "have"}
    verb = verbs.get(stored.predicate, f"{subject['is']} {stored.predicate}")
    return f"the {subject['noun']} {verb} {target}"


def entities_of(stored: Stored, image: ImageGraph) -> list[StoredEntity]:
    """The entities that a phrase is about. For an entity, a list of just that one."""
    return [stored] if isinstance(stored, StoredEntity) else [image.entities[end] for end in stored.ends]
