"""The audit: tests whether an exam can be passed without looking at its images.

It tries *blind rules*, such as a classifier that reads only the text. A rule that scores clearly off what a
fair exam would give it, usually 50%, is a *leak*.

`findings.py` runs the rules, which are in `blind.py`, `views.py`, `hops.py` and `crowding.py`.
"""

from typing import TYPE_CHECKING

from sceneprobe.analysis.audit.balance import quick_verdict
from sceneprobe.exams.exam import Exam
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.analysis.audit.findings import Audit

__all__ = ["audit", "quick_verdict"]


def audit(exam: str, *, seed: int = 0, workspace: Workspace | None = None) -> "Audit":
    """Tries the blind rules on the exam, and counts how balanced and varied its categories are."""
    # `build` wants only the quick verdict, and should not wait for scikit-learn to load.
    from sceneprobe.analysis.audit.findings import audit_of

    return audit_of(Exam(exam, workspace or Workspace()), seed, thorough=True)
