"""Counts a Word document's numbered paragraphs. The file holds the rules, and no numbers."""

import re
from collections import defaultdict
from typing import Any

from deskhand.rag.ingest.documents.marks import TICK_MARKS, numeral, with_ticks
from deskhand.rag.ingest.documents.word_styles import Styles, W, is_on, value

_KINDS = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


class Numbering:
    def __init__(self, root: Any, styles: Styles) -> None:
        self._styles = styles
        schemes = {each.get(f"{W}abstractNumId"): each for each in root.iter(f"{W}abstractNum")}
        linked = {name: each for each in schemes.values() if (name := value(each, "styleLink"))}
        self._schemes: dict[str, Any] = {}  # by list; lists of one scheme share their count
        self._levels: dict[str, dict[int, Any]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)
        for each in root.iter(f"{W}num"):
            name, scheme = each.get(f"{W}numId"), schemes.get(value(each, "abstractNumId"))
            if scheme is None:
                continue
            scheme = self._schemes[name] = linked.get(value(scheme, "numStyleLink") or "", scheme)
            levels = (*scheme.iter(f"{W}lvl"), *each.iter(f"{W}lvl"))
            self._levels[name] = {_depth(level): level for level in levels}
            for override in each.iter(f"{W}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, _depth(override)] = int(start)

    def label(self, paragraph: Any) -> str:
        """What stands before it, such as "4.2" or "(b)". Call it on each paragraph in turn."""
        name = self._styles.of_paragraph(paragraph, "numPr", "numId") or ""
        levels = self._levels.get(name, {})
        depth = self._depth_of(paragraph, levels)
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts[self._schemes[name]]
        following = counts[depth] + 1 if depth in counts else _start(level)
        counts[depth] = self._restarts.pop((name, depth), following)
        for deeper in [each for each in counts if each > depth]:
            if depth < int(value(levels.get(deeper), "lvlRestart") or deeper):
                del counts[deeper]
        pattern = value(level, "lvlText")
        if value(level, "numFmt") == "bullet":
            font = level.find(f"{W}rPr/{W}rFonts")
            bullet = with_ticks(pattern or "", "" if font is None else font.get(f"{W}ascii", ""))
            return bullet if bullet in tuple(TICK_MARKS) else ""

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            kind = value(levels.get(at), "numFmt") or ""
            count = counts.setdefault(at, _start(levels.get(at)))
            written = "1" if is_on(value(level, "isLgl")) else _KINDS.get(kind, "1")
            return "" if kind == "none" else numeral(count, written)

        return re.sub(r"%([1-9])", number, f"%{depth + 1}." if pattern is None else pattern).strip()

    def _depth_of(self, paragraph: Any, levels: dict[int, Any]) -> int:
        if stated := self._styles.of_paragraph(paragraph, "numPr", "ilvl"):
            return int(stated)
        style = value(paragraph, "pPr", "pStyle")
        return next((at for at in levels if style and value(levels[at], "pStyle") == style), 0)


def _depth(level: Any) -> int:
    return int(level.get(f"{W}ilvl", 0))


def _start(level: Any) -> int:
    return int(value(level, "start") or 1)
