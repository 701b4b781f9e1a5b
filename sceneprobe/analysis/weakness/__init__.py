"""Weak spots: the slices of an exam on which a model does clearly worse than on the rest.

A slice is a set of statements with something in common, such as "concept dog" or "category color, size small". Among
hundreds of slices some look bad by luck, so a weak spot is found in two stages, on separate photographs:

1. `slices.py` lists the slices.
2. `suspects.py` picks the few that best explain the model's mistakes on the first set of photographs.
3. `confirmation.py` tests those suspects on the second set. Only the ones that pass are reported.

`spots.py` does this for a run that scored the whole exam. `probe.py` does it while scoring as little as it can:
`search.py` divides the budget between the two stages, and `next_pairs.py` chooses what to ask next.

Throughout, a pair is one sentence on two views, and it is right when the view that the sentence is true of gets the
higher margin. A model's liking for a word therefore never makes a slice look weak or strong. The one exception is
`denials.py`, which looks for classes that a model says no to whatever it sees.

`queries.py` turns a weak spot into Cypher and a `build` command, and `training.py` into an exam to train on.
"""

from sceneprobe.analysis.weakness.spots import WEAK_SPOT_COLUMNS, weak_spots_in

__all__ = ["WEAK_SPOT_COLUMNS", "weak_spots_in"]
