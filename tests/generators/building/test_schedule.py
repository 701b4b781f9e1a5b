from collections import Counter

import pytest

from sceneprobe.generators import build
from sceneprobe.generators.building import schedule
from tests.generators.made_up import LEFT, load, scene


@pytest.mark.parametrize(("enough", "expected"), [(0, 4), (20, 20), (1000, 40)])
def test_presence_fills_a_third_of_an_exam_or_what_it_takes_to_measure_it(workspace, monkeypatch, enough, expected):
    things = [("dog", LEFT, color) for color in ("red", "blue") * 3] + [("dog", LEFT)] * 4 + [("cat", LEFT)] * 10
    load(workspace, [scene(str(n), thing) for n, thing in enumerate(things)], exhaustive=True)
    monkeypatch.setattr(schedule, "EASY", schedule.EASY._replace(allowance=enough))

    def counts(*categories):
        return Counter(build("e", categories=categories, workspace=workspace).manifest["categories"])

    assert counts("presence", "color") == {"presence": expected, "color": 12}
    assert counts("presence") == {"presence": 40}
