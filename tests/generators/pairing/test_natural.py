from sceneprobe.generators import build
from sceneprobe.generators.building import api
from sceneprobe.generators.pairing import candidates as candidate_images
from sceneprobe.generators.pairing.natural import MOST_UNEQUAL_IN_CROWD_DATA
from tests.generators.made_up import load, rows_of, scene, sixteen_categories


def test_the_larger_close_up_is_cut_down_to_match_its_twin(workspace):
    small, large = (
        scene("small", ("cup", (100, 100, 50, 50), "red")),
        scene("large", ("cup", (99, 99, 160, 160), "blue")),
    )
    load(workspace, [small, large])
    rows = rows_of(build("e", categories="color", workspace=workspace))
    areas = sorted({row["view"]["crop"][2] * row["view"]["crop"][3] for row in rows})
    assert (len(rows), len(areas)) == (4, 2)
    assert areas[1] <= MOST_UNEQUAL_IN_CROWD_DATA * areas[0]


def test_a_few_images_that_are_read_without_a_search_give_the_same_exam(workspace, monkeypatch):
    load(workspace, sixteen_categories())
    some = "MATCH (i:Image) WHERE NOT i.name CONTAINS '-2-' RETURN i"
    searched = rows_of(build("e", slice=some, workspace=workspace))
    monkeypatch.setattr(api, "SMALL_SHARE", 1)
    monkeypatch.setattr(candidate_images, "_worth_reading", None)
    assert len(searched) > 40
    assert rows_of(build("e", slice=some, workspace=workspace)) == searched
