"""PowerPoint decks, one section for each slide. Hidden slides and speaker notes stay out."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from deskhand.rag.ingest.documents import tables
from deskhand.rag.ingest.documents.cells import formatted
from deskhand.rag.ingest.documents.converted import (
    Converted,
    Images,
    block_marks,
    escape,
    escape_inline,
    escape_line_marks,
    image,
    listed,
)
from deskhand.rag.ingest.documents.marks import TICK_MARKS, link, numeral, raised, with_ticks
from deskhand.rag.ingest.documents.office import open_archive, parse_part
from deskhand.rag.ingest.documents.slide_colours import lost_runs
from deskhand.rag.ingest.documents.slide_layout import PlacedShape, in_reading_order
from deskhand.text.plain import one_line

_FURNITURE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_BRACKETS = {"ParenBoth": "({})", "ParenR": "{})"}


def read_slides(content: bytes) -> Converted:
    open_archive(content)
    images = Images()
    blocks: list[str] = []
    pictured = []
    deck: Any = Presentation(io.BytesIO(content))
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        for run in lost_runs(slide):
            run.text = block_marks(run.text)
        shapes = [shape for shape in slide.shapes if _is_on_slide(shape, deck)]
        titles = [shape for shape in shapes if shape == slide.shapes.title and _is_shown(shape)]
        title = " ".join(_text(shape.text_frame, links=False) for shape in titles)
        heading = f"{'##' if blocks else '#'} {title}" if title else f"## Slide {number}"
        body = list(_ordered([shape for shape in shapes if shape not in titles], heading, images))
        if title or any(not block.startswith("![](") for block in body):
            blocks.append(heading)
        blocks += body
        has_picture = slide.element.xpath(".//p:pic | .//p:oleObj")
        if has_picture and all(block.startswith("![") for block in body):
            pictured.append(number)
    gap = f"on slide {listed(pictured)}, text in a picture is not read"
    return Converted("\n\n".join(blocks), images=images, gaps=[gap] if pictured else [])


def _is_on_slide(shape: Any, deck: Any) -> bool:
    if not (shape.width and shape.height and deck.slide_width):
        return True
    across, down = shape.left or 0, shape.top or 0
    return bool(
        -shape.width < across < deck.slide_width and -shape.height < down < deck.slide_height
    )


def _is_shown(shape: Any) -> bool:
    is_furniture = shape.is_placeholder and shape.placeholder_format.type in _FURNITURE
    return not is_furniture and not shape.element.xpath(
        "./*/p:cNvPr[@hidden='1' or @hidden='true']"
    )


def _ordered(shapes: Any, heading: str, images: Images) -> Iterator[str]:
    placed, stamps = [], []
    for shape in filter(_is_shown, shapes):
        blocks = list(filter(None, _blocks(shape, heading, images)))
        if 10 < shape.rotation % 90 < 80:  # a watermark lies across the columns
            stamps += blocks
        elif blocks:
            spans = (shape.left or 0, shape.width or 0), (shape.top or 0, shape.height or 0)
            placed.append(
                PlacedShape(blocks, *spans, bool(shape.element.xpath(".//a:rPr[@b='1']")))
            )
    yield from in_reading_order(placed, heading)
    yield from stamps


def _blocks(shape: Any, heading: str, images: Images) -> Iterator[str]:
    if isinstance(shape, GroupShape):
        yield from _ordered(shape.shapes, heading, images)
    elif isinstance(shape, Picture) or hasattr(type(shape), "image"):
        with suppress(ValueError, KeyError):  # linked, not embedded
            part = shape.part.related_part(shape.element.blip_rId)
            if name := images.embed(part.blob, part.content_type):
                yield image("".join(shape.element.xpath("./*/p:cNvPr/@descr")), name)
    elif shape.has_text_frame:
        yield "\n".join(_paragraphs(shape.text_frame)).strip()
    elif getattr(shape, "has_table", False):
        yield _table(shape.table)
    elif getattr(shape, "has_chart", False):
        yield _chart(shape.chart)
    else:
        yield from _smart_art(shape)


def _paragraphs(frame: Any) -> Iterator[str]:
    numbers: dict[int, int] = {}  # by level
    for paragraph in frame.paragraphs:
        if not paragraph.text.strip():
            continue
        level, label = paragraph.level, ""
        last = numbers.get(level)
        numbers = {above: number for above, number in numbers.items() if above < level}
        if numbering := paragraph._p.xpath("./a:pPr/a:buAutoNum"):
            numbers[level] = last + 1 if last else int(numbering[0].get("startAt", 1))
            label = _label(numbers[level], numbering[0].get("type", ""))
        elif bullet := "".join(paragraph._p.xpath("./a:pPr/a:buChar/@char")):
            tick = with_ticks(bullet, "".join(paragraph._p.xpath("./a:pPr/a:buFont/@typeface")))
            label = f"{tick} " if tick in TICK_MARKS else ""
        if text := _line(paragraph):
            yield f"   {'  ' * (level - 1)}- {label}{text}" if level else f"\n{label}{text}"


def _label(number: int, scheme: str) -> str:
    """PowerPoint names a scheme by its numeral and then its punctuation: alphaLcParenR."""
    form = next((form for end, form in _BRACKETS.items() if scheme.endswith(end)), "{}.")
    return form.format(numeral(number, _NUMERALS.get(scheme[:7], "1"))) + " "


def _text(frame: Any, *, links: bool = True) -> str:
    return one_line(" ".join(_line(paragraph, links=links) for paragraph in frame.paragraphs))


def _line(paragraph: Any, *, links: bool = True) -> str:
    def address(run: Any) -> str:
        relation = paragraph.part.rels.get("".join(_found(run, "hlinkClick", _RELATION)))
        return str(relation.target_ref) if relation and links else ""

    runs = paragraph._p.iterchildren("{*}r", "{*}br", "{*}fld")
    parts = ((target, "".join(map(_run, same))) for target, same in groupby(runs, address))
    line = "".join(link(escape_inline(text), target) for target, text in parts)
    return escape_line_marks(one_line(line))


def _run(run: Any) -> str:
    if run.tag.endswith("}br"):
        return " "
    look = run.find("{*}rPr")
    text = run.findtext("{*}t") or ""
    if look is None:
        return str(text)
    has_no_ink = look.find("{*}noFill") is not None and look.find("{*}ln/{*}solidFill") is None
    is_clear = look.find("{*}solidFill/*/{*}alpha[@val='0']") is not None
    if look.get("strike", "noStrike") != "noStrike" or has_no_ink or is_clear:
        return block_marks(text)
    text = with_ticks(text, "".join(_found(run, "latin", "typeface")))
    symbols = "".join(_found(run, "sym", "typeface"))  # the font for the private range only
    text = re.sub("[\uf000-\uf0ff]", lambda letter: with_ticks(letter[0], symbols), text)
    return raised(text) if re.match("[1-9]", look.get("baseline", "")) else text


def _found(run: Any, name: str, attribute: str) -> list[str]:
    return [each.get(attribute, "") for each in run.iterfind(f"{{*}}rPr/{{*}}{name}")]


def _table(table: Any) -> str:
    source = [list(row.cells) for row in table.rows]
    grid = tables.plain_rows((_text(cell.text_frame) for cell in row) for row in source)
    for top, row in enumerate(source):
        for left, cell in enumerate(row):
            if cell.is_merge_origin:
                width = min(cell.span_width, len(row) - left)
                for line in grid[top : top + cell.span_height]:
                    line[left : left + width] = [grid[top][left]] * width
    return tables.render(grid)


def _chart(chart: Any) -> str:
    blocks = [escape(chart.chart_title.text_frame.text)] if chart.has_title else []
    with suppress(ValueError, NotImplementedError):  # a kind of chart that the library lacks
        for plot in chart.plots:
            rows = [["Series", *plot.categories]] + [
                [series.name, *_values(series)] for series in plot.series
            ]
            blocks.append(tables.render(tables.plain_rows(map(escape, row) for row in rows)))
    return "\n\n".join(blocks)


def _values(series: Any) -> list[str]:
    number_format = "".join(series._element.xpath("./c:val//c:formatCode/text()")) or "General"
    return ["" if each is None else formatted(each, number_format) for each in series.values]


def _smart_art(shape: Any) -> Iterator[str]:
    for relation in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):
        for paragraph in parse_part(shape.part.related_part(relation).blob).iter("{*}p"):
            yield escape(one_line("".join(map(_run, paragraph.iter("{*}r", "{*}br", "{*}fld")))))
