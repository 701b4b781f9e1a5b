"""The 16 capabilities that exams test, in the order in which reports list them.

A global category is about the whole image, and a local one is about things in it.
"""

GLOBAL_CATEGORIES = ("scene", "room", "season", "weather", "counting", "presence")
LOCAL_CATEGORIES = (
    "compare", "color", "shape", "material", "attribute", "possession", "spatial", "activity", "movement", "sentiment",
)  # fmt: skip
CATEGORIES = GLOBAL_CATEGORIES + LOCAL_CATEGORIES
