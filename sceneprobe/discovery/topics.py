"""The topics that discovery asks about, such as color and material, and working out which topic a question is on."""

from collections.abc import Sequence
from dataclasses import dataclass

from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.image_graph import StoredEntity
from sceneprobe.language.answers import noun_spans, words_of
from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.questions import parse_question
from sceneprobe.storage import shipped_toml


@dataclass(frozen=True)
class Topic:
    """One section of topics.toml, whose header explains the fields."""

    name: str
    categories: Sequence[str]
    questions: Sequence[str]
    statement: str
    asks: str = ""
    alternatives: Sequence[str] = ()
    kinds: Sequence[str] = ()
    within: str = ""
    predicate: str = ""
    reversed: bool = False
    open: bool = False
    always: bool = False
    weight: float = 1
    variety: float = 0.4
    varied: Sequence[str] = ()

    def suits(self, name: str, lexicon: Lexicon) -> bool:
        """Whether the topic makes sense for an entity of this name."""
        noun = lexicon.noun(name)
        # Mass nouns are only asked about for color. Nobody asks what the grass is made of.
        shapeless = noun.number == "mass" and self.name != "color"
        return noun.kind in self.kinds and not noun.vague and not shapeless

    def differs(self, name: str, lexicon: Lexicon) -> bool:
        """Whether things of this name often have different answers on this topic."""
        noun = lexicon.noun(name)
        # Furniture is mostly brown, black or gray, and those colors are too easily confused to exclude each other.
        is_any_color = self.name == "color" and noun.any_color and not noun.motley and noun.kind != "furniture"
        return is_any_color or any(each in self.varied for each in (name, *lexicon.hypernyms(name)))


_LISTED = [Topic(name, **fields) for name, fields in shipped_toml(__package__, "topics.toml").items()]
TOPICS = {topic.name: topic for topic in _LISTED if not topic.open}


def topics_named(names: Names) -> list[Topic]:
    """The topics with these names, or all topics if there are no names."""
    names = listed(names)
    if unknown := [name for name in names if name not in TOPICS]:
        raise SceneprobeError(f'No topic "{unknown[0]}". Choose from: {", ".join(TOPICS)}.')
    return [topic for topic in TOPICS.values() if not names or topic.name in names]


def topic_of(question: str, lexicon: Lexicon) -> tuple[Topic, str | None] | None:
    """The topic of a question in any words, and the noun that it asks about, which is None for the whole image.

    Returns None if the question's answer could not be stored as a phrase.
    """
    return _as_template(words_of(question), lexicon) or _as_understood(question, lexicon)


def _as_template(words: list[str], lexicon: Lexicon) -> tuple[Topic, str | None] | None:
    """Match the question word for word against the topics' own templates."""
    for noun, span in [*noun_spans(words, lexicon), (None, slice(0))]:
        for topic in _LISTED:
            forms = (form for form in topic.questions if ("{noun}" in form) == bool(noun))
            filled = (form.format(noun=" ".join(words[span]), **{"is": be}) for form in forms for be in ("is", "are"))
            if words in map(words_of, filled):
                return topic, noun
    return None


def _as_understood(question: str, lexicon: Lexicon) -> tuple[Topic, str | None] | None:
    """Parse the question with `language.questions`. A verb that no topic has gets a new topic for that relation."""
    asked = parse_question(question, lexicon)
    if asked is None or asked.value or asked.noun or asked.kind.whole or (asked.thing and asked.thing.owner):
        return None
    noun, verb = asked.thing and asked.thing.noun, asked.verb
    if verb:
        other = Topic(verb, ["activity"], (), f"The {{noun}} {{is}} {verb} {{a_value}}.", predicate=verb, open=True)
        return next((topic for topic in TOPICS.values() if topic.predicate == verb), other), noun
    fitting = (topic for topic in TOPICS.values() if topic.categories[0] == asked.kind.categories[0])
    return next(((topic, noun) for topic in fitting if bool(topic.kinds) == bool(noun)), None)


def template_words(entity: StoredEntity | None, lexicon: Lexicon, value: str = "") -> dict[str, str]:
    """The words for the placeholders of a question or statement in topics.toml, such as {noun} and {is}."""
    words = {"value": value, "a_value": with_article(value, lexicon) if value else ""}
    if entity is None:
        return words
    noun = lexicon.noun(entity.name)
    several = entity.plural and noun.number == "count"
    return words | {
        "noun": noun.plural if several else noun.name,
        "is": "are" if several or noun.number == "pair" else "is",
        "who": "Who" if noun.kind == "person" else "What",
    }


def with_article(name: str, lexicon: Lexicon) -> str:
    return indefinite(name) if lexicon.noun(name).number == "count" else name
