"""The formats, in the order in which they are tried."""

from sceneprobe.scenes.readers.captions import CAPTIONS
from sceneprobe.scenes.readers.coco import COCO
from sceneprobe.scenes.readers.gqa import GQA
from sceneprobe.scenes.readers.open_images import OPEN_IMAGES
from sceneprobe.scenes.readers.parts import Format
from sceneprobe.scenes.readers.psg import PSG
from sceneprobe.scenes.readers.table import TABLE
from sceneprobe.scenes.readers.visual_genome import VISUAL_GENOME
from sceneprobe.scenes.readers.vrd import VRD
from sceneprobe.scenes.readers.vrr_vg import VRR_VG

PHOTOGRAPHS = Format("photographs", lambda file: False, lambda files, source: ())

FORMATS = {
    format.name: format
    for format in (GQA, VISUAL_GENOME, COCO, PSG, VRD, VRR_VG, OPEN_IMAGES, TABLE, CAPTIONS, PHOTOGRAPHS)
}
