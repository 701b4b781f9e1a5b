"""The 16 capabilities, in the order in which reports list them."""

GLOBAL_CATEGORIES = ("scene", "room", "season", "weather", "counting", "presence")
LOCAL_CATEGORIES = (
    "compare", "color", "shape", "material", "attribute", "possession", "spatial", "activity", "movement", "sentiment",
)  # fmt: skip
CATEGORIES = GLOBAL_CATEGORIES + LOCAL_CATEGORIES
