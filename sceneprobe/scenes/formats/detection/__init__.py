"""The formats of labelling tools and detection data sets: boxes with class names."""

from sceneprobe.scenes.formats.detection.box_table import BOX_TABLE
from sceneprobe.scenes.formats.detection.coco import COCO, LVIS
from sceneprobe.scenes.formats.detection.cvat import CVAT
from sceneprobe.scenes.formats.detection.labelme import LABELME
from sceneprobe.scenes.formats.detection.panoptic import COCO_PANOPTIC
from sceneprobe.scenes.formats.detection.voc import VOC, VRR_VG
from sceneprobe.scenes.formats.detection.yolo import YOLO

FORMATS = (COCO, LVIS, COCO_PANOPTIC, VRR_VG, VOC, CVAT, LABELME, YOLO, BOX_TABLE)
