"""Finds a slide's text that has the colour of what lies behind it.

A colour that cannot be worked out, such as a picture's or a table style's, matches no other.
"""

from collections.abc import Iterator
from typing import Any

from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.shapes.autoshape import Shape
from pptx.shapes.group import GroupShape

from deskhand.rag.ingest.documents.office import parse_part

_CLEAR, _UNKNOWN, _WHITE = "clear", "unknown", "FFFFFF"
_FILLS = ("{*}noFill", "{*}solidFill", "{*}gradFill", "{*}blipFill", "{*}pattFill", "{*}grpFill")
_OWN_LOOK = ("{*}highlight", "{*}hlinkClick", "{*}ln/{*}solidFill", "{*}effectLst/*")
# "No Style, No Grid" and "No Style, Table Grid".
_PLAIN_TABLES = ("{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}")


def lost_runs(slide: Any) -> list[Any]:
    if not slide.element.xpath(".//a:r/a:rPr/a:solidFill"):
        return []
    return list(_SlideColours(slide).lost_runs())


class _SlideColours:
    def __init__(self, slide: Any) -> None:
        self._slide, layout = slide, slide.slide_layout
        self._layers = (slide, layout, master := layout.slide_master)
        self._theme = parse_part(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob)
        self._scheme_names = self._first("./p:clrMapOvr/a:overrideClrMapping | ./p:clrMap")
        self._background = self._background_colour()
        # Each shape that has another colour, or the group that holds it.
        self._coloured = [
            top
            for layer in self._layers
            for top in layer.shapes
            if layer is slide or not top.is_placeholder
            if any(self._fill_of(shape) not in (_CLEAR, self._background) for shape in _leaves(top))
        ]

    def lost_runs(self) -> Iterator[Any]:
        for top in self._slide.shapes:
            covers = (each for each in self._coloured if each != top or isinstance(top, GroupShape))
            behind = _UNKNOWN if any(_overlap(top, each) for each in covers) else self._background
            for shape in _leaves(top):
                for text, fill in self._texts(shape):
                    paper = behind if fill == _CLEAR else fill
                    yield from (run for run in text.iter("{*}r") if self._is_lost(run, paper))

    def _texts(self, shape: Any) -> Iterator[tuple[Any, str]]:
        """Each element that holds text, with its own fill."""
        if not getattr(shape, "has_table", False):
            yield shape.element, self._fill_of(shape)
            return
        look = shape.element.find(".//{*}tblPr")
        style = "" if look is None else look.findtext("{*}tableStyleId")
        of_table = self._fill(look) or (
            _UNKNOWN if style and style not in _PLAIN_TABLES else _CLEAR
        )
        for cell in shape.element.iterfind(".//{*}tc"):
            own = self._fill(cell.find("{*}tcPr"))
            yield cell, of_table if own in (None, _CLEAR) else str(own)

    def _is_lost(self, run: Any, paper: str) -> bool:
        look = run.find("{*}rPr")
        if paper == _UNKNOWN or self._fill(look) != paper:
            return False
        return all(look.find(path) is None for path in _OWN_LOOK)

    def _fill_of(self, shape: Any) -> str:
        if not isinstance(shape, Shape):  # a picture, a chart, a table or a line
            return _UNKNOWN
        if own := self._fill(shape.element.find("{*}spPr")):
            return own
        if shape.element.xpath("./p:style/a:fillRef[@idx != '0']"):
            return _UNKNOWN
        base = getattr(shape, "_base_placeholder", None)
        return _CLEAR if base is None else self._fill_of(base)

    def _background_colour(self) -> str:
        if (stated := self._first("./p:cSld/p:bg/*")) is None:
            return _WHITE
        if not stated.tag.endswith("}bgRef"):
            colour = self._fill(stated) or _UNKNOWN
            return _WHITE if colour == _CLEAR else colour
        # It names one of the theme's fills, from 1001 up, and gives that its colour.
        styles, place = self._theme.findall(".//{*}bgFillStyleLst/*"), int(stated.get("idx")) - 1001
        is_plain = 0 <= place < len(styles) and styles[place].tag.endswith("}solidFill")
        return self._colour(stated) if is_plain and not len(styles[place][0]) else _UNKNOWN

    def _fill(self, properties: Any) -> str | None:
        """None if they state none."""
        if properties is None or (fill := next(properties.iterchildren(*_FILLS), None)) is None:
            return None
        if fill.tag.endswith("}noFill"):
            return _CLEAR
        return self._colour(fill) if fill.tag.endswith("}solidFill") else _UNKNOWN

    def _colour(self, holder: Any) -> str:
        if holder is None or not len(holder) or len(colour := holder[0]):  # a tint, or the like
            return _UNKNOWN
        name = str(colour.get("val"))
        match colour.tag.rpartition("}")[2]:
            case "schemeClr":
                name = name if self._scheme_names is None else self._scheme_names.get(name, name)
                return self._colour(self._theme.find(f".//{{*}}clrScheme/{{*}}{name}"))
            case "srgbClr":
                return name.upper()
            case "sysClr":
                return str(colour.get("lastClr", "")).upper() or _UNKNOWN
        return _WHITE if name == "white" else _UNKNOWN

    def _first(self, path: str) -> Any:
        """The slide's own, or else its layout's, or else its master's."""
        return next((found for layer in self._layers for found in layer.element.xpath(path)), None)


def _leaves(shape: Any) -> list[Any]:
    if not isinstance(shape, GroupShape):
        return [shape]
    return [leaf for inner in shape.shapes for leaf in _leaves(inner)]


def _overlap(one: Any, other: Any) -> bool:
    """True also where that is not known."""
    boxes = [(each.left, each.top, each.width, each.height) for each in (one, other)]
    if any(None in box for box in boxes) or one.rotation or other.rotation:
        return True
    (left, top, width, height), (x, y, across, down) = boxes
    return bool(left < x + across and x < left + width and top < y + down and y < top + height)
