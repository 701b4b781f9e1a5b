"""Turns the custom attributes of a labelling tool, such as `"finish": "anodized"`, into values of entities.

The values of one attribute exclude each other, so an exam can call one of them false where another is marked. A tick
box `damaged` gives the values "damaged" and "not damaged".

An attribute is used only if it says how the whole thing looks. `door_color` is about a part and `annotator` is about
the labelling, so both are skipped with a note. The word lists for this are in attributes.toml.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import shipped_lexicon
from sceneprobe.language.words import normalise
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Entity, Source
from sceneprobe.storage import shipped_toml

Attributes = dict[str, Any] | list[str] | None  # values by name, or only a list of values

FLAGS = {"true": True, "yes": True, "false": False, "no": False}
MOST_VALUES = 50  # An attribute with more values than this holds free text, such as a serial number.
_WORDS = {name: set(words) for name, words in shipped_toml(__package__, "attributes.toml").items()}


class CustomAttributes:
    """Decides, from all the marks of a data set, which attributes to use, and then makes entities that have them."""

    def __init__(self, marks: Iterable[tuple[str, Attributes]], source: Source) -> None:
        """`marks` holds the class name and the attributes of every marked thing. Fills in `source.value_groups`."""
        self._notes = source.notes
        values: dict[tuple[str, str], dict[str | bool, None]] = defaultdict(dict)
        several = set()
        for thing, attributes in marks:
            for name, value, is_one in _choices(attributes):
                values[name, thing][value] = None
                if not is_one:
                    several.add(name)
        self._words: dict[tuple[str, str, str | bool], str] = {}
        ticked = {name for (name, _), found in values.items() if list(found) != [False]}
        for (name, thing), found in values.items():
            if name not in ticked or _squashed(name) in _WORDS["crowds"]:
                continue
            if reason := _why_skipped(name, thing, list(found)):
                source.notes[f'skipped the attribute "{name}", which {reason}'] = 1
                continue
            said = {value: _tick_box_value(name, value) if isinstance(value, bool) else value for value in found}
            self._words |= {(name, thing, value): words for value, words in said.items()}
            # If a thing can have several values of an attribute at once, they don't exclude each other.
            if name not in several:
                source.value_groups[name] = sorted({*source.value_groups.get(name, ()), *said.values()})

    def entity(self, id: str, thing: str, box: Box | None, attributes: Attributes) -> Entity | None:
        """The entity for one mark of the class `thing`. None if an attribute says that the mark was rejected."""
        if not isinstance(attributes, dict):
            return Entity(id, thing, box, attributes or [])
        entity = Entity(id, thing, box, [])
        for name, value, _ in _choices(attributes):
            key, ticked = (
                _squashed(name),
                {"1": True, "0": False}.get(value, value) if isinstance(value, str) else value,
            )
            said = key if ticked is True else "" if ticked is False else _squashed(str(value))
            if said in _WORDS["withdrawn"] or (ticked is False and key in _WORDS["upheld"]):
                self._notes["skipped marks that an attribute calls rejected, deleted or not present"] += 1
                return None
            entity.group |= ticked is True and key in _WORDS["crowds"]
            if words := self._words.get((name, thing, value)):
                entity.add_attributes([words])
        return entity


@lru_cache(maxsize=1024)
def _squashed(name: str) -> str:
    """The name as attributes.toml writes it: `Is_Group_Of` becomes "groupof"."""
    return "".join(_words_of(name)).removeprefix("is")


def _choices(attributes: Attributes) -> Iterator[tuple[str, str | bool, bool]]:
    """Yields (name, value, whether it came alone and not in a list) for each value. Yes and no become booleans."""
    for name, given in attributes.items() if isinstance(attributes, dict) else ():
        for value in given if isinstance(given, list) else [given]:
            text = str(value).strip()
            if name != "rotation" and text.casefold() not in _WORDS["unset"]:
                yield name, FLAGS.get(text.casefold(), text), not isinstance(given, list)


def _words_of(name: str) -> list[str]:
    """The words of an attribute's name, without a leading verb: `hasHelmet` gives ["helmet"]."""
    words = re.findall(r"[^\W_]+", normalise(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    return words[1:] if len(words) > 1 and words[0] in ("is", "has", "wearing", "wears", "with") else words


def _is_noun(text: str) -> bool:
    """True if the text names a concrete thing, and is not also a value."""
    lexicon = shipped_lexicon()
    noun = lexicon.noun(lexicon.parse_noun(text)[0])
    return noun.known and noun.kind != "abstract" and not _is_value(text)


def _is_value(text: str) -> bool:
    return shipped_lexicon().value(shipped_lexicon().parse_value(text)).known


def _describes_whole_thing(text: str) -> bool:
    """True if this value, such as "ripe", shows that an attribute with an unknown name is about the whole thing.

    A color or a material does not show that, since in "upper: red" it is that of a part.
    """
    value = shipped_lexicon().value(shipped_lexicon().parse_value(text))
    return value.known and value.category not in ("color", "material") and normalise(text) not in _WORDS["grades"]


def _garment(name: str) -> str | None:
    """If the attribute is named after a piece of clothing, the words that follow "wearing": "a helmet", "gloves"."""
    lexicon = shipped_lexicon()
    written, plural, values = lexicon.parse_noun(" ".join(_words_of(name)))
    noun = lexicon.noun(written)
    if values or noun.kind != "clothing":
        return None
    return noun.plural if plural or noun.number != "count" else indefinite(noun.name)


def _tick_box_value(name: str, ticked: bool) -> str:
    words = f"wearing {garment}" if (garment := _garment(name)) else " ".join(_words_of(name))
    return words if ticked else f"not {words}"


def _why_skipped(name: str, thing: str, values: list[str | bool]) -> str | None:
    """Why the attribute can't be used for things of this class, as the end of a note. None if it can."""
    lexicon, words = shipped_lexicon(), _words_of(name)
    noun = lexicon.parse_noun(thing)[0]
    texts = [value for value in values if isinstance(value, str)]
    if not _WORDS["bookkeeping"].isdisjoint([*words, "".join(words), *map(str.lower, texts)]):
        return "is about the labelling"
    if len(texts) > MOST_VALUES or any(re.search(r"[\d{]", text) or len(text.split()) > 3 for text in texts):
        return "holds numbers or free text"
    if not texts and _garment(name):
        return None if lexicon.noun(noun).kind == "person" else "is not about the whole thing"
    own = {*_words_of(thing), noun, *lexicon.hypernyms(noun), "object", "main", "primary"}
    others = [word for word in words if word not in own and word not in _WORDS["aspects"]]
    if not texts:
        is_adjective = len(others) == 1 and (_is_value(others[0]) or re.search("(ed|en|ing)$", others[0]))
        return None if is_adjective and not name.lower().startswith("has") else "is not about the whole thing"
    # `others` may name a part, as in "door_color" and "door". If it is one unknown word, the values decide.
    if others and (len(words) > 1 or _is_noun(others[0]) or not any(map(_describes_whole_thing, texts))):
        return "is not about the whole thing"
    if len(texts) < len(values) or any(map(_is_noun, texts)):
        return "has values that are no adjectives"
    return None
