"""Joins a PDF's pages into one flow of lines, so that no page break cuts a sentence or a table."""

import re
from collections import Counter
from itertools import takewhile

from deskhand.rag.ingest.documents import tables
from deskhand.rag.ingest.documents.pdf_pages import Line, Sheet

_MARGIN = 72  # points, in which two pages with the same line are enough
_WIDE_MARGIN = 0.2  # of the height, in which most pages must have it
_MOST_LINES = 4  # in a header or a footer
_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?\d{1,4}(?: ?(?:of|/) ?\d+)?[-– ]*", re.IGNORECASE)


def flow(sheets: list[Sheet], body_size: float) -> tuple[list[Line], list[str]]:
    """The lines in reading order, and the text of each running header and footer, once."""
    margins = [_margins(sheet) for sheet in sheets]
    counts = Counter(
        shape
        for number, lines in enumerate(margins)
        for shape in {shape for line in lines for shape in _shapes(line, number, body_size)}
    )
    lines: list[Line] = []
    notes: list[Line] = []  # from the foot of the page before
    running: dict[tuple[str, int], str] = {}
    for number, (sheet, margin) in enumerate(zip(sheets, margins, strict=True)):
        shapes = {
            line: max(_shapes(line, number, body_size), key=counts.__getitem__) for line in margin
        }
        repeats = {line: counts[shape] for line, shape in shapes.items()}
        furniture = _furniture(sheet, repeats, len(sheets))
        page = []
        for line in sheet.lines:
            if line not in furniture:
                page.append(line)
            elif _PAGE_NUMBER.fullmatch(line.text):
                continue
            elif number or line.baseline < sheet.height / 2:
                running.setdefault(shapes[line], line.text)
            else:  # it interrupts nothing there, and may be the title
                running[shapes[line]] = ""
                page.append(line)
        notes = _append(lines, notes, page, margin, body_size)
    return lines + notes, [text for text in running.values() if text]


def _margins(sheet: Sheet) -> list[Line]:
    """The lines at the top and the foot that white space sets apart from the rest."""
    rising = sorted(sheet.lines, key=lambda line: line.baseline)
    found: list[Line] = []
    for inward in (rising, rising[::-1]):
        for at, line in enumerate(inward[:_MOST_LINES], 1):
            depth = line.baseline if inward is rising else sheet.height - line.baseline
            if line.table or depth > _WIDE_MARGIN * sheet.height:
                break
            following = inward[at : at + 1]
            if all(f.table or abs(f.baseline - line.baseline) > 1.8 * line.size for f in following):
                found += inward[:at]
    return found


def _furniture(sheet: Sheet, repeats: dict[Line, int], pages: int) -> set[Line]:
    """Page numbers and repeated lines, from each edge inwards as far as the page's own text."""
    found = set()
    reached: set[bool] = set()  # the edges, by whether each is the top
    for line, count in repeats.items():
        is_top = line.baseline > sheet.height / 2
        is_outer = min(line.baseline, sheet.height - line.baseline) < _MARGIN
        is_number = pages > 1 and _PAGE_NUMBER.fullmatch(line.text)
        if is_top not in reached and (is_number or count > (1 if is_outer else max(2, pages / 2))):
            found.add(line)
        elif not is_outer:
            reached.add(is_top)
    return found


def _shapes(line: Line, page: int, body_size: float) -> list[tuple[str, int]]:
    """What stays the same from page to page, if any one of its numbers counts the pages."""
    text = line.text
    # "Step 2" on the second page is no page number, and nor is one in a sentence.
    is_heading = line.size > body_size * 1.12 or (line.bold and line.baseline > _MARGIN)
    numbers = () if is_heading or text.endswith(".") else re.finditer(r"\b\d{1,4}\b", text)
    counted = (f"{text[: n.start()]}#{int(n[0]) - page}{text[n.end() :]}" for n in numbers)
    return [(each, round(line.baseline)) for each in (text, *counted)]


def _append(
    lines: list[Line], notes: list[Line], page: list[Line], margin: list[Line], body_size: float
) -> list[Line]:
    """Adds a page, after the last one's footnotes if nothing runs on. Returns its own."""

    def is_note(line: Line) -> bool:
        is_low = line.baseline < _MARGIN and line in margin
        return not line.table and (is_low or line.size < body_size * 0.92)

    count = len(list(takewhile(is_note, reversed(page[1:]))))
    body, own_notes = page[: len(page) - count], page[len(page) - count :]
    runs_on = 0
    if lines and body and _continues(lines[-1], body[0]):
        above, rows = lines[-1].table, body.pop(0).table
        pairs = zip(above, rows, strict=False)
        above += rows[len(list(takewhile(lambda pair: _same(*pair), pairs))) :]
    elif lines and body and (body[0].text[:1].islower() or len(lines[-1].cells) > 1):
        ends = (at for at, line in enumerate(body, 1) if line.text.endswith((".", "?", "!")))
        runs_on = next(ends, len(body))
    lines += [*body[:runs_on], *notes, *body[runs_on:]]
    return own_notes


def _continues(above: Line, below: Line) -> bool:
    """Whether a page's opening table is the rest of the one that ended the page before."""
    if not above.table or not below.table or len(above.table[0]) != len(below.table[0]):
        return False
    if _same(above.table[0], below.table[0]):
        return True
    is_as_wide = abs((above.right - above.left) - (below.right - below.left)) < above.right / 10
    first, last = below.table[0], above.table[-1]
    has_names_over_figures = (
        any(map(tables.is_figure, last))
        and not any(map(tables.is_figure, first))
        and all(cell and cell.text for cell in first)
        and all(any(map(tables.is_figure, row)) for row in above.table[1:])
    )
    return is_as_wide and not below.bold and not has_names_over_figures


def _same(one: tables.GridRow, other: tables.GridRow) -> bool:
    return [cell and cell.text for cell in one] == [cell and cell.text for cell in other]
