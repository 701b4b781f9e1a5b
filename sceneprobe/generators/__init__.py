"""Builds exams from the graph. docs/architecture.md follows one statement through these packages, and defines their
terms.

Each part in this list imports only from the parts above it:

stable_random  random choices that depend only on what they are about
scene_graph    one image's graph in memory
reliability    which thing a name means in a view, which annotations to trust, and which things may be repainted
scene_reader   reads images' graphs from the database
by_class       questions about a user's own classes, such as "There is a shark"
claims         the kinds of statement. Each can judge whether it is true of a view.
pairing        finds each claim a twin, which is a view of which it is false, and makes quartets of them
composing      adds true phrases for long statements, and writes the sentence
ladders        the quartets of a hard exam, which get harder step by step
building       the options of `build`, the order of the quartets, and the exam's rows

In the comments of these packages, a *reader* is the person or model that judges a statement.
"""

from sceneprobe.generators.building.api import build, can_build, candidates, count_statements

__all__ = ["build", "can_build", "candidates", "count_statements"]
