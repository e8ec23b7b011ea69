"""A Matplotlib figure as inline SVG. Matplotlib never sees a user's text, which goes in afterwards.

So no label is read as mathematics, dropped for its underscore, or looked up in a font that lacks it.
"""

import io
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from xml.etree import ElementTree as xml

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tndpq.text import printable

WIDTH = 760
NARROW = 400
"""The width of the chart on the first screen, which a phone shows whole."""
FONT_SIZE = 11
LINE = 13
INK, QUIET, RULE, WASH = "#1c2128", "#535b66", "#d5d9de", "#f4f6f8"
BLUE, ORANGE = "#0072b2", "#b84e00"
FOUR_FIFTHS = 0.8

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tndpq",
    "font.size": FONT_SIZE,
    "text.color": INK,
    "axes.edgecolor": QUIET,
    "axes.labelcolor": QUIET,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    **{f"{axis}tick.color": QUIET for axis in "xy"},
    **{f"{axis}tick.labelsize": 10 for axis in "xy"},
}
_STAND_IN = re.compile(r"@(\d+)@")
_LONGEST_READ = 400


class Canvas:
    """A figure whose places are in points from the top left corner.

    Matplotlib draws the axes. What already has its place goes straight into the markup, since a page may have
    a thousand such things and Matplotlib takes a millisecond or two for each.
    """

    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.height, self.width = height, width
        self.figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        self._texts: list[str] = []
        self._ids: dict[str, int] = {}
        self._below: list[xml.Element] = []
        self._above: list[xml.Element] = []

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = self.height - top - height
        across, up = self.width, self.height
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    def stand_in(self, text: str) -> str:
        self._texts.append(printable(text))
        return f"@{len(self._texts) - 1}@"

    def write(
        self,
        x: float,
        y: float,
        lines: list[str],
        anchor: str = "start",
        colour: str = INK,
        size: int = FONT_SIZE,
        bold: bool = False,
    ) -> None:
        """Write lines of text, centred on the height `y`."""
        style = {"font-size": f"{size}px", "text-anchor": anchor, "fill": colour}
        style |= {"font-weight": "700"} if bold else {}
        for index, line in enumerate(lines):
            baseline = y + (index - (len(lines) - 1) / 2) * LINE + FONT_SIZE / 3
            self._above.append(text := xml.Element("text", style, x=f"{x:g}", y=f"{baseline:g}"))
            text.text = printable(line)

    def shade(self, left: float, top: float, width: float, height: float, colour: str) -> None:
        """Fill a rectangle behind the axes."""
        box = {"x": left, "y": top, "width": width, "height": height}
        self._below.append(xml.Element("rect", {name: f"{at:g}" for name, at in box.items()}, fill=colour))

    def svg(self, description: str, number: int) -> str:
        """Return the markup. Ids are shared by a whole page, so each picture's have its `number`."""
        written = io.BytesIO()
        self.figure.savefig(written, format="svg", transparent=True)
        drawn = xml.fromstring(written.getvalue())
        picture = xml.Element("svg", {"class": "chart", "role": "img", "viewBox": drawn.attrib["viewBox"]})
        picture.set("stroke-linejoin", "round")
        xml.SubElement(picture, "title").text = printable(description[:_LONGEST_READ])
        picture.extend([*self._below, *self._tidied(drawn.findall("{*}g"), number), *self._above])
        return xml.tostring(picture, encoding="unicode")

    def _tidied(self, elements: list[xml.Element], number: int) -> Iterator[xml.Element]:
        """Yield them without groups that only name things, or the `style` that the page's policy forbids."""
        for element in elements:
            tag = element.tag.rpartition("}")[2]
            attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
            attributes.pop("clip-path", None)  # A mark at 0% or 100% is drawn whole.
            attributes |= _presentation(attributes.pop("style", ""))
            if tag == "g" and set(attributes) <= {"id"}:
                yield from self._tidied(list(element), number)
                continue
            for name, sign in (("id", ""), ("href", "#")):
                if old := attributes.get(name):
                    new = self._ids.setdefault(old.removeprefix("#"), len(self._ids))
                    attributes[name] = f"{sign}f{number}-{new}"
            if path := attributes.get("d"):
                attributes["d"] = re.sub(r"(\.\d\d)\d+", r"\1", " ".join(path.split()))
            tidy = xml.Element(tag, attributes)
            tidy.extend(self._tidied(list(element), number))
            if tag == "text":
                tidy.text = _STAND_IN.sub(lambda match: self._texts[int(match[1])], element.text or "")
            yield tidy


def _presentation(style: str) -> dict[str, str]:
    """Return the attributes that do what a `style` does."""
    properties = dict(re.findall(r"([\w-]+): *([^;]+)", style))
    if font := re.match(r"(?:(\d+) )?([\d.]+px)", properties.pop("font", "")):  # Before Matplotlib 3.10.
        properties |= {"font-weight": font[1] or "400", "font-size": font[2]}
    return {name: value for name, value in properties.items() if name not in ("font-family", "white-space")}


def text_width(text: str) -> float:
    """Return a generous guess at the width in points, since the reader's browser picks the font."""

    def ems(char: str) -> float:
        if unicodedata.combining(char):
            return 0
        if char in "MWmw@%…" or unicodedata.east_asian_width(char) in "WF":
            return 1
        return 0.33 if char in " .,:;'ijlft()-" else 0.58 if char.isascii() and not char.isupper() else 0.75

    return FONT_SIZE * sum(map(ems, text))


def fitted(text: str, room: float, most: int = 2) -> list[str]:
    """Return at most so many lines of about this width, with the middle cut from what does not fit."""
    text = printable(text[:_LONGEST_READ])
    letters = max(3, int(len(text) * room / max(text_width(text), 1)))
    lines = textwrap.wrap(text, letters) or [""]
    if len(lines) > most:
        rest, half = " ".join(lines[most - 1 :]), (letters - 1) // 2
        lines[most - 1 :] = [rest if len(rest) <= letters else f"{rest[:half]}…{rest[-half:]}"]
    return lines
