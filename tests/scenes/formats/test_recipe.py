"""The example format in the recipe of docs/extending.md works as it is printed."""

from sceneprobe.scenes.formats import FORMATS
from tests.scenes.samples import photograph, read, things, write
from tests.test_docs import ROOT, blocks


def test_the_recipe_for_a_format_reads_its_own_example(tmp_path, monkeypatch):
    examples = {language: text for language, text in blocks(ROOT / "docs" / "extending.md") if "shelf_audit" in text}
    module = {}
    exec(examples["python"], module)
    monkeypatch.setitem(FORMATS, "shelf-audit", module["SHELF_AUDIT"])
    photograph(tmp_path / "a.jpg")
    source, scenes = read(write(tmp_path, {"export.json": examples["json"]}))
    assert (source.format, source.class_names, scenes["a"].path) == ("shelf-audit", ["can"], "a.jpg")
    assert things(scenes["a"]) == [("can", (10, 20, 50, 70), [])]
