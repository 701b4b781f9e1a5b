"""The annotation formats that `import` reads, in the order in which they are tried on a file.

To add one, follow the recipe "A format" in docs/extending.md.
"""

from sceneprobe.scenes.formats import detection, graphs, image_folders, text
from sceneprobe.scenes.formats.detection.objects import OBJECTS
from sceneprobe.scenes.formats.format import Format

# Images with no annotations. This format recognises no file, and is used where no other one fits.
PHOTOGRAPHS = Format("photographs", lambda file: False, lambda files, source: ())

# `OBJECTS` comes first, since Visual Genome's reader would take its files for its own.
_IN_ORDER = (OBJECTS, *graphs.FORMATS, *detection.FORMATS, *text.FORMATS, *image_folders.FORMATS, PHOTOGRAPHS)
FORMATS = {format.name: format for format in _IN_ORDER}
