"""Looks up a property of Word text where Word does: on the text, then through its styles."""

from collections.abc import Iterator
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def value(element: Any, *path: str) -> str | None:
    """The `val` of a descendant: "" if it has none, and None if there is no such descendant."""
    found = None if element is None else element.find("/".join(W + name for name in path))
    return None if found is None else str(found.get(f"{W}val", ""))


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off")


class Styles:
    def __init__(self, root: Any) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}
        self._run_properties: dict[str | None, dict[str, str]] = {}

    def chain(self, name: str | None) -> Iterator[Any]:
        """The style, and those that it is based on."""
        seen = set()
        while name in self._by_id and name not in seen:
            seen.add(name)
            yield self._by_id[name]
            name = value(self._by_id[name], "basedOn")

    def of_paragraph(self, paragraph: Any, *path: str) -> str | None:
        holders = (paragraph, *self.chain(value(paragraph, "pPr", "pStyle")))
        return next((v for each in holders if (v := value(each, "pPr", *path)) is not None), None)

    def of_run(self, run: Any, paragraph: Any) -> dict[str, str]:
        """Each property by its name. `run` may be a paragraph's `pPr`, for its closing mark."""
        own = _properties(run)
        outer = self._inherited(value(paragraph, "pPr", "pStyle"))
        return outer | self._inherited(own.get("rStyle")) | own

    def may_shade(self, cell: Any) -> bool:
        """Whether it has a colour of its own, or its row, table or table's style has one."""
        row, table = (next(cell.iterancestors(W + name), None) for name in ("tr", "tbl"))
        own = zip((cell, row, table), ("tcPr", "tblPrEx", "tblPr"), strict=True)
        holders = [each.find(W + name) for each, name in own if each is not None]
        holders += self.chain(value(table, "tblPr", "tblStyle"))
        return any(
            shade.get(f"{W}fill", "auto").upper() not in ("AUTO", "FFFFFF")
            or shade.get(f"{W}val", "clear") not in ("clear", "nil")
            for holder in holders
            if holder is not None
            for shade in holder.iter(f"{W}shd")
        )

    def _inherited(self, name: str | None) -> dict[str, str]:
        if name not in self._run_properties:
            chain = reversed(list(self.chain(name)))
            self._run_properties[name] = {
                key: setting for style in chain for key, setting in _properties(style).items()
            }
        return self._run_properties[name]


def _properties(holder: Any) -> dict[str, str]:
    return {
        each.tag.removeprefix(W): each.get(f"{W}val") or each.get(f"{W}ascii") or ""
        for each in (() if holder is None else holder.iterfind(f"{W}rPr/*"))
    }
