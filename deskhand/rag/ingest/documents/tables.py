"""Grids of cells as Markdown tables whose first row is the real header."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from deskhand.domain.errors import InputError
from deskhand.rag.ingest.documents.converted import refuse_long_text
from deskhand.text.plain import one_line

MAX_CELLS = 500_000


@dataclass(eq=False, frozen=True)
class Cell:
    """A merged cell is one object that stands at every position it covers."""

    text: str  # Markdown


type GridRow = list[Cell | None]


def refuse_many_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"its tables are too large (over {MAX_CELLS:,} cells); split it")


def plain_rows(rows: Iterable[Iterable[str]]) -> list[GridRow]:
    return [[Cell(text) for text in row] for row in rows]


def render_labelled(grid: Iterable[GridRow]) -> str:
    """A table with no header, whose first column says what each row is."""
    lines = []
    for label, *rest in filter(None, grid):
        name = one_line(label.text).rstrip(": ") if label else ""
        values = (one_line(cell.text) for cell in _distinct(rest) if cell is not label)
        lines.append(": ".join(filter(None, (name, "; ".join(filter(None, values))))))
    return "\n\n".join(lines)


def render(grid: Iterable[GridRow]) -> str:
    """Titles above the header and notes below the last row become paragraphs."""
    rows = [[cell if cell and cell.text.strip() else None for cell in row] for row in grid]
    rows = [row for row in rows if any(row)]
    refuse_many_cells(len(rows) * max(map(len, rows), default=0))
    refuse_long_text(sum(len(cell.text) for row in rows for cell in row if cell))
    wide = [at for at, row in enumerate(rows) if len(_distinct(row)) > 1]
    if not wide:
        return "\n\n".join(map(_paragraph, rows))
    start, end = wide[0], wide[-1] + 1
    start += _titles(rows[start : min(start + 10, end - 1)])
    if start and _heads_columns(rows[start - 1], rows[start]):
        start -= 1
    while end < len(rows) and not _is_note(rows[end]):
        end += 1
    table = "\n".join(_lines(rows[start:end]))
    return "\n\n".join([*map(_paragraph, rows[:start]), table, *map(_paragraph, rows[end:])])


def _distinct(row: GridRow) -> list[Cell]:
    return [cell for cell in dict.fromkeys(row) if cell]


def _paragraph(row: GridRow) -> str:
    return " ".join(cell.text.strip() for cell in _distinct(row))


def _is_note(row: GridRow) -> bool:
    return len(_paragraph(row)) > 60


def _titles(rows: list[GridRow]) -> int:
    """How many half-empty rows stand above a full row of names."""
    filled = [sum(map(bool, row)) for row in rows]
    count = next((at for at, cells in enumerate(filled) if cells * 2 > max(filled)), 0)
    is_names = count and all(any(map(str.isalpha, cell.text)) for cell in _distinct(rows[count]))
    return count if is_names else 0


def _heads_columns(above: GridRow, row: GridRow) -> bool:
    """Whether a lone cell names all the columns but the first, as in a table with no corner."""
    filled = [at for at, cell in enumerate(row) if cell]
    return [at for at, cell in enumerate(above) if cell] == filled[1:]


def _lines(rows: list[GridRow]) -> Iterator[str]:
    columns = [column for column in zip_longest(*rows) if any(column)]
    # A column whose cells all go on from a neighbour's is only there for the layout.
    kept: list[tuple[Cell | None, ...]] = []
    for column in columns:
        if kept and all(b is None or a is b for a, b in zip(kept[-1], column, strict=True)):
            continue
        kept.append(column)
    header, *body = (list(row) for row in zip(*kept, strict=True))
    names = [[cell] for cell in header]
    if len(body) > 1 and _continues(header, *body[:2]):
        names = [list(pair) for pair in zip(header, body.pop(0), strict=True)]
    yield _line(_paragraph(name) for name in names)
    yield _line("---" for _ in names)
    for row in body:
        if len(_distinct(row)) == 1 and row[0]:  # a subheading across the table is said once
            row = [row[0], *[None] * (len(row) - 1)]
        yield _line(cell.text if cell else "" for cell in row)


def _continues(header: GridRow, below: GridRow, third: GridRow) -> bool:
    """A header of two rows has a cell over several columns. The row below it does not repeat the
    first cell, or has words where the figures start a row further down."""
    spanned = [at for at, cell in enumerate(header) if cell and header.count(cell) > 1]
    if spanned and (below[0] is None or below[0] is header[0] or header[0] is None):
        return True
    named = all(below[at] and not is_figure(below[at]) for at in spanned)
    return named and any(is_figure(third[at]) for at in spanned)


def is_figure(cell: Cell | None) -> bool:
    return bool(cell and re.match(r"\W{0,3}\d", cell.text))


def _line(texts: Iterable[str]) -> str:
    return "| " + " | ".join(one_line(text).replace("|", r"\|") for text in texts) + " |"
