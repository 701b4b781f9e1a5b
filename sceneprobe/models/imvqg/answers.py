"""Sorts answers into the paper's 15 categories, such as color or counting. `answers.toml` lists the commonest
answers.
"""

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.storage import shipped_toml

_ANSWERS: dict[str, list[str]] = shipped_toml(__package__, "answers.toml")
ANSWER_CATEGORIES = tuple(_ANSWERS)
CATEGORY_OF = {answer: category for category, answers in _ANSWERS.items() for answer in answers}
# If the user names no category, the model picks one of these four, as in the paper.
PICKED_CATEGORIES = ("object", "attribute", "color", "material")

_OF_KIND = {"person": "people", "food": "food", "place": "location"}
_OF_VALUE = {name: name for name in ("color", "material", "shape", "activity")}
_OF_VALUE |= {"scene": "location", "room": "location", "season": "time"}


def as_question(words: list[str]) -> str:
    return " ".join(words).replace(" 's", "'s").capitalize() + "?"


def category_of_noun(name: str, lexicon: Lexicon) -> str:
    return _OF_KIND.get(lexicon.noun(name).kind, "object")


def category_of(answer: str, lexicon: Lexicon) -> str:
    """The category of an answer: from `answers.toml` if it is among the 500 commonest, and otherwise from the
    lexicon.
    """
    if answer in CATEGORY_OF:
        return CATEGORY_OF[answer]
    if answer.replace(":", "").isdigit():
        return "time" if ":" in answer else "counting"
    values = [lexicon.value(lexicon.parse_value(part)) for part in answer.split(" and ")]
    if all(value.known or value.category == "activity" for value in values):
        return _OF_VALUE.get(values[0].category, "attribute")
    noun = lexicon.parse_noun(answer)[0]
    return category_of_noun(noun, lexicon) if lexicon.noun(noun).known else "other"
