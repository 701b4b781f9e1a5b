"""Reads XML annotation files, and ignores their namespaces."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sceneprobe.scenes.files.input_file import InputFile


def has_root(file: InputFile, tag: str) -> bool:
    """True if the file is XML with that tag near its start. The file is not parsed for this."""
    return file.opening == "<" and re.search(rf"<(\w+:)?{tag}[\s>]", file.head()) is not None


def xml_root(file: InputFile) -> Element:
    try:
        return ElementTree.fromstring(bytes(file.content()).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # The last two are for unknown encodings.
        raise file.error(f"cut short or not valid XML: {error}.") from None


def text_at(element: Element, path: str) -> str:
    """The trimmed text of the element at a path such as "size/width", or "" if there is none."""
    return element.findtext("{*}" + path.replace("/", "/{*}"), "").strip()
