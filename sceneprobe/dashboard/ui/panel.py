"""Shows HTML on a page. Each call of `show` makes one *panel*, a component whose links work without reloading the page.

Streamlit's own text elements interpret Markdown. So any text with a user's words in it, such as a class name, is shown
through this module, which escapes it.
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
    """Reset the count of panels and the list of warnings, at the start of each run of the script."""
    st.session_state["panels"], st.session_state["warnings"] = 0, []


def show(*parts: Markup | None, key: str = "") -> None:
    st.session_state["panels"] += 1
    key = key or f"panel{st.session_state['panels']}"

    def remember() -> None:
        st.session_state["clicked"] = st.session_state[key].get("clicked")

    html = Markup().join(part for part in parts if part)
    _component(key=key, data={"html": with_workspace(str(html), escape)}, on_clicked_change=remember)


def with_workspace(text: str, quoted: Callable[[str], str] = str) -> str:
    """Add --workspace to each `sceneprobe` command in the text, since the reader's shell may be in any folder."""
    program = str(quoted(Workspace().program(anywhere=True)))
    return COMMAND.sub(lambda _: program, text)


def take_click() -> str | None:
    """The target of the action link (see actions.py) whose click caused this run of the script, or None."""
    return st.session_state.pop("clicked", None)


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))


def message(text: str, command: str = "", links: dict[str, str] | None = None) -> None:
    show(render("message", text=text, command=command, links=links or {}))


def links(targets: dict[str, str], text: str = "") -> Markup:
    """A row of buttons, after an optional text. `targets` maps each button's title to its link."""
    return render("links", links=targets, text=text)


def anchor(text: str, href: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(href, text)


def add_warning(text: str) -> None:
    """Add a message to the top of the page, such as that the exam which the URL names does not exist."""
    st.session_state["warnings"].append(text)


def show_warnings() -> None:
    if warnings := dict.fromkeys(st.session_state["warnings"]):
        show(*(render("message", text=text, command="", links={}) for text in warnings), key="warnings panel")
