"""From the graph to exams. Each package imports only from those before it:

scene_graph   one image's graph in memory
reliability   what may be said of it: which thing a name means in a view, and which annotations to trust
scene_reader  reads those graphs from the database
claims        the kinds of statement, each able to judge itself
pairing       twins, found in the graph and made into quartets
composing     context from the graph, and the sentence
ladders       the quartets of a hard exam, which get harder step by step
building      the options, the order of quartets, and the rows
"""

from sceneprobe.generators.building.api import build, can_build, candidates, count_statements

__all__ = ["build", "can_build", "candidates", "count_statements"]
