"""The Graph page: a browser for images and their scene graphs, charts of the graph's content, and the Query tab."""

import polars as pl
import streamlit as st
from markupsafe import Markup

from sceneprobe.analysis.display.html import charts
from sceneprobe.analysis.display.html.page import note
from sceneprobe.analysis.display.html.quartets import shown_image
from sceneprobe.analysis.figures.graph_slices import images_in
from sceneprobe.analysis.weakness.slice_queries import cypher_string
from sceneprobe.dashboard import queries, query_tab
from sceneprobe.dashboard.scene_diagram import KEY, annotated_image, global_level, left_out, local_level
from sceneprobe.dashboard.search import images_showing
from sceneprobe.dashboard.ui import cache, panel, url
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import ImageGraph, read_images
from sceneprobe.graphdb.statistics import TITLES, stats
from sceneprobe.workspace import Workspace

TABS = ("images", "distributions", "query")
THUMBNAILS = 10  # images on one page


def show() -> None:
    tab = url.tab("graph", TABS, kept=["query", "seconds", "find", "image", "phrases"])
    {"images": _images, "distributions": _distributions, "query": query_tab.show}[tab]()


def _images() -> None:
    with st.sidebar:
        url.text("Image", "find", "red car, or part of a name", resets=["image"])
        derived = url.choice("Phrases", "phrases", ["main", "all"]) == "all"
    url.show_filters("graph", ("query", "find"))
    keys, count = _keys_in_view()
    if keys.is_empty():
        scope = " of this query" if url.get("query") else ""
        panel.message(f'No image{scope} has "{url.get("find")}" in its name or its graph.')
        return
    wanted = url.get("image")
    if wanted and wanted not in _images_of(None)["key"]:
        panel.add_warning(f'The graph has no image "{wanted}", so this shows another.')
        wanted = ""
    part, page_links = url.paged("graph", len(keys), THUMBNAILS, (keys.index_of(wanted) or 0) if wanted else 0)
    with open_graph(Workspace()) as graph:
        read = read_images(graph, [*keys[part], wanted])
    scenes, chosen = [read[key] for key in keys[part]], read[wanted or keys[part][0]]
    strip = [(scene.key, url.here("graph", image=scene.key), scene.path and _thumbnail(scene)) for scene in scenes]
    panel.show(panel.links(page_links, count), panel.render("strip", images=strip, chosen=chosen.key))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        panel.show(annotated_image(chosen))
    right.caption("Global level: what is said of the whole image")
    right.graphviz_chart(global_level(chosen), width="content")
    st.caption("Local level: its things, their attributes and their relations. Scroll sideways if it is cut off.")
    st.graphviz_chart(local_level(chosen, derived), width="content")
    panel.show(_not_drawn(chosen, derived), note(KEY))


def _not_drawn(scene: ImageGraph, everything: bool) -> Markup | None:
    """A note on what the diagram leaves out, with links to see more, or None if it shows everything."""
    if not (words := left_out(scene, everything)):
        return None
    every = (
        f"MATCH (:Image {{key: {cypher_string(scene.key)}}})-[:DEPICTS]->(:Entity)-[r:RELATION|ATTRIBUTE]->() RETURN r"
    )
    links = {} if everything else {"Draw more": url.here("graph", phrases="all", image=scene.key)}
    return panel.links(links | {"List every phrase": url.link("graph", tab="query", query=every)}, words)


def _images_of(cypher: str | None) -> pl.DataFrame:
    """The keys and paths of the images that a query selects, or of all images if `cypher` is None."""
    if cypher is None:
        return cache.cached(("images", cache.graph_stamp()), lambda: images_in(None, Workspace()))
    return queries.run_cached(("images",), cypher, lambda seconds: images_in(cypher, Workspace(), seconds))


def _keys_in_view() -> tuple[pl.Series, str]:
    """The keys of the images that match the URL's `query` and `find`, and a sentence that counts them.

    If `find` is an image's whole key, only that image matches. Otherwise the images that show the words come first, and
    then those that have them in their name or path.
    """
    images, words = _images_of(url.cypher("query") or None), url.get("find")
    keys = images["key"]
    if not words or words in keys:
        keys = keys.filter(keys == words) if words else keys
        return keys, f"{_counted(keys)}."

    def search() -> pl.Series:
        with open_graph(Workspace()) as graph:
            return pl.Series(list(images_showing(words, graph)), dtype=pl.String)

    shows = pl.col("key").is_in(cache.cached(("search", words, cache.graph_stamp()), search).implode())
    is_named = (pl.col(name).str.to_lowercase().str.contains(words.lower(), literal=True) for name in ("key", "path"))
    showing, named = images.filter(shows)["key"], images.filter(~shows, pl.any_horizontal(*is_named))["key"]
    found = pl.concat([showing, named])
    split = f': {len(showing):,} with "{words}" in the picture, and then {len(named):,} with it in the name or folder'
    return found, f"{_counted(found)}{split * bool(len(showing) and len(named))}."


def _counted(keys: pl.Series) -> str:
    return f"{len(keys):,} {'image' if len(keys) == 1 else 'images'}"


def _thumbnail(scene: ImageGraph) -> str:
    unknown = dict.fromkeys(("view", "width", "height", "boxes"))
    return shown_image({"image": scene.key, "image_path": scene.file(Workspace())} | unknown, 200)


def _distributions() -> None:
    counts = stats()
    scope = " These are of the whole graph, whatever the query." * bool(url.get("query"))
    panel.message(
        f"{counts['images']:,} images, {counts['entities']:,} entities and {counts['phrases']:,} phrases.{scope}"
    )
    left, right = st.columns(2, gap="large")
    for name, title in TITLES.items():
        with left if name in ("categories", "origins") else right:
            st.subheader(title, anchor=False)
            panel.show(charts.bars(counts[name]))
            if name == "combinations":
                st.caption("H is a human, O an object and A an attribute.")
