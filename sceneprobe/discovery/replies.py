"""From the words of an answer to a phrase."""

from sceneprobe.discovery.marking import checked_words, namesakes, new_entity
from sceneprobe.discovery.topics import Topic
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.language.labels import label_global
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import plain_answer, words_of
from sceneprobe.models.imvqg.things import things_named

DOUBTS = frozenset(words_of("no not nothing none nobody unknown unsure unclear cannot can't don't maybe or"))
LONGEST_VALUE = 3  # words


def values_in(reply: str, topic: Topic, entity: Element | None, lexicon: Lexicon) -> list[str]:
    """What a reply says on the topic, be it "Red." or "The bus is red and white." A doubtful one says nothing."""
    words = words_of(reply)
    if not DOUBTS.isdisjoint(words):
        return []
    if topic.predicate:
        things = (name for name in things_named(reply, lexicon) if lexicon.noun(name).kind != "body part")
        return [name for name in dict.fromkeys(things) if entity and not lexicon.could_be_same(name, entity.object)]
    if entity and len(words) > 1:
        words = [word for word in words if word not in entity.object.split()]  # the orange is green
    found, start = [], 0
    while start < len(words):
        lengths = range(min(LONGEST_VALUE, len(words) - start), 0, -1)
        spans = ((n, lexicon.value(lexicon.parse_value(" ".join(words[start : start + n])))) for n in lengths)
        length, value = next(((n, v.name) for n, v in spans if v.known and v.category in topic.categories), (1, ""))
        found.append(value)
        start += length
    return [value for value in dict.fromkeys(found) if value]


def persons_values(reply: str, topic: Topic, entity: Element | None, lexicon: Lexicon) -> list[str]:
    """A person may use words that the lexicon lacks, and is taken at their word."""
    answer = plain_answer(checked_words(reply.strip()))
    if not DOUBTS.isdisjoint(words_of(answer)):
        return []
    if topic.predicate:
        return [lexicon.parse_noun(answer)[0]]
    return values_in(reply, topic, entity, lexicon) or [lexicon.parse_value(answer)]


def stating(value: str, predicate: str, entity: Element | None, image: ImageGraph, lexicon: Lexicon) -> list[Element]:
    """The phrase, last, after the entity that it brings in, if any. With a `predicate`, `value` is a noun."""
    if entity is None:
        if label_global(lexicon, "is", value) is None:
            raise SceneprobeError(f'"{value}" is no scene, room, season or weather. Add it to the lexicon first.')
        return [Element("globals", image.key, image.key, "is", value, "answered")]
    if not predicate:
        verb = "made of" if lexicon.value(value).category == "material" else "is"
        return [Element("attributes", image.key, entity.key, verb, value, "answered")]
    marked = [each for each in namesakes(image, value, lexicon, "accepted", "pending") if each.key != entity.key]
    if len(marked) > 1:
        raise SceneprobeError(f'{image.key} has {len(marked)} things that "{value}" could mean.')
    thing = marked[0] if marked else new_entity(image, value, None, "answered")
    return [thing] * (not marked) + [Element("relations", image.key, entity.key, predicate, thing.key, "answered")]


def corrected(wrong: Element, answer: str, image: ImageGraph, lexicon: Lexicon) -> list[Element]:
    """What takes the place of `wrong`, with `answer` for its name, its value or its object."""
    answer = checked_words(answer.strip())
    noun, plural, _ = lexicon.parse_noun(answer)
    if wrong.table == "entities":
        right = [new_entity(image, noun, wrong.box, "answered")._replace(plural=plural)]
    elif wrong.table == "relations":
        right = stating(noun, wrong.predicate, image.elements[wrong.subject], image, lexicon)
    elif wrong.predicate in ("contains", "counts"):
        raise SceneprobeError(f"{wrong.key} follows from the image's entities. Correct those instead.")
    else:
        right = stating(lexicon.parse_value(answer), "", image.elements.get(wrong.subject), image, lexicon)
    return [each._replace(round=wrong.round, question=wrong.question) for each in right]
