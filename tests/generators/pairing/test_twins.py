from sceneprobe.generators import build
from sceneprobe.generators.pairing.twins import MOST_UNEQUAL
from tests.generators.made_up import load, rows_of, scene


def test_the_larger_close_up_is_cut_down_to_match_its_twin(workspace):
    small, large = (
        scene("small", ("cup", (100, 100, 50, 50), "red")),
        scene("large", ("cup", (99, 99, 160, 160), "blue")),
    )
    load(workspace, [small, large])
    rows = rows_of(build("e", categories="color", workspace=workspace))
    areas = sorted({row["view"]["crop"][2] * row["view"]["crop"][3] for row in rows})
    assert (len(rows), len(areas)) == (4, 2)
    assert areas[1] <= MOST_UNEQUAL * areas[0]
