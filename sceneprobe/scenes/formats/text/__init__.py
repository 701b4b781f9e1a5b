"""The formats that say in words what an image shows: typed tables, labels, captions, questions and conversations."""

from sceneprobe.scenes.formats.text.captions import CAPTIONS
from sceneprobe.scenes.formats.text.conversations import CONVERSATIONS
from sceneprobe.scenes.formats.text.label_table import LABEL_TABLE
from sceneprobe.scenes.formats.text.table import TABLE
from sceneprobe.scenes.formats.text.vqa import VISUAL7W, VQA

FORMATS = (CONVERSATIONS, TABLE, LABEL_TABLE, CAPTIONS, VQA, VISUAL7W)
