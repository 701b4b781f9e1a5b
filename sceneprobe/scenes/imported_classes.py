"""Works out, during an import, what a data set's classes mean and which of them are completely marked.

The meanings are first guessed from the class names. The user's class file then overrides the guesses.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.classes.class_file import class_meanings, context_line, write_draft
from sceneprobe.language.classes.class_list import class_list
from sceneprobe.language.classes.extension import classes_extension
from sceneprobe.language.classes.image_labels import guess_label_meanings
from sceneprobe.language.classes.names import guess_meanings
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.lexicon.lists import Extension
from sceneprobe.language.words import normalise
from sceneprobe.scenes.class_mapper import ClassMapper
from sceneprobe.scenes.scene import Source

MOST_NAMED = 30  # An error message lists at most this many classes.


class ImportedClass(NamedTuple):
    """One line of the summary of classes that `import` prints."""

    name: str
    sentence: str | None  # None for a class that is kept out of exams
    doubt: str  # why its meaning is a guess, or why it is kept out; "" if neither
    complete: bool = False  # every instance is marked
    countable: bool = True  # False for a region or a texture


class ImportedClasses:
    """The classes of one data set, with the words that they add to the lexicon (`extensions`).

    `file` is the class file, which need not exist. `complete` holds the names that the user gave to --complete.
    `lexicon` must not yet have the words of these classes. If only some of the classes turn out to be completely
    marked, `source.exhaustive` is set to False.
    """

    def __init__(self, source: Source, file: Path, complete: Collection[str], lexicon: Lexicon) -> None:
        self.file, self._lexicon, self._whole_images = file, lexicon, source.whole_images
        names, are_own = source.class_names, source.has_own_classes
        guesses = (
            guess_label_meanings(names, lexicon) if source.whole_images else guess_meanings(names, lexicon, are_own)
        )
        self.meanings = class_meanings(guesses, file, lexicon)
        self._complete = self._complete_classes(source, complete)
        self.classes = ClassMapper(self.meanings, lexicon, self._complete, are_own)
        self.extensions: list[Extension] = list(filter(None, [classes_extension(self.meanings, lexicon, are_own)]))
        if are_own:
            listed = class_list(self.meanings, self._complete, context_line(file), source.whole_images, lexicon)
            self.extensions.append(listed.as_extension())

    def _complete_classes(self, source: Source, complete: Collection[str]) -> set[str]:
        """The classes of which every instance is marked. The class file overrides --exhaustive."""
        wanted = set(map(normalise, complete))
        named = {name for name in self.meanings if normalise(name) in wanted}
        said = {name: each.complete for name, each in self.meanings.items() if each.complete is not None}
        if denied := sorted(name for name in named if said.get(name) is False):
            raise SceneprobeError(f"{self.file}, class {denied[0]!r}: complete = false, but --complete names it.")
        assumed = named or (set(self.meanings) if source.exhaustive else set())
        found = {name for name in self.meanings if said.get(name, name in assumed)}
        if found - assumed or named:
            if not source.may_be_exhaustive:
                raise SceneprobeError(f'No class of "{source.name}" is completely marked: {source.marking}.')
            source.marking = "--complete says so" if found == named else "the class file says so"
        elif assumed and not found:
            source.marking = "the class file says so"
        source.exhaustive &= found == self.meanings.keys()
        return found

    def write_file(self) -> None:
        """Adds to the class file an entry for each class that it lacks."""
        write_draft(self.meanings, self.file, self._lexicon)

    def summary(self) -> list[ImportedClass]:
        return [
            ImportedClass(
                name,
                meaning.statement(self._lexicon, self._whole_images) if meaning.use else None,
                meaning.guessed,
                meaning.use and name in self._complete,
                self._whole_images or not meaning.is_thing or meaning.is_countable(self._lexicon),
            )
            for name, meaning in self.meanings.items()
        ]


def check_class_names(names: Collection[str], sources: list[Source]) -> None:
    """Refuses a name that was given to --complete and is not a class of any of the data sets."""
    classes = list(dict.fromkeys(name for source in sources for name in source.class_names))
    known = set(map(normalise, classes))
    if unknown := [name for name in names if normalise(name) not in known]:
        listing = ", ".join(classes[:MOST_NAMED]) + ", ..." * (len(classes) > MOST_NAMED)
        advice = f"The classes are: {listing}." if classes else "These files have no list of classes: use --exhaustive."
        raise SceneprobeError(f'--complete names "{unknown[0]}", which is no class. {advice}')
