"""The kinds of claim. A claim is what a statement says, before any wording: see `claim.Claim`.

Every subclass of `Claim` in this folder is found when the package is imported, and is listed in `KINDS`. One that names
any `categories` then takes part in exams. docs/extending.md has the recipe for a new one.
"""

import pkgutil
from importlib import import_module

from sceneprobe.generators.claims.claim import Claim


def _kinds(base: type[Claim]) -> list[type[Claim]]:
    return [kind for child in base.__subclasses__() for kind in (child, *_kinds(child))]


for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

KINDS = sorted(_kinds(Claim), key=lambda kind: kind.__name__)
