"""A figure as repeatable SVG, for a file of its own or for a place in a page."""

import io
import math
import re
from copy import deepcopy
from xml.etree import ElementTree

from matplotlib.figure import Figure

from biosec_review.output.plots.drawing import PAPER, SCHEME_COLOURS
from biosec_review.text import markup_text

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_SCHEME_COLOUR = re.compile("|".join(SCHEME_COLOURS))


class Drawing:
    FILE_ONLY = "file-only"
    """The `gid` of whatever a page leaves out."""

    def __init__(self, figure: Figure, name: str, title: str) -> None:
        """Every id starts with `name`, so that several drawings can share a page."""
        drawn = io.StringIO()
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        self._root = ElementTree.fromstring(drawn.getvalue())
        for element in self._root.iter():
            element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
            element.tail = None
            own = element.attrib.pop("id", None)
            if own == self.FILE_ONLY:
                element.set("class", own)
            elif own and element.tag != "g":  # nothing refers to a group
                element.set("id", f"{name}-{own}")
            if "clip-path" in element.attrib:
                element.set("clip-path", element.attrib["clip-path"].replace("#", f"#{name}-"))
            if target := element.attrib.pop(f"{{{_XLINK}}}href", None):
                element.set("xlink:href", target.replace("#", f"#{name}-"))
        self._root.attrib.update({"xmlns": _SVG, "xmlns:xlink": _XLINK, "role": "img"})
        self._root.set("aria-label", markup_text(title))

    def _cut(self, width: int, height: float) -> ElementTree.Element:
        root, length = deepcopy(self._root), math.ceil(height)
        root.attrib.update(width=str(width), height=str(length), viewBox=f"0 0 {width} {length}")
        return root

    def as_file(self, width: int, height: float) -> str:
        """On white paper and in plain colours, so that it reads the same in any program and on any background."""
        root = self._cut(width, height)
        root.insert(0, ElementTree.Element("rect", width="100%", height="100%", fill=PAPER))
        return ElementTree.tostring(root, encoding="unicode")

    def for_page(self, width: int, height: float) -> str:
        """In the colours of the page's scheme."""
        root = self._cut(width, height)
        for group in root.findall(f".//g[@class='{self.FILE_ONLY}']/.."):
            group[:] = [child for child in group if child.get("class") != self.FILE_ONLY]
        for element in root.iterfind(".//*[@style]"):
            element.set("style", _SCHEME_COLOUR.sub(_variable, element.attrib["style"]))
        return ElementTree.tostring(root, encoding="unicode")


def _variable(colour: re.Match[str]) -> str:
    return f"var(--{SCHEME_COLOURS[colour.group()]})"
