"""The formats that have no annotation file. The images' folders, or masks that are images too, say what is shown.

Their readers get an `ImageListing` in place of an annotation file.
"""

from sceneprobe.scenes.formats.image_folders.class_folders import CLASS_FOLDERS
from sceneprobe.scenes.formats.image_folders.png_masks import PNG_MASKS

FORMATS = (PNG_MASKS, CLASS_FOLDERS)
