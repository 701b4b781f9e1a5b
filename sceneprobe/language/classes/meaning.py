"""What one of a user's classes means, as the class file records it, and the sentence that asks about it."""

import msgspec

from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise
from sceneprobe.storage import shipped_toml

WEARING, NOT_WEARING = "wearing ", "not wearing "
CLASS_WORDS = shipped_toml(__package__, "class_words.toml")
# The noun of a mark such as `NO-Hardhat` that lies in no person's box. One person may have several such marks, so
# statements never count, place or compare them. They only show that a picture has more people than are boxed.
INFERRED_PERSON = "person (inferred)"


class ClassMeaning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    noun: str  # "" for a class that names no thing, and is asked about only by its `sentence`
    plural: str | None = None  # "" for what is not counted; None for what the lexicon makes of the noun
    values: tuple[str, ...] = ()
    rules_out: tuple[str, ...] = ()  # the classes that a thing of this class never belongs to
    several: bool = False  # a box holds several of them
    countable: bool | None = None  # False for a region or a texture; None for what its noun suggests
    complete: bool | None = None  # every instance is marked; None for what the import says
    category: str = "presence"  # of the statements that ask about it
    sentence: str = ""  # in place of the one that is made from its noun and values
    description: str = ""  # which models are told
    use: bool = True  # in exams
    guessed: str = ""  # why the reading may be wrong, or why the class is not used

    @property
    def worn(self) -> str | None:
        """What its person does or does not wear."""
        said = (value.partition(WEARING)[2] for value in self.values if value.startswith((WEARING, NOT_WEARING)))
        return next(said, None)

    @property
    def is_thing(self) -> bool:
        """Whether its marks are things that any statement may call by its noun. A helmet's box is not its wearer."""
        return bool(self.use and self.noun and not self.worn)

    def words(self, lexicon: Lexicon) -> str:
        """One of the class, as in "There is ..."."""
        values = sorted(map(lexicon.value, self.values), key=lambda value: value.order)
        before = [value.adjective for value in values if value.adjective and not self.worn]
        after = [value.name for value in values if not value.adjective or self.worn]
        noun = lexicon.noun(self.noun)
        words = " ".join([*before, (self.plural or noun.plural) if self.several else self.noun])
        is_bare = self.several or self.plural == "" or noun.number != "count"
        clause = f" {'who' if noun.kind == 'person' else 'that'} is {' and '.join(after)}" if after else ""
        return (words if is_bare else indefinite(words)) + clause

    def statement(self, lexicon: Lexicon, whole_images: bool = False) -> str:
        """The sentence that is true of a picture that has the class. `whole_images`: it labels pictures, not boxes."""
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
        """False for a region or a texture, where it is the labeller's choice where one box ends and the next begins."""
        if self.countable is not None:
            return self.countable
        noun = lexicon.noun(self.noun)
        head = self.noun.partition(" of ")[0].rpartition(" ")[2].lower()
        if self.plural == "" or noun.number == "mass" or head in CLASS_WORDS["regions"]:
            return False
        # "Delamination" and "porosity" name a process or a quality. A "king" and a "bearing" are in the lexicon.
        is_process = head.endswith(tuple(CLASS_WORDS["region_endings"])) and not lexicon.noun(head).known
        return not is_process and noun.kind != "abstract"


Meanings = dict[str, ClassMeaning]  # by class name


def unused_noun(class_name: str) -> str:
    """The noun of a class's marks where statements can't call them by one. It is no other data set's noun."""
    return f"{normalise(class_name).replace('|', ' ')} (class)"


def mark_noun(class_name: str, meaning: ClassMeaning) -> str:
    """The noun that the graph gives the marks of a class."""
    return meaning.noun if meaning.is_thing else unused_noun(class_name)
