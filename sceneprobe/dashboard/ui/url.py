"""The page's address holds all that a view depends on, so that any view can be shared."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from sceneprobe.dashboard.ui import panel
from sceneprobe.errors import SceneprobeError

ALL = ""


def get(name: str) -> str:
    return st.query_params.get(name, ALL)


def given(names: Sequence[str]) -> dict[str, str]:
    return {name: get(name) for name in names if get(name)}


def _parameters(names: Iterable[str]) -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in names}


def link(page: str, kept: Sequence[str] = (), /, **values: Any) -> str:
    """To `page`, with those of this view's parameters that are `kept`, and `values`. None removes one."""
    merged = _parameters(kept) | values
    query = urlencode({name: value for name, value in merged.items() if value not in (None, ALL)}, doseq=True)
    return f"{'./' if page == 'results' else page}?{query}"


def here(page: str, /, **values: Any) -> str:
    return link(page, list(st.query_params), **values)


def query() -> str:
    return here("results").partition("?")[2]


def remember(page: str) -> None:
    st.session_state.setdefault("last seen", {})[page] = _parameters(st.query_params)


def last_seen(page: str, /, **values: Any) -> str:
    """To `page` as this browser tab last showed it, with `values`."""
    return link(page, (), **st.session_state.get("last seen", {}).get(page, {}) | values)


def change(values: Mapping[str, Any]) -> None:
    """At one stroke, so that Back undoes all of it. Any change starts a list again from its first page."""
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
    """The option that the address names, or else `default` or the first.

    Any new choice removes the parameters in `resets` from the address, and the choice of `ALL` those in `clears`.
    """
    chosen = _chosen_option(label, name, options, options[0] if default is None else default, title_of)
    # A key that holds the value makes the widget follow the address, when a link or the back button changes that.
    widget = _bound_widget(
        f"{name}={chosen}", chosen, lambda new: dict.fromkeys([*resets, *(() if new else clears)]) | {name: new}
    )
    st.selectbox(label, options, format_func=lambda option: title_of(option) or "all", **widget)
    return chosen


def text(label: str, name: str, placeholder: str, resets: Sequence[str] = ()) -> None:
    """A field for the address's parameter `name`."""
    widget = _bound_widget(f"{name} field", get(name), lambda new: dict.fromkeys(resets) | {name: new.strip()})
    st.text_input(label, placeholder=placeholder, **widget)


def _bound_widget(key: str, value: Any, changes: Callable[[Any], Mapping[str, Any]]) -> dict[str, Any]:
    """The arguments for a widget that shows `value`, and makes `changes` to the address when the user picks another."""
    st.session_state[key] = value

    def follow() -> None:
        # Streamlit also reports a change for a widget that has just left the page, if a rerun was on its way.
        if (new := st.session_state.get(key, value)) != value:
            change(changes(new))

    return {"key": key, "on_change": follow}


def _chosen_option(
    label: str, name: str, options: Sequence[str], default: str, title_of: Callable[[str], str] = str
) -> str:
    if get(name) and get(name) not in options:
        panel.add_warning(f'{label}: there is no "{get(name)}" here, so this shows "{title_of(default) or "all"}".')
    return get(name) if get(name) and get(name) in options else default


def tab(page: str, tabs: Sequence[str], kept: Sequence[str] = ()) -> str:
    chosen = _chosen_option("Tab", "tab", tabs, tabs[0])
    panel.show(panel.render("tabs", tabs={name: link(page, kept, tab=name, page=None) for name in tabs}, chosen=chosen))
    return chosen


def choices(label: str, name: str, options: Sequence[str]) -> list[str]:
    """The options that the address names, or else all."""
    chosen = [option for option in options if option in st.query_params.get_all(name)]
    for unknown in (each for each in st.query_params.get_all(name) if each not in options):
        panel.add_warning(f'{label}: there is no "{unknown}" here, so this shows {"the others" if chosen else "all"}.')
    st.multiselect(label, options, placeholder="all", **_bound_widget(name, chosen, lambda new: {name: new}))
    return chosen or list(options)


def show_filters(page: str, names: Sequence[str]) -> None:
    if filters := given(names):
        removals = {
            f"{name.replace('_', ' ')}: {value}": here(page, page=None, **{name: None})
            for name, value in filters.items()
        }
        panel.show(panel.render("filters", filters=removals))


def paged(page: str, count: int, size: int, start: int = 0) -> tuple[slice, dict[str, str]]:
    """The part of a list that is in view, and links to the parts before and after. By default it holds `start`."""
    last = max(1, -(-count // size))
    number = (
        min(max(int(get("page")), 1), last) if get("page").isdecimal() and len(get("page")) < 10 else start // size + 1
    )
    page_links = {"Previous": number - 1, "Next": number + 1}
    links = {title: here(page, page=to, image=None) for title, to in page_links.items() if 1 <= to <= last}
    return slice((number - 1) * size, number * size), links


def cypher(name: str) -> str:
    """A query from the address. The command line takes a file's name in its place, which a link must not give."""
    text = get(name).strip()
    if text and (os.path.isfile(text) or len(text.split()) == 1):  # noqa: PTH113
        raise SceneprobeError("That is no query. Start with MATCH, or choose a recipe.")
    return text
