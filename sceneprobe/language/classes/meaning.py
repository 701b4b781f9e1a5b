"""What one class of a data set means, as the class file records it, and the sentence that asks about the class."""

import msgspec

from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise
from sceneprobe.storage import shipped_toml

WEARING, NOT_WEARING = "wearing ", "not wearing "
CLASS_WORDS = shipped_toml(__package__, "class_words.toml")
# The noun for a mark such as `NO-Hardhat` that lies in no person's box. One person may have several such marks, so
# statements never count, place or compare them. They only show that the image has more people than are boxed.
INFERRED_PERSON = "person (inferred)"


class ClassMeaning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the class file. docs/jobs/own-boxes.md explains its keys to users."""

    noun: str  # "" for a class that names no thing, and is asked about only by its `sentence`
    plural: str | None = None  # "" for an uncountable noun; None to use the lexicon's plural
    values: tuple[str, ...] = ()  # what the name says about the thing: "white" for `white-bishop`
    rules_out: tuple[str, ...] = ()  # the classes that a thing of this class never belongs to
    several: bool = False  # one box holds several instances
    countable: bool | None = None  # False for a region or a texture; None to decide by the noun
    complete: bool | None = None  # every instance is marked; None to follow the import's options
    category: str = "presence"  # the category of the statements that ask about the class
    sentence: str = ""  # the sentence to ask, in place of the one that is made from the noun and values
    description: str = ""  # a text that models get with each statement about the class
    use: bool = True  # False keeps the class out of exams
    guessed: str = ""  # why this meaning may be wrong, or why the class is not used

    @property
    def worn(self) -> str | None:
        """For a class such as `NO-Hardhat`, the garment that a person does or does not wear. Otherwise None."""
        said = (value.partition(WEARING)[2] for value in self.values if value.startswith((WEARING, NOT_WEARING)))
        return next(said, None)

    @property
    def is_thing(self) -> bool:
        """True if each mark is a thing that any statement may call by the noun.

        That is not so for `NO-Hardhat`: its noun is "person", but its box is around a head.
        """
        return bool(self.use and self.noun and not self.worn)

    def words(self, lexicon: Lexicon) -> str:
        """The noun phrase for one instance, such as "a white bishop"."""
        values = sorted(map(lexicon.value, self.values), key=lambda value: value.order)
        before = [value.adjective for value in values if value.adjective and not self.worn]
        after = [value.name for value in values if not value.adjective or self.worn]
        noun = lexicon.noun(self.noun)
        words = " ".join([*before, (self.plural or noun.plural) if self.several else self.noun])
        is_bare = self.several or self.plural == "" or noun.number != "count"
        clause = f" {'who' if noun.kind == 'person' else 'that'} is {' and '.join(after)}" if after else ""
        return (words if is_bare else indefinite(words)) + clause

    def statement(self, lexicon: Lexicon, whole_images: bool = False) -> str:
        """The sentence that is true of an image that has the class.

        `whole_images` is True if the class labels whole images, and has no boxes.
        """
        if self.sentence:
            return self.sentence
        if self.worn:
            wearer = "someone" if self.noun == "person" else indefinite(self.noun)
            return f"{wearer[0].upper()}{wearer[1:]} is {' and '.join(self.values)}."
        if whole_images:
            return f"The picture shows {self.words(lexicon)}."
        is_plural = self.several or lexicon.noun(self.noun).number == "pair"
        return f"There {'are' if is_plural else 'is'} {self.words(lexicon)}."

    def is_countable(self, lexicon: Lexicon) -> bool:
        """False for a region or a texture, which labellers divide into boxes as they please."""
        if self.countable is not None:
            return self.countable
        noun = lexicon.noun(self.noun)
        head = self.noun.partition(" of ")[0].rpartition(" ")[2].lower()
        if self.plural == "" or noun.number == "mass" or head in CLASS_WORDS["regions"]:
            return False
        # Unknown words such as "delamination" and "porosity" name a process or a quality. "King" and "bearing" have
        # such endings too, but the lexicon knows them.
        is_process = head.endswith(tuple(CLASS_WORDS["region_endings"])) and not lexicon.noun(head).known
        return not is_process and noun.kind != "abstract"


Meanings = dict[str, ClassMeaning]  # by class name


def unused_noun(class_name: str) -> str:
    """A placeholder noun for the marks of a class that statements can't call by a noun. No real noun is equal to it."""
    return f"{normalise(class_name).replace('|', ' ')} (class)"


def mark_noun(class_name: str, meaning: ClassMeaning) -> str:
    """The noun under which the graph stores the marks of a class."""
    return meaning.noun if meaning.is_thing else unused_noun(class_name)
