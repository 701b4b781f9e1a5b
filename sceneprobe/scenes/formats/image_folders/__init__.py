"""The layouts that have no annotation file: the pictures' paths, and some of the pictures, say what is shown."""

from sceneprobe.scenes.formats.image_folders.class_folders import CLASS_FOLDERS
from sceneprobe.scenes.formats.image_folders.png_masks import PNG_MASKS

FORMATS = (PNG_MASKS, CLASS_FOLDERS)
