"""Measures how well 60 class names, spelt as detection projects spell them, are turned into English.

Each name maps to its right readings, separated by "|", or to None if it should be kept out of exams. The names and
readings are model-labelled, and were written before the rules.
"""

from collections import Counter

from sceneprobe.language.classes.names import guess_meanings
from sceneprobe.language.lexicon import Lexicon

PROJECTS = [
    {
        "with_mask": "a person who is wearing a mask",
        "without_mask": "a person who is not wearing a mask",
        "mask_weared_incorrect": None,
    },
    {
        "Gloves": "a person who is wearing gloves",
        "NO-Gloves": "a person who is not wearing gloves",
        "Safety Cone": "a safety cone",
        "machinery": "machinery",
        "Fall-Detected": None,
    },
    {"WBC": "a WBC", "Platelets": "a platelet", "sickle_cell": "a sickle cell", "trophozoite": "a trophozoite"},
    {
        "trafficLight-GreenLeft": None,
        "trafficLight-Yellow": "a yellow traffic light",
        "biker": "a biker|a motorcyclist|a cyclist",
        "speed_limit_30": None,
        "do_not_enter": None,
        "ped_zebra_cross": None,
        "awning-tricycle": "an awning tricycle",
        "ignored regions": None,
    },
    {"space-empty": "an empty space", "space-occupied": "an occupied space"},
    {
        "freshapples": "a fresh apple",
        "rotten_banana": "a rotten banana",
        "Unripe Strawberry": "an unripe strawberry",
        "tomato_half_ripened": None,
    },
    {
        "Tomato___Early_blight": None,
        "Apple Scab Leaf": "an apple scab leaf",
        "Bell_pepper leaf spot": "a bell pepper leaf spot",
        "healthy": None,
    },
    {
        "missing_hole": "a missing hole",
        "mouse_bite": "a mouse bite",
        "spurious_copper": "spurious copper",
        "IC": "an IC",
        "LED": "an LED",
        "Electrolytic Capacitor": "an electrolytic capacitor",
        "usb_port": "a USB port",
    },
    {"10C": None, "QH": None, "ace of spades": "an ace of spades"},
    {
        "BIODEGRADABLE": None,
        "CARDBOARD": "cardboard",
        "Plastic bottle": "a plastic bottle",
        "Other plastic": None,
        "Drink can": "a drink can",
        "cigarette-butt": "a cigarette butt",
    },
    {"D00": None, "pothole": "a pothole", "longitudinal crack": "a longitudinal crack", "class_3": None},
    {
        "large-vehicle": "a large vehicle",
        "ground-track-field": "a ground track field",
        "storage-tank": "a storage tank",
    },
    {
        "bow_(decorative_ribbons)": "a bow",
        "tennis_racket": "a tennis racket",
        "pottedplant": "a potted plant",
        "tvmonitor": "a TV monitor|a television|a monitor",
        "0-licence_plate": "a licence plate|a license plate",
        "Goalkeeper": "a goalkeeper",
        "\u732b": None,
    },
]


def main() -> None:
    lexicon, outcomes = Lexicon(), Counter()
    for project in PROJECTS:
        for name, meaning in guess_meanings(list(project), lexicon).items():
            said, right = meaning.words(lexicon) if meaning.use else None, project[name]
            is_right = said in (right.split("|") if right else [None])
            outcome = "right" if is_right else "flagged" if meaning.guessed or not meaning.use else "wrong, unflagged"
            outcomes[outcome] += 1
            if not is_right:
                print(f"{outcome}: {name}: {said}")
    print(dict(outcomes))


if __name__ == "__main__":
    main()
