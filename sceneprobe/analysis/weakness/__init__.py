"""Finds weak spots: the slices of an exam on which a model does clearly worse than on the rest.

A *slice* is a set of statements with something in common, such as "concept dog" or "category color, size small". Among
hundreds of slices some look bad by luck. So the exam's photographs are divided into two sets, and the search has three
steps:

1. `slices.py` lists the slices.
2. `suspects.py` picks the *suspects*: the few slices that best explain the model's mistakes on the first set.
3. `confirmation.py` tests those suspects on the second set. Only the ones that pass are reported.

`spots.py` takes these steps for a run that has scored the whole exam. `probe.py` takes them while it scores as few
statements as it can: `search.py` divides its budget between the two sets, and `next_pairs.py` chooses what to ask next.

Throughout this package, a *pair* is one sentence on two views, and it is right when the view that the sentence is true
of gets the higher margin. So a model's preference for a word never makes a slice look weak or strong. The one exception
is `always_denied.py`, which looks for classes that a model says no to whatever it sees.

`slice_queries.py` turns a weak spot into a Cypher query and a `build` command. `training.py` builds an exam to train on
from it, and `tuning.py` trains on that exam.
"""

from sceneprobe.analysis.weakness.spots import WEAK_SPOT_COLUMNS, weak_spots_in

__all__ = ["WEAK_SPOT_COLUMNS", "weak_spots_in"]
