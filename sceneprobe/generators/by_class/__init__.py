"""Questions about a user's own classes, as a deployed model would meet them: "There is a shark."

Each is a half quartet: one sentence, asked of one view that has the class and of one that lacks it. In this package a
*frame* is a whole image, and a *mark* is one annotated box or label in it.

marks       one data set's frames and marks as arrays, and which marks are of which class
frames      pairs of whole frames that are alike in everything but the class
close_ups   pairs of crops of one size, around a mark of the class and around a mark of another
rows        turns a pair into rows of an exam
questions   the order of the pairs
context     what models are told with a statement: the data set's line, and the descriptions of its classes
"""

from sceneprobe.generators.by_class.context import ContextTexts
from sceneprobe.generators.by_class.questions import class_lists, class_questions

__all__ = ["ContextTexts", "class_lists", "class_questions"]
