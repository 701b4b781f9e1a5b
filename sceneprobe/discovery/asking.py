"""What a round does before anyone answers."""

import pandas as pd

from sceneprobe.arguments import Names
from sceneprobe.discovery import vqg
from sceneprobe.discovery.detecting import propose_entities
from sceneprobe.discovery.gaps import find_gaps
from sceneprobe.discovery.image_files import ImageFiles
from sceneprobe.discovery.rounds import Round, next_round
from sceneprobe.discovery.topics import topics_named
from sceneprobe.discovery.wording import Question, questions_for
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.decisions import sync_decisions
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.workspace import Workspace


def begin_round(limit: int, detector: str | None, workspace: Workspace) -> Round:
    sync_decisions(workspace)
    round = Round(workspace)
    if detector:
        propose_entities(round, detector, limit)
    return round


def gaps(limit: int = 50, topics: Names = (), *, workspace: Workspace | None = None) -> pd.DataFrame:
    """What the next round would ask about, the most worth asking first."""
    with open_graph(workspace) as graph:
        found = find_gaps(graph, topics_named(topics), limit)
    rows = [(topic.name, image.key, each and each.key, each and each.object) for topic, image, each in found]
    return pd.DataFrame(rows, columns=["topic", "image", "entity", "name"])


def worded_gaps(
    limit: int, topics: Names, generator: str | None, skip: list[str], workspace: Workspace, train: bool
) -> tuple[list[Question], Lexicon]:
    with open_graph(workspace) as graph:
        found = sorted(find_gaps(graph, topics_named(topics), limit, skip), key=lambda gap: gap.image.salt)
        files, lexicon, number = ImageFiles(graph, workspace), graph.lexicon(), next_round(graph, workspace)
    stored = vqg.generator_for_loop(generator, workspace, train) if generator and found else None
    return questions_for(found, stored, files, lexicon, number), lexicon
