"""The formats that state things in words."""

from sceneprobe.scenes.formats.text.captions import CAPTIONS
from sceneprobe.scenes.formats.text.conversations import CONVERSATIONS
from sceneprobe.scenes.formats.text.label_table import LABEL_TABLE
from sceneprobe.scenes.formats.text.table import TABLE
from sceneprobe.scenes.formats.text.vqa import VISUAL7W, VQA

FORMATS = (CONVERSATIONS, TABLE, LABEL_TABLE, CAPTIONS, VQA, VISUAL7W)
