"""The lines and ruled tables on each page of a PDF, with their place and type size."""

import itertools
import logging
import re
import threading
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from deskhand.domain.errors import InputError
from deskhand.rag.ingest.documents import tables
from deskhand.rag.ingest.documents.converted import escape, refuse_long_text
from deskhand.rag.ingest.documents.marks import BOXES
from deskhand.rag.ingest.documents.pdf_annotations import Annotations
from deskhand.rag.ingest.documents.pdf_canvas import Box, Canvas
from deskhand.rag.ingest.documents.pdf_words import HYPHEN, PageText, Word

MAX_PAGES = 1_000
_COLUMN_GAP = 1.5  # in type sizes
_SNAP = 3  # rules that are this many points apart meet
_BOLD = re.compile(r"bold|black|-medi", re.IGNORECASE)
_FIXED_WIDTH = re.compile(r"mono(?!type)|courier|consol|menlo", re.IGNORECASE)
_one_at_a_time = threading.Lock()  # PDFium is not thread-safe
# It warns of a form that has an XFA twin, though the plain fields hold the same values.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)


@dataclass(eq=False)
class Line:
    cells: list[str]  # its text, cut at wide gaps
    left: float = 0
    right: float = 0
    baseline: float = 0
    size: float = 0
    bold: bool = False  # of a table, its first row
    code: bool = False
    table: list[tables.GridRow] = field(default_factory=list)  # stands where its first line stood

    @property
    def text(self) -> str:
        return " ".join(self.cells)


@dataclass
class Sheet:
    lines: list[Line]
    height: float
    is_scan: bool
    gaps: list[str]  # each completes "on page 3, "


def read_sheets(content: bytes) -> list[Sheet]:
    with _one_at_a_time, closing(_open(content)) as document:
        if len(document) > MAX_PAGES:
            raise InputError(f"it is too long (over {MAX_PAGES:,} pages); split it")
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise InputError("it is an XFA form, which only Acrobat shows; print it to a new PDF")
        document.init_forms()
        sheets: list[Sheet] = []
        characters = 0
        for page in document:
            with closing(page):
                canvas = Canvas(page)
                annotations = Annotations(document, page, canvas)
                with closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    refuse_long_text(characters)
                    follows_table = bool(sheets) and any(line.table for line in sheets[-1].lines)
                    sheets.append(
                        _sheet(PageText(text, canvas), canvas, annotations, follows_table)
                    )
    return sheets


def _open(content: bytes) -> Any:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted; save a copy without a password") from error
        raise


def _sheet(text: PageText, canvas: Canvas, annotations: Annotations, follows_table: bool) -> Sheet:
    rows = text.lines(canvas.strokes + annotations.strokes)
    words = [word for row in rows for word in row]
    is_bare = sum(len(word.text) for word in words) < 10
    has_unread_picture = (is_bare and (canvas.pictures or canvas.segments > 200)) or any(
        picture.area > canvas.width * canvas.height / 5
        and sum(picture.holds(*word.centre) for word in words) < 15
        for picture in canvas.pictures
    )
    annotations.add_to(rows)
    gaps = {
        "text in a scan or picture is not read": has_unread_picture,
        "a line runs through text, which is read as if it still held": text.is_crossed,
        "a font does not say which letters it draws, so text may be garbled": text.is_garbled,
        "tick boxes are drawn, and which are ticked is not read": _has_drawn_ticks(rows, canvas),
    }
    return Sheet(
        _lines(rows, canvas, follows_table),
        canvas.height,
        is_scan=is_bare and bool(canvas.pictures),
        gaps=[gap for gap, applies in gaps.items() if applies],
    )


def _has_drawn_ticks(rows: list[list[Word]], canvas: Canvas) -> bool:
    """Whether a small square with a mark in it stands before a word, and is no form field."""
    words = [word for row in rows for word in row]
    for box in [] if canvas.is_drawing else canvas.squares:
        label = Box(box.right, box.bottom, box.right + 15, box.top)
        inside = Box(box.left + 2, box.bottom + 2, box.right - 2, box.top - 2)
        if (
            not canvas.is_blank(inside)
            and any(label.holds(word.left, word.centre[1]) for word in words)
            and not any(box.holds(*word.centre) for word in words)
        ):
            return True
    return False


def _lines(rows: list[list[Word]], canvas: Canvas, follows_table: bool) -> list[Line]:
    words = [word for row in rows for word in row]
    table_of: dict[int, Line] = {}  # by the identity of each word in one
    for boxes in _ruled_cells(canvas):
        table, inside = _table(boxes, words)
        filled = sum(len({cell for cell in row if cell and cell.text}) > 1 for row in table.table)
        if filled > (0 if follows_table else 1):  # a table's last row may have a page to itself
            table_of |= dict.fromkeys(map(id, inside), table)
    lines: list[Line] = []
    for row in rows:
        lines += [table_of[id(word)] for word in row if id(word) in table_of]
        if outside := [word for word in row if id(word) not in table_of]:
            lines.append(_line(outside))
    return list(dict.fromkeys(lines))


def _line(words: list[Word]) -> Line:
    first, middle, last = samples = words[0], words[len(words) // 2], words[-1]
    size = max(middle.size, min(first.size, last.size))
    cells = [first.text]
    for before, word in itertools.pairwise(words):
        if word.left - before.right > _COLUMN_GAP * size and before.text not in BOXES.values():
            cells.append(word.text)
        else:
            cells[-1] += f" {word.text}"
    bold, code = (all(kind.search(word.font) for word in samples) for kind in (_BOLD, _FIXED_WIDTH))
    baseline = max(middle, first, last, key=lambda word: word.size).baseline
    return Line(cells, first.left, last.right, baseline, size, bold, code)


def _ruled_cells(canvas: Canvas) -> Iterator[list[Box]]:
    """The cells of each table. pdfplumber finds them; its own reading of a page is slow."""
    if len(canvas.edges) < 5 or canvas.is_drawing:
        return
    from pdfplumber import table as finder

    edges = [
        {"x0": e.left, "x1": e.right, "top": e.bottom, "bottom": e.top, "doctop": e.bottom}
        | {"width": e.right - e.left, "height": e.top - e.bottom}
        | {"orientation": "h" if e.top - e.bottom < e.right - e.left else "v"}
        for e in canvas.edges
        if max(e.right - e.left, e.top - e.bottom) >= 1
    ]
    merged = finder.merge_edges(edges, _SNAP, _SNAP, _SNAP, _SNAP)
    long = [edge for edge in merged if max(edge["width"], edge["height"]) >= _SNAP]
    cells = finder.intersections_to_cells(finder.edges_to_intersections(long, _SNAP, _SNAP))
    for table in finder.cells_to_tables(cells):
        yield [Box(*cell) for cell in table]


def _table(boxes: list[Box], words: list[Word]) -> tuple[Line, list[Word]]:
    """The table, and the words that it takes."""
    xs, ys = sorted({box.left for box in boxes}), sorted({box.bottom for box in boxes})
    tables.refuse_many_cells(len(xs) * len(ys))
    box_at = {
        (row, column): box
        for box in boxes
        for row in range(ys.index(box.bottom), bisect(ys, box.top - 0.01))
        for column in range(xs.index(box.left), bisect(xs, box.right - 0.01))
    }
    held: dict[Box, list[Word]] = defaultdict(list)
    for word in words:
        x, y = word.centre
        if (box := box_at.get((bisect(ys, y) - 1, bisect(xs, x) - 1))) and box.holds(x, y):
            held[box].append(word)
    cells: dict[Box | None, tables.Cell] = {
        box: tables.Cell(escape(unhyphenated(" ".join(word.text for word in held[box]))))
        for box in boxes
    }
    grid: list[tables.GridRow] = [
        [cells.get(box_at.get((row, column))) for column in range(len(xs))]
        for row in reversed(range(len(ys)))
    ]
    top = max(box.top for box in boxes)
    heads = [word for box in boxes if box.top == top for word in held[box]]
    bold = bool(heads) and all(_BOLD.search(word.font) for word in heads)
    table = Line([], xs[0], max(box.right for box in boxes), top, bold=bold, table=grid)
    return table, [word for inside in held.values() for word in inside]


def unhyphenated(text: str) -> str:
    return re.sub(rf"{HYPHEN} (?=[a-z])", "", text).replace(f"{HYPHEN} ", "-")
