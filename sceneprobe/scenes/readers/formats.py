"""The formats, in the order in which they are tried."""

from sceneprobe.scenes.readers.gqa import GQA
from sceneprobe.scenes.readers.parts import Format

PHOTOGRAPHS = Format("photographs", lambda file: False, lambda files, source: ())

FORMATS = {format.name: format for format in (GQA, PHOTOGRAPHS)}
