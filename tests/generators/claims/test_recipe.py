"""The example claim in the recipe of docs/extending.md works as it is printed."""

import tomllib

from sceneprobe.generators import build
from sceneprobe.generators.building import task
from sceneprobe.generators.claims.wording import WORDINGS
from tests.generators.made_up import LEFT, MIDDLE, RIGHT, load, rows_of, scene
from tests.test_docs import ROOT, blocks


def test_the_recipe_for_a_claim_gives_a_quartet_with_right_labels(workspace, monkeypatch):
    examples = {language: text for language, text in blocks(ROOT / "docs" / "extending.md") if "outnumbering" in text}
    module = {}
    exec(examples["python"], module)
    monkeypatch.setattr(task, "KINDS", [module["Outnumbering"]])
    monkeypatch.setitem(WORDINGS["categories"], *tomllib.loads(examples["toml"]).popitem())
    dogs = scene("dogs", ("dog", LEFT), ("dog", RIGHT), ("cat", MIDDLE))
    cats = scene("cats", ("cat", LEFT), ("cat", RIGHT), ("dog", MIDDLE))
    load(workspace, [dogs, cats], exhaustive=True)

    rows = rows_of(build("e", categories="compare", workspace=workspace))

    assert {(row["image"], row["text"].partition("more ")[2], row["label"]) for row in rows} == {
        ("made-up/dogs", "dogs than cats.", True),
        ("made-up/dogs", "cats than dogs.", False),
        ("made-up/cats", "dogs than cats.", False),
        ("made-up/cats", "cats than dogs.", True),
    }
