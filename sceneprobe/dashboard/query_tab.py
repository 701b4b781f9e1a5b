"""The Graph page's Query tab: a box for Cypher, example queries, the results, and a button to build an exam."""

import json
from typing import Any

import streamlit as st
from markupsafe import Markup, escape

from sceneprobe.analysis.display.html.page import note, table
from sceneprobe.analysis.display.tables import Table
from sceneprobe.analysis.figures.graph_slices import images_in
from sceneprobe.analysis.weakness.slice_queries import cypher_string
from sceneprobe.dashboard import queries
from sceneprobe.dashboard.ui import actions, cache, panel, url
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import exam_names
from sceneprobe.generators import build
from sceneprobe.generators.building.options import CHOICES
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Rows
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.queries import ROWS, SECONDS, Recipe, leaf_values, query_rows, recipes
from sceneprobe.graphdb.statistics import stats
from sceneprobe.scenes.tables import SLOTS, image_keys_in
from sceneprobe.workspace import Workspace

PAGE = 25  # rows on one page of a result
LONGEST_KEY = 300  # Only this many characters of a text in a result are searched for an image's key.
# In a graph of up to this many images, only the example queries that find something are offered. A larger one is likely
# to have what each looks for, and trying them would be slow.
MOST_IMAGES_TRIED = 5000
SECONDS_IF_LARGE = 0.5  # the time limit for looking up a few of a large graph's nouns and predicates
STATUS_WORDS = {"rejected": "rejected", "denied": "known to be false", "pending": "only proposed"}
STATUS_UNKNOWN = (
    "Names and counts can come from phrases that are rejected, known to be false or only proposed. "
    "To leave those out, add a condition such as r.status = 'accepted', or return the phrases themselves."
)


def show() -> None:
    stamp, state = cache.graph_stamp(), st.session_state
    with st.spinner("Trying the recipes"):
        examples = dict(cache.cached(("recipes", stamp), _fitting_recipes))
    key, limit = f"cypher={url.get('query')}", f"seconds={queries.time_limit()}"

    def take_recipe() -> None:
        url.change({"query": examples[state["recipe"]], "image": None})
        state["recipe"] = None

    def run() -> None:
        queries.allow_again()
        seconds = None if state[limit] == queries.SECONDS else str(state[limit])
        url.change({"query": state[key], "seconds": seconds, "image": None})

    st.selectbox(
        "Recipe", list(examples), None, key="recipe", placeholder="Start from an example", on_change=take_recipe
    )
    # One form, so that both buttons take the query as it stands in the box.
    with st.form("query", border=False, enter_to_submit=False):
        st.text_area("Cypher", url.get("query"), height=130, key=key, placeholder="MATCH (i:Image) RETURN i")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.form_submit_button("Run", type="primary", on_click=run)
            st.number_input("Time limit, seconds", 1, queries.MOST_SECONDS, queries.time_limit(), key=limit, width=150)
            name = st.text_input("New exam's name", key="new exam", width=200).strip()
            kind = st.selectbox("Kind", CHOICES["kind"], key="new kind", width=160)
            wanted = st.form_submit_button("Build an exam of it", key="build", on_click=run)
    if wanted:
        actions.attempt(lambda: _built(name, kind))
        st.rerun()
    if cypher := url.cypher("query"):
        _show_rows(cypher)


def _rows(cypher: str) -> Rows:
    return queries.run_cached(
        ("rows",), cypher, lambda seconds: query_rows(cypher, seconds=seconds, limit=ROWS, workspace=None)
    )


def _built(name: str, kind: str) -> actions.Outcome:
    """Build an exam with the URL's query as its slice. The query must first finish within the time limit."""
    if not (cypher := url.cypher("query")) or not name:
        raise SceneprobeError("To build an exam, give a query and a name for it.")
    if name in exam_names(Workspace()):
        raise SceneprobeError(f'There is an exam "{name}" already. Choose another name.')
    queries.run_cached(("images",), cypher, lambda seconds: images_in(cypher, Workspace(), seconds))
    with queries.running("Building", cypher):
        count = build(name, kind=kind, slice=cypher).manifest["statements"]
    return actions.Outcome(f"Built {count:,} statements. Next, run: sceneprobe score {name} --model NAME")


def _fitting_recipes() -> list[Recipe]:
    """The example queries to offer: some with this graph's own names, and the shipped ones that suit it."""
    counts = stats()
    is_large = counts["images"] > MOST_IMAGES_TRIED
    # However small the graph, a server that has just started can take a second to plan a query.
    seconds = SECONDS_IF_LARGE if is_large else SECONDS

    def rows(cypher: str) -> list[list[Any]] | None:
        try:
            return query_rows(f"{cypher} LIMIT 2", seconds=seconds, limit=2, workspace=None).values
        except SceneprobeError:
            return None

    own = [
        Recipe(
            f"Images of {name}",
            f"MATCH (d:Dataset)-[:CONTAINS]->(i:Image)\nWHERE d.name = {cypher_string(name)}\nRETURN i",
        )
        for name in sorted(counts["datasets"])[:2]
    ]
    for (name,) in rows("MATCH (e:Entity) RETURN DISTINCT e.name") or []:
        own.append(Recipe(f"Every {name}", f"MATCH (e:Entity {{name: {cypher_string(name)}}})\nRETURN e"))
    for (name,) in rows("MATCH ()-[r:RELATION]->() RETURN DISTINCT r.predicate") or []:
        own.append(
            Recipe(
                f'Things that are "{name}" another',
                f"MATCH ()-[r:RELATION {{predicate: {cypher_string(name)}}}]->()\nRETURN r",
            )
        )
    return [*own, *(recipe for recipe in recipes() if is_large or rows(recipe.cypher) != [])]


def _show_rows(cypher: str) -> None:
    rows = _rows(cypher)
    part, page_links = url.paged("graph", len(rows.values), PAGE)
    count = f"{len(rows.values):,} {'row' if len(rows.values) == 1 else 'rows'}."
    if not rows.values:
        panel.show(note(f"{count} Nothing in this graph matches. Nouns are stored in lower case and in the singular."))
        return
    uses = {"Browse its images": url.link("graph", ["seconds"], query=cypher)}
    uses["Apply to the results"] = url.last_seen("results", slice=cypher, seconds=url.get("seconds"), page=None)
    cells = _Cells(rows.values[part])
    shown = [[cells.shown(value) for value in row] for row in rows.values[part]]
    is_bare = "status" not in cypher and not all(isinstance(leaf, dict) for leaf in leaf_values(rows.values[part]))
    listed = table(Table("", rows.columns, shown, text_columns=len(rows.columns)))
    panel.show(panel.links(uses | page_links, count), note(STATUS_UNKNOWN) if is_bare else None, listed)


class _Cells:
    """Formats the values in a query's result. Images, entities and phrases are put in words, with links to images."""

    def __init__(self, rows: list[Any]) -> None:
        leaves = list(leaf_values(rows))
        phrases = [leaf for leaf in leaves if isinstance(leaf, dict) and leaf["_label"] in PHRASE_TABLES.values()]
        keys = [leaf.get("key") if isinstance(leaf, dict) else leaf for leaf in leaves]
        with open_graph(Workspace()) as graph:
            owners = list({phrase["id"] - phrase["id"] % SLOTS for phrase in phrases})
            owner_keys = graph.read("slices/images", ids=owners)["key"].to_list() if owners else []
            prefixes = [prefix for key in keys if isinstance(key, str) for prefix in image_keys_in(key[:LONGEST_KEY])]
            images = read_images(graph, [*owner_keys, *prefixes])
        self._images = {key: key for key in images}
        self._phrases = {}
        self._statuses: dict[str, str] = {}  # each entity's status, by key
        for image in images.values():
            things = {key: entity.name for key, entity in image.entities.items()}
            self._images |= dict.fromkeys(things, image.key)
            self._statuses |= {key: entity.status for key, entity in image.entities.items()}
            for each in image.phrases.values():
                words = (things.get(each.subject, "the image"), each.predicate, things.get(each.object, each.object))
                amount = f" ({each.amount})" if each.amount is not None else ""
                is_void = any(image.entities[end].status == "rejected" for end in each.ends)
                said = _with_status(" ".join(words) + amount, "rejected" if is_void else each.status)
                self._phrases[PHRASE_TABLES[each.table], each.id] = said, image.key

    def shown(self, value: Any) -> Markup:
        if isinstance(value, list):
            return Markup("[{}]").format(Markup(", ").join(map(self.shown, value)))
        if isinstance(value, dict) and "_label" not in value:
            entries = (Markup("{}: {}").format(name, self.shown(each)) for name, each in value.items())
            return Markup("{{{}}}").format(Markup(", ").join(entries))
        if isinstance(value, dict):
            return self._element(value)
        if isinstance(value, str) and value in self._images:
            return _with_status(
                panel.anchor(value, url.link("graph", image=self._images[value])), self._statuses.get(value)
            )
        return escape("" if value is None else value if isinstance(value, str) else json.dumps(value, default=str))

    def _element(self, element: dict[str, Any]) -> Markup:
        label = element["_label"]
        if (label, element.get("id")) in self._phrases:
            words, image = self._phrases[label, element["id"]]
            return Markup("{}, in {}").format(words, self.shown(image))
        if label == "Entity" and element["key"] in self._images:
            return Markup("{}, in {}").format(
                _with_status(element["name"], element["status"]), self.shown(self._images[element["key"]])
            )
        if label in ("Concept", "Dataset"):
            return panel.anchor(element["name"], url.link("graph", find=element["name"]))
        return self.shown(element["key"]) if label == "Image" else escape(label)


def _with_status(words: str, status: str | None) -> Markup:
    """The words as HTML, with the status after them if it is rejected, denied or pending, and so is no fact."""
    if status not in STATUS_WORDS:
        return escape(words)
    return Markup('<span class="{}">{}</span> <b>({})</b>').format(status, words, STATUS_WORDS[status])
