"""Excel workbooks, one section for each sheet. Hidden sheets, rows and columns stay out."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet.cell_range import CellRange

from deskhand.rag.ingest.documents import tables
from deskhand.rag.ingest.documents.cells import shown
from deskhand.rag.ingest.documents.converted import Converted, escape, listed
from deskhand.rag.ingest.documents.marks import link
from deskhand.rag.ingest.documents.office import open_archive

# Formulas are loaded only if one makes a link, or has no saved value.
_TELLING_FORMULA = re.compile(rb"HYPERLINK\(|(?:</f>|<f\b[^<>]*/>)(?!<v>[^<])", re.IGNORECASE)
_LINK_FORMULA = re.compile(r'=\s*HYPERLINK\(\s*"([^"]+)"\s*(?:[,;]\s*"([^"]*)"\s*\)$|[,;)])', re.I)
_DRAWN_TEXT = re.compile(rb"<a:t>|<formControlPr\b")
_RANGE = re.compile(rb"""(?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(content: bytes) -> Converted:
    archive = open_archive(content)
    _refuse_many_cells(archive)
    workbook = _load(content, data_only=True, rich_text=True)
    sheets = {name for name in archive.namelist() if name.startswith("xl/worksheets/")}
    formulas = _load(content) if _holds(archive, sheets, _TELLING_FORMULA) else None
    blocks, gaps = [], []
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        if formulas and (unsaved := _apply_formulas(sheet, formulas[sheet.title])):
            gaps.append(
                f"on sheet {sheet.title}, the formula in {listed(unsaved)} has no saved value; "
                "open and save the file in a spreadsheet program"
            )
        if struck := _struck_by_rule(sheet):
            gaps.append(
                f"on sheet {sheet.title}, a conditional format may strike out {listed(struck)}, "
                "which is read as if it still held"
            )
        if found := list(map(tables.render, _grids(sheet))):
            blocks += [f"## {escape(sheet.title)}", *found]
        if _holds(archive, {part.target for part in sheet._rels}, _DRAWN_TEXT):
            gaps.append(f"on sheet {sheet.title}, text boxes and form controls are not read")
    return Converted("\n\n".join(blocks), gaps=gaps)


def _load(content: bytes, **options: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles and features that it drops
        return load_workbook(io.BytesIO(content), keep_links=False, **options)


def _holds(archive: ZipFile, parts: set[str], pattern: re.Pattern[bytes]) -> bool:
    return any(pattern.search(archive.read(name)) for name in parts & set(archive.namelist()))


def _apply_formulas(sheet: Any, formulas: Any) -> list[str]:
    """Gives cells the links that their formulas make. Returns those that have no saved value."""
    unsaved = []
    for at, written in formulas._cells.items():
        if written.data_type == "f":
            cell = sheet.cell(*at)
            if made := _LINK_FORMULA.match(str(written.value)):
                cell.value = cell.value or made[2] or made[1]
                cell.hyperlink = made[1]
            elif cell.value is None and cell.data_type == "n":  # otherwise it gave empty text
                unsaved.append(cell.coordinate)
    return unsaved


def _struck_by_rule(sheet: Any) -> list[str]:
    return [
        str(area.sqref)
        for area in sheet.conditional_formatting
        if any(rule.dxf and rule.dxf.font and rule.dxf.font.strike for rule in area.rules)
    ]


def _refuse_many_cells(archive: ZipFile) -> None:
    """Before loading, because the library makes an object for each cell of a merged range."""
    count = 0
    for name in archive.namelist():
        if name.endswith(".xml"):
            part = archive.read(name)
            count += part.count(b"<c ")
            for reference in _RANGE.findall(part):
                size = CellRange(reference.decode()).size
                count += size["rows"] * size["columns"]
            tables.refuse_many_cells(count)


def _grids(sheet: Any) -> Iterator[list[tables.GridRow]]:
    """A sheet may hold several tables, with empty rows between them."""
    rows = _visible_cells(sheet)
    columns = sorted({column for row in rows.values() for column in row})
    tables.refuse_many_cells(len(rows) * len(columns))
    grid: list[tables.GridRow] = []
    numbers = sorted(rows)
    for at, number in enumerate(numbers):
        after_gap = (
            at > 0 and number - 1 not in rows and not _is_hidden(sheet.row_dimensions[number - 1])
        )
        if after_gap and _starts_table(sheet, number, [rows[n] for n in numbers[at : at + 2]]):
            yield grid
            grid = []
        grid.append([rows[number].get(column) for column in columns])
    if grid:
        yield grid


def _starts_table(sheet: Any, number: int, rows: list[dict[int, tables.Cell]]) -> bool:
    """After a gap, a header or a title over one starts a table; other rows go on with the last."""
    if len(set(rows[0].values())) == 1:
        number, rows = number + 1, rows[1:]
    cells = [sheet.cell(number, column) for column in (rows[0] if rows else ())]
    below = [sheet.cell(number + 1, cell.column).value for cell in cells]
    is_text = len(cells) > 1 and all(isinstance(cell.value, str | CellRichText) for cell in cells)
    over_numbers = any(isinstance(value, int | float) for value in below)
    return is_text and (over_numbers or all(cell.font.b for cell in cells))


def _visible_cells(sheet: Any) -> dict[int, dict[int, tables.Cell]]:
    coloured = [CellRange(table.ref) for table in sheet.tables.values()]
    coloured += [part for area in sheet.conditional_formatting for part in area.sqref.ranges]
    cells = {}
    # `iter_rows` would fill in the whole rectangle up to the farthest formatted cell.
    for at, cell in sheet._cells.items():
        if cell.value is not None and (text := shown(cell, coloured)):
            cells[at] = tables.Cell(link(text, _address(cell.hyperlink)))
    for merged in sheet.merged_cells.ranges:
        if origin := cells.get((merged.min_row, merged.min_col)):
            cells.update(dict.fromkeys(merged.cells, origin))
    hidden_rows = {number for number, row in sheet.row_dimensions.items() if _is_hidden(row)}
    hidden_columns = {
        number
        for column in sheet.column_dimensions.values()
        if column.hidden or column.width < 0.5
        for number in range(column.min, min(column.max, 16_384) + 1)
    }
    rows: dict[int, dict[int, tables.Cell]] = defaultdict(dict)
    for (row, column), cell in cells.items():
        if row not in hidden_rows and column not in hidden_columns:
            rows[row][column] = cell
    return dict(rows)


def _is_hidden(row: Any) -> bool:
    """By hand, by a filter or in a folded group."""
    return bool(row.hidden or (row.height is not None and row.height < 1))


def _address(hyperlink: Any) -> str | None:
    if not hyperlink or not hyperlink.target:
        return None
    return "#".join(filter(None, (hyperlink.target, hyperlink.location)))
