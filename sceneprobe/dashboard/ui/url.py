"""Reads and writes the URL's parameters, and draws the widgets that are bound to them.

The URL holds every choice that a page depends on, so any page can be bookmarked or shared, and Back works.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from sceneprobe.dashboard.ui import panel
from sceneprobe.errors import SceneprobeError

ALL = ""  # the value of a parameter that is not set, which for a filter means "all"


def get(name: str) -> str:
    return st.query_params.get(name, ALL)


def given(names: Sequence[str]) -> dict[str, str]:
    """The value of each named parameter that is set."""
    return {name: get(name) for name in names if get(name)}


def _parameters(names: Iterable[str]) -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in names}


def link(page: str, kept: Sequence[str] = (), /, **values: Any) -> str:
    """A link to `page` with the current parameters named in `kept`, updated by `values`. None removes a parameter."""
    merged = _parameters(kept) | values
    query = urlencode({name: value for name, value in merged.items() if value not in (None, ALL)}, doseq=True)
    return f"{'./' if page == 'results' else page}?{query}"


def here(page: str, /, **values: Any) -> str:
    """A link to the current page with some parameters changed. `page` is the current page's name."""
    return link(page, list(st.query_params), **values)


def query() -> str:
    """The current parameters as a query string."""
    return here("results").partition("?")[2]


def remember(page: str) -> None:
    """Store the current parameters for `last_seen`."""
    st.session_state.setdefault("last seen", {})[page] = _parameters(st.query_params)


def last_seen(page: str, /, **values: Any) -> str:
    """A link to `page` with the parameters that it last had in this browser tab, updated by `values`."""
    return link(page, (), **st.session_state.get("last seen", {}).get(page, {}) | values)


def change(values: Mapping[str, Any]) -> None:
    """Set several parameters as one step of the browser's history. A paged list goes back to its first page."""
    merged = _parameters(st.query_params) | {"page": None, **values}
    st.query_params.from_dict({name: value for name, value in merged.items() if value})


def choice(
    label: str,
    name: str,
    options: Sequence[str],
    title_of: Callable[[str], str] = str,
    resets: Sequence[str] = (),
    default: str | None = None,
    clears: Sequence[str] = (),
) -> str:
    """Draw a select box for the parameter `name`, and return its value: if unset, `default` or the first option.

    Any new choice also removes the parameters in `resets` from the URL. Choosing `ALL` removes those in `clears` too.
    """
    chosen = _chosen_option(label, name, options, options[0] if default is None else default, title_of)
    # The widget's key has the value in it, so Streamlit makes a new widget when a link or Back changes the URL.
    widget = _bound_widget(
        f"{name}={chosen}", chosen, lambda new: dict.fromkeys([*resets, *(() if new else clears)]) | {name: new}
    )
    st.selectbox(label, options, format_func=lambda option: title_of(option) or "all", **widget)
    return chosen


def text(label: str, name: str, placeholder: str, resets: Sequence[str] = ()) -> None:
    """Draw a text field for the parameter `name`. Changing it removes the parameters in `resets`."""
    widget = _bound_widget(f"{name} field", get(name), lambda new: dict.fromkeys(resets) | {name: new.strip()})
    st.text_input(label, placeholder=placeholder, **widget)


def _bound_widget(key: str, value: Any, changes: Callable[[Any], Mapping[str, Any]]) -> dict[str, Any]:
    """The arguments for a Streamlit widget that shows `value`, and applies `changes(new value)` to the URL."""
    st.session_state[key] = value

    def follow() -> None:
        # Streamlit also reports a change for a widget that has just left the page, if a rerun was on its way.
        if (new := st.session_state.get(key, value)) != value:
            change(changes(new))

    return {"key": key, "on_change": follow}


def _chosen_option(
    label: str, name: str, options: Sequence[str], default: str, title_of: Callable[[str], str] = str
) -> str:
    """The option that the URL names, or else `default`. The user is warned if the URL names one that does not exist."""
    if get(name) and get(name) not in options:
        panel.add_warning(f'{label}: there is no "{get(name)}" here, so this shows "{title_of(default) or "all"}".')
    return get(name) if get(name) and get(name) in options else default


def tab(page: str, tabs: Sequence[str], kept: Sequence[str] = ()) -> str:
    """Draw a row of tabs, and return the chosen one. Switching tabs keeps only the parameters in `kept`."""
    chosen = _chosen_option("Tab", "tab", tabs, tabs[0])
    panel.show(panel.render("tabs", tabs={name: link(page, kept, tab=name, page=None) for name in tabs}, chosen=chosen))
    return chosen


def choices(label: str, name: str, options: Sequence[str]) -> list[str]:
    """Draw a multiple-choice box for the parameter `name`, and return the chosen options, or all if none is chosen."""
    chosen = [option for option in options if option in st.query_params.get_all(name)]
    for unknown in (each for each in st.query_params.get_all(name) if each not in options):
        panel.add_warning(f'{label}: there is no "{unknown}" here, so this shows {"the others" if chosen else "all"}.')
    st.multiselect(label, options, placeholder="all", **_bound_widget(name, chosen, lambda new: {name: new}))
    return chosen or list(options)


def show_filters(page: str, names: Sequence[str]) -> None:
    """Draw each of these parameters that is set as a chip, which removes it when it is clicked."""
    if filters := given(names):
        removals = {
            f"{name.replace('_', ' ')}: {value}": here(page, page=None, **{name: None})
            for name, value in filters.items()
        }
        panel.show(panel.render("filters", filters=removals))


def paged(page: str, count: int, size: int, start: int = 0) -> tuple[slice, dict[str, str]]:
    """Split a list of `count` items into pages. Returns the slice to show, and the Previous and Next links.

    If the URL gives no page number, the page with the item at index `start` is shown.
    """
    last = max(1, -(-count // size))
    number = (
        min(max(int(get("page")), 1), last) if get("page").isdecimal() and len(get("page")) < 10 else start // size + 1
    )
    page_links = {"Previous": number - 1, "Next": number + 1}
    links = {title: here(page, page=to, image=None) for title, to in page_links.items() if 1 <= to <= last}
    return slice((number - 1) * size, number * size), links


def cypher(name: str) -> str:
    """The Cypher query in the parameter `name`.

    The functions that run queries also accept a file's path. That is refused here, so that a link can't make the server
    read a file.
    """
    text = get(name).strip()
    if text and (os.path.isfile(text) or len(text.split()) == 1):  # noqa: PTH113
        raise SceneprobeError("That is no query. Start with MATCH, or choose a recipe.")
    return text
