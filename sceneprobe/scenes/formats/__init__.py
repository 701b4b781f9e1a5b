"""The annotation formats, in the order in which they are tried.

To add one, write a module that defines a `Format` in the folder of its kind, and list it in that folder's `FORMATS`.
"""

from sceneprobe.scenes.formats import detection, graphs, image_folders, text
from sceneprobe.scenes.formats.detection.objects import OBJECTS
from sceneprobe.scenes.formats.format import Format

PHOTOGRAPHS = Format("photographs", lambda file: False, lambda files, source: ())

# Rows of `objects` come first, since Visual Genome's reader would take them for its own.
_IN_ORDER = (OBJECTS, *graphs.FORMATS, *detection.FORMATS, *text.FORMATS, *image_folders.FORMATS, PHOTOGRAPHS)
FORMATS = {format.name: format for format in _IN_ORDER}
