"""HTML as Markdown. Word files and Confluence pages pass through here too."""

import base64
import binascii
import re
import textwrap
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from deskhand.domain.errors import InputError
from deskhand.rag.ingest.documents import front_matter, stylesheets, tables
from deskhand.rag.ingest.documents.converted import (
    Converted,
    Images,
    Linked,
    audience_of,
    block_marks,
    decode,
    escape,
    fenced,
    image,
    listed,
)
from deskhand.rag.ingest.documents.marks import BOXES, LINK_SCHEMES, numeral, raised
from deskhand.rag.ingest.documents.templating import IGNORED, strip_templating
from deskhand.text.plain import one_line

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MAX_DEPTH = 200
_UNSEEN = {"head", "script", "style", "template", "noscript", "svg", "iframe", "object", "datalist"}
_STRUCK_OUT = {"s", "del", "strike"}
_LIST_STYLES = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
_OPENERS = ("aria-controls", "data-target", "data-bs-target")
_AS_BLOCK = ("details", "summary", "aside", "figure", "header", "footer", "center", "address")


def read_html(content: bytes, linked: Linked) -> Converted:
    text = decode(content, is_html=True)
    page = front_matter.split(text)
    # Only a page with front matter goes through a site generator.
    markup = page.markdown if page.markdown == text else strip_templating(page.markdown, page.gaps)
    soup = _styled(IGNORED.sub("", markup), linked, page.gaps)
    for meta in soup.select('meta[name="audience" i]'):
        page.audience += audience_of(str(meta.get("content", "")).split(","))
    stated = one_line(soup.title.get_text()) if soup.title else ""
    mains = soup.select("main, [role=main]")
    body = mains[0] if len(mains) == 1 else soup
    for furniture in body.select("nav, [role=navigation], [role=banner], [role=contentinfo]"):
        furniture.extract()
    page.markdown = to_markdown(body, page.images)
    if not page.markdown.startswith("# "):
        page.title = page.title or stated
    return page


def _styled(markup: str, linked: Linked, gaps: list[str]) -> BeautifulSoup:
    soup = parse(markup)  # first, because it refuses deep nesting
    sheets = {address: linked(address) for address in stylesheets.linked_sheets(soup)}
    if missing := [address for address, sheet in sheets.items() if sheet is None]:
        gaps.append(
            f"its style sheet {listed(missing)} is not in the source, "
            "so text that it hides is read as shown"
        )
    has_scripts = soup.select_one("script, [onclick]")
    styled = stylesheets.inlined(markup, "\n".join(map(decode, filter(None, sheets.values()))))
    soup = soup if styled == markup else parse(styled)
    if has_scripts and any(tag.get_text().strip() for tag in _hidden(soup)):
        gaps.append(
            "text that is hidden as the page opens is left out, though a script may show it"
        )
    return soup


def parse(markup: str, parser: str = "lxml") -> BeautifulSoup:
    # The doctype stops Beautiful Soup from warning about text that looks like XML or a file name.
    soup = BeautifulSoup(f"<!DOCTYPE html>{markup}", parser)
    level: list[Tag] = [soup]
    for _ in range(_MAX_DEPTH):
        level = [child for tag in level for child in tag.contents if isinstance(child, Tag)]
    if level:
        raise InputError(f"it is nested too deeply (over {_MAX_DEPTH} levels)")
    return soup


def to_markdown(body: Tag, images: Images) -> str:
    _drop_unseen(body)
    if not body.find(HEADINGS[1:]):
        _promote_bold_lines(body)
    return str(_Writer(images).process_tag(body, parent_tags=set())).strip()


def fragment_to_markdown(markup: str, images: Images, sheets: str = "") -> str:
    """For HTML inside a Markdown page, whose text may itself be Markdown."""
    soup = parse(markup)  # first, because it refuses deep nesting
    soup = parse(stylesheets.inlined(markup, sheets)) if sheets else soup
    _drop_unseen(soup)
    return str(_Writer(images, escaping=False).process_tag(soup, parent_tags=set())).strip()


def _hidden(body: Tag) -> list[Tag]:
    tags = body.find_all(True)
    # What a button or tab opens is collapsed, not hidden.
    targets = " ".join(str(tag[key]) for tag in tags for key in _OPENERS if key in tag.attrs)
    openable = set(targets.replace("#", "").split())
    return [
        tag
        for tag in tags
        if stylesheets.is_hidden(tag)
        and tag.get("id") not in openable
        and tag.get("role") != "tabpanel"
    ]


def _drop_unseen(body: Tag) -> None:
    hidden = set(map(id, _hidden(body)))
    for tag in body.find_all(True):
        is_struck = tag.name in _STRUCK_OUT or stylesheets.is_struck(tag)
        if tag.name in _UNSEEN or is_struck or id(tag) in hidden:
            marks = block_marks(tag.get_text()) if id(tag) in hidden else ""
            tag.clear()
            tag.extend([marks] if marks else [])
            # A cell keeps its column, and a struck-out item its number.
            keeps_place = tag.name in ("td", "th") or (tag.name == "li" and is_struck)
            tag.name = tag.name if keeps_place else "span"
        elif tag.name in _AS_BLOCK:
            tag.name = "div"
        elif tag.name == "span" and stylesheets.style_of(tag).get("vertical-align") == "super":
            tag.name = "sup"


def _promote_bold_lines(body: Tag) -> None:
    """People who use no heading styles make a heading by setting a short line in bold."""
    for paragraph in body.find_all("p"):
        text = one_line(paragraph.get_text())
        is_heading = len(text) <= 80 and _is_bold(paragraph) and text[-1] not in ".!,"
        if is_heading and not paragraph.find_parent(("table", "li", "blockquote")):
            paragraph.name = "h2"


def _is_labelled(rows: list[list[Tag]]) -> bool:
    """Whether the names run down the first column instead of along the first row."""

    def is_name(cell: Tag) -> bool:
        text = cell.get_text().strip()
        return cell.name == "th" or text.endswith(":") or _is_bold(cell)

    first, *_ = filled = [row for row in rows if row]
    return all(is_name(row[0]) for row in filled) and not any(map(is_name, first[1:]))


def _is_bold(tag: Tag) -> bool:
    bold = "".join(each.get_text() for each in tag.find_all(("b", "strong")))
    return bool(bold.strip()) and "".join(bold.split()) == "".join(tag.get_text().split())


def _span(cell: Tag, direction: str) -> int:
    return max(1, min(_number(cell, direction, 1), 1000))


def _number(tag: Tag, attribute: str, default: int) -> int:
    value = str(tag.get(attribute, ""))
    return int(value) if value.isdecimal() and len(value) < 9 else default


def _spaced(field: Tag, text: str) -> str:
    """A form field stands apart from its label, whether or not a space was typed."""
    before, after = (
        each.get_text() if each else " " for each in (field.previous_sibling, field.next_sibling)
    )
    return text and f"{' ' * (not before[-1:].isspace())}{text}{' ' * (not after[:1].isspace())}"


class _Writer(MarkdownConverter):
    def __init__(self, images: Images, *, escaping: bool = True) -> None:
        # Emphasis is dropped: answers are plain text, and it would split words and phrases.
        super().__init__(
            heading_style="atx",
            bullets="-",
            wrap=True,
            wrap_width=None,
            strip=["b", "strong", "i", "em", "hr"],
        )
        self._images = images
        self._escaping = escaping
        self._cells_seen = 0
        self._last_numbers: dict[int, int] = {}  # by the identity of each list

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = re.sub(r"[ \xa0]+", " ", text)
        return escape(text) if self._escaping else text

    def process_tag(self, node: Tag, parent_tags: set[str]) -> str:
        if node.name == "table":
            return f"\n\n{self._table(node, parent_tags)}\n\n"
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        target = str(el.get("href", ""))
        if target.startswith("#") and not re.search(r"\w", text):
            return ""  # the ¶ beside a heading
        is_link = target.startswith(LINK_SCHEMES) and "\n" not in text.strip()
        if not is_link or "_noformat" in parent_tags or not text.strip():
            return text
        return str(super().convert_a(el, text, parent_tags))  # type: ignore[misc]

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        target = str(el.get("src", ""))
        if target.startswith("data:"):
            media_type, _, encoded = target.removeprefix("data:").partition(";base64,")
            target = ""
            with suppress(binascii.Error, ValueError):
                target = self._images.embed(base64.b64decode(encoded), media_type)
        return image(str(el.get("alt", "")), target) if target else ""

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library's own counts all earlier items again for each one."""
        marker = self._marker(el)
        if not text.strip():
            return ""
        if text.startswith("\n") and el.contents[0] is el.find(("ul", "ol"), recursive=False):
            return f"{text.strip()}\n"  # it only holds a deeper list
        if not marker[0].isdigit():  # Markdown has no letters for lists, so they become text
            marker, text = "- ", f"{marker.removeprefix('- ')}{text.strip()}"
        return f"{marker}{textwrap.indent(text.strip(), ' ' * len(marker)).lstrip()}\n"

    def _marker(self, item: Tag) -> str:
        parent = item.parent
        if not parent or parent.name != "ol" or item.get("value") == "none":
            return "- "
        step = -1 if parent.has_attr("reversed") else 1
        if id(parent) not in self._last_numbers:
            first = 1 if step > 0 else len(parent.find_all("li", recursive=False))
            self._last_numbers[id(parent)] = _number(parent, "start", first) - step
        number = _number(item, "value", self._last_numbers[id(parent)] + step)
        self._last_numbers[id(parent)] = number
        style = stylesheets.style_of(parent)
        named = style.get("list-style-type") or style.get("list-style", "")
        kind = _LIST_STYLES.get(named) or parent.get("type")
        return f"{numeral(number, str(kind) if kind in _LIST_STYLES.values() else '1')}. "

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(el.get("type", "")).lower()
        if kind in ("checkbox", "radio"):
            return _spaced(el, BOXES[el.has_attr("checked")])
        is_filled_in = kind not in ("hidden", "password", "submit", "button", "reset", "image")
        return _spaced(el, escape(str(el.get("value", "")))) if is_filled_in else ""

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        chosen = (option.get_text().strip() for option in el.select("option[selected]"))
        return _spaced(el, escape(", ".join(chosen)))

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = "\n".join(line.removesuffix("  ") for line in text.strip("\n").split("\n"))
        if "td" in parent_tags:
            return f" {escape(code)} "
        return f"\n\n{fenced(code)}\n\n" if code.strip() else ""

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return raised(text)

    def _table(self, table: Tag, parent_tags: set[str]) -> str:
        rows: list[list[Tag]] = [
            row.find_all(("td", "th"), recursive=False)
            for row in table.find_all("tr")
            if row.find_parent("table") is table
        ]
        caption = table.find("caption", recursive=False)
        blocks = [self._contents(caption, parent_tags)] if caption else []
        has_header = any(cell.name == "th" for row in rows for cell in row)
        if not rows:
            return self._contents(table, parent_tags)
        if (
            "td" in parent_tags
            or max(map(len, rows)) < 2
            or (not has_header and table.find(("table", *HEADINGS[:2])))
        ):  # it only lays out the page
            blocks += [self._contents(cell, parent_tags) for row in rows for cell in row]
        else:
            render = tables.render_labelled if _is_labelled(rows) else tables.render
            blocks.append(render(self._grid(rows, parent_tags | {"td", "_inline"})))
        return "\n\n".join(blocks)

    def _grid(self, rows: list[list[Tag]], parent_tags: set[str]) -> list[tables.GridRow]:
        grid: list[dict[int, tables.Cell]] = [{} for _ in rows]
        for at, row in enumerate(rows):
            column = 0
            for tag in row:
                while column in grid[at]:
                    column += 1
                cell = tables.Cell(self._contents(tag, parent_tags))
                covered = range(column, column + _span(tag, "colspan"))
                for line in grid[at : at + _span(tag, "rowspan")]:
                    self._cells_seen += len(covered)
                    tables.refuse_many_cells(self._cells_seen)
                    line.update(dict.fromkeys(covered, cell))
        return [[line.get(at) for at in range(max(line, default=0) + 1)] for line in grid]

    def _contents(self, tag: Tag, parent_tags: set[str]) -> str:
        tag.name = "div"
        return self.process_tag(tag, parent_tags).strip()
