"""BLEU, METEOR and CIDEr, by the COCO caption evaluation code that the paper used."""

import math
import shutil
from collections.abc import Sequence

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor

from sceneprobe.models.imvqg.answers import words_of


class Overlap:
    """Scores times 100, as the paper gives them. METEOR is NaN without Java, in which it is written."""

    def __init__(self) -> None:
        self.meteor = Meteor() if shutil.which("java") else None

    def scores(self, generated: Sequence[str], written: Sequence[str]) -> dict[str, float]:
        references, candidates = (
            {row: [" ".join(words_of(text))] for row, text in enumerate(texts)} for texts in (written, generated)
        )
        bleu, _ = Bleu(4).compute_score(references, candidates, verbose=0)
        scores = {f"BLEU-{length}": score for length, score in enumerate(bleu, 1)}
        scores["METEOR"] = self.meteor.compute_score(references, candidates)[0] if self.meteor else math.nan
        scores["CIDEr"] = Cider().compute_score(references, candidates)[0]
        return {name: 100 * float(score) for name, score in scores.items()}
