"""HTML on a page, with links that act without reloading it.

Streamlit's own text elements read Markdown, so anything that holds a user's words is shown through here instead.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import streamlit as st
from jinja2 import PackageLoader
from markupsafe import Markup, escape

from sceneprobe.analysis.display.html import STYLE, TEMPLATES
from sceneprobe.workspace import COMMAND, Workspace

_FILES = files(__package__) / "templates"
_TEMPLATES = TEMPLATES.overlay(loader=PackageLoader(__package__))
_STYLE, _SCRIPT = ((_FILES / name).read_text(encoding="utf-8") for name in ("dashboard.css", "panel.js"))
_component = st.components.v2.component("panel", html='<div class="sceneprobe"></div>', css=STYLE + _STYLE, js=_SCRIPT)


def begin() -> None:
    st.session_state["panels"], st.session_state["warnings"] = 0, []


def show(*parts: Markup | None, key: str = "") -> None:
    st.session_state["panels"] += 1
    key = key or f"panel{st.session_state['panels']}"

    def remember() -> None:
        st.session_state["clicked"] = st.session_state[key].get("clicked")

    html = Markup().join(part for part in parts if part)
    _component(key=key, data={"html": with_workspace(str(html), escape)}, on_clicked_change=remember)


def with_workspace(text: str, quoted: Callable[[str], str] = str) -> str:
    """The reader's shell may stand in any folder, so every command in a text must name the workspace."""
    program = str(quoted(Workspace().program(anywhere=True)))
    return COMMAND.sub(lambda _: program, text)


def take_click() -> str | None:
    """The address of the action that caused this run of the script, if one did."""
    return st.session_state.pop("clicked", None)


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))


def message(text: str, command: str = "", links: dict[str, str] | None = None) -> None:
    show(render("message", text=text, command=command, links=links or {}))


def links(targets: dict[str, str], text: str = "") -> Markup:
    return render("links", links=targets, text=text)


def anchor(text: str, href: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(href, text)


def add_warning(text: str) -> None:
    """For the top of the page: something that the address asks for, and that is not what is shown."""
    st.session_state["warnings"].append(text)


def show_warnings() -> None:
    if warnings := dict.fromkeys(st.session_state["warnings"]):
        show(*(render("message", text=text, command="", links={}) for text in warnings), key="warnings panel")
