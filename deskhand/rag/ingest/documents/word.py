"""Word documents, as they read with changes accepted and comments hidden."""

import io
import re
from typing import Any
from zipfile import ZipFile

import mammoth
from bs4 import BeautifulSoup
from lxml import etree

from deskhand.rag.ingest.documents.converted import MOST_LISTED, Converted, Images, block_marks
from deskhand.rag.ingest.documents.marks import LINK_SCHEMES, with_ticks
from deskhand.rag.ingest.documents.office import open_archive, parse_part
from deskhand.rag.ingest.documents.webpage import HEADINGS, parse, to_markdown
from deskhand.rag.ingest.documents.word_numbering import Numbering
from deskhand.rag.ingest.documents.word_styles import Styles, W, is_on, value

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Code'] => pre:separator('\\n')
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name^='toc '] => !
"""
_LABEL = re.compile("\ue000([^\ue001]*)\ue001")  # carries a number through the converter
_STEP = re.compile(r"(?:step |\()?(\d{1,8})[.):]?", re.IGNORECASE)  # Markdown can number these
_UNSEEN = ("vanish", "strike", "dstrike")
_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_UNREAD = {
    "{*}chart": "a chart",
    "{*}relIds": "a SmartArt diagram",
    "{*}OLEObject": "an embedded file",
    f"{W}altChunk": "an embedded file",
    "{*}oMath": "an equation",
}


def read_word(content: bytes) -> Converted:
    images = Images()
    gaps: list[str] = []

    def keep(picture: Any) -> dict[str, str]:
        try:
            with picture.open() as stream:
                return {"src": images.embed(stream.read(), picture.content_type or "png")}
        except KeyError:  # its part is missing from the archive
            return {}

    markup = mammoth.convert_to_html(
        _prepared(open_archive(content), gaps),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(keep),
    ).value
    soup = parse(markup)
    _number_lists(soup)
    return Converted(to_markdown(soup, images), images=images, gaps=gaps)


def _prepared(archive: ZipFile, gaps: list[str]) -> io.BytesIO:
    """The converter reads no property from a style, shows hidden text, and counts nothing."""
    parts = {name: archive.read(name) for name in archive.namelist()}
    styles = Styles(parse_part(parts.get("word/styles.xml", b"<none/>")))
    numbering = Numbering(parse_part(parts.get("word/numbering.xml", b"<none/>")), styles)
    has_backdrop = any(
        re.search(rb"<(?:wp:anchor|w:background|v:shape|v:rect)\b", part)
        for name, part in parts.items()
        if name.endswith(".xml")
    )
    copy = io.BytesIO()
    with ZipFile(copy, "w") as visible:
        for name, part in parts.items():
            if _TEXT_PART.fullmatch(name):
                root = parse_part(part)
                _unwrap_fields(root)
                for paragraph in list(root.iter(f"{W}p")):
                    _show_runs(paragraph, styles, has_backdrop)
                    _mark_number(paragraph, styles, numbering)
                unread = list(root.iter(*_UNREAD))
                gaps += dict.fromkeys(map(_gap, unread[:MOST_LISTED]))
                gaps += (
                    [f"{len(more)} more such objects are not read"]
                    if (more := unread[MOST_LISTED:])
                    else []
                )
                part = etree.tostring(root)
            visible.writestr(name, part)
    return copy


def _run(text: str) -> Any:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run


def _text(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter(f"{W}t"))


def _unwrap_fields(root: Any) -> None:
    """The converter drops a simple field, such as a date or a link, and a drop-down's choice."""
    for field in list(root.iter(f"{W}fldSimple")):
        address = re.match(r'\s*HYPERLINK\s+"([^"]+)"', field.get(f"{W}instr", ""))
        if address and address[1].startswith(LINK_SCHEMES):
            field.append(_run(f" ({address[1]})"))
        field.tag = f"{W}smartTag"  # of which it reads the contents
    for choices in list(root.iter(f"{W}ddList")):
        at = int(value(choices, "result") or value(choices, "default") or 0)
        for entry in choices.findall(f"{W}listEntry")[at : at + 1]:
            next(choices.iterancestors(f"{W}r")).addprevious(_run(entry.get(f"{W}val", "")))


def _show_runs(paragraph: Any, styles: Styles, has_backdrop: bool) -> None:
    unseen = ""  # since the last mark, which may lie across runs
    for run in list(paragraph.iter(f"{W}r")):
        if next(run.iterancestors(f"{W}p"), None) is not paragraph:  # it is in a text box
            continue
        look = styles.of_run(run, paragraph)
        is_white_on_white = (
            look.get("color", "").upper() == "FFFFFF"
            and not (has_backdrop or look.keys() & {"shd", "highlight"})
            and styles.of_paragraph(paragraph, "shd") is None
            and not any(map(styles.may_shade, run.iterancestors(f"{W}tc")))
        )
        is_blacked_out = look.get("highlight") == "black" and look.get("color", "auto") in (
            "auto",
            "000000",
        )
        if is_white_on_white or is_blacked_out or any(is_on(look.get(name)) for name in _UNSEEN):
            unseen = unseen[-20:] + _text(run)
            # A field's marks stay, or its link would run on over the rest of the page.
            run[:] = run.findall(f"{W}fldChar")
            if marks := block_marks(unseen):
                run.addnext(_run(marks))
                unseen = ""
            continue
        for text in run.iterfind(f"{W}t"):
            text.text = with_ticks(text.text or "", look.get("rFonts", ""))
        for symbol in run.iterfind(f"{W}sym"):
            letter = chr(int(symbol.get(f"{W}char", "20"), 16))
            if (tick := with_ticks(letter, symbol.get(f"{W}font", ""))) != letter:
                symbol.tag, symbol.text = f"{W}t", tick
        is_lifted = re.fullmatch(r"[4-9]|[1-9]\d", look.get("position", "")) and len(_text(run)) < 4
        if look.get("vertAlign") == "superscript" or is_lifted:
            run.insert(0, properties := etree.Element(f"{W}rPr"))  # the first is the one it reads
            etree.SubElement(properties, f"{W}vertAlign", {f"{W}val": "superscript"})


def _mark_number(paragraph: Any, styles: Styles, numbering: Numbering) -> None:
    properties = paragraph.find(f"{W}pPr")
    if properties is None:
        return
    mark, text = styles.of_run(properties, paragraph), _text(paragraph).strip()
    if mark.keys() & {"del", "moveFrom"} or (is_on(mark.get("vanish")) and not text):
        return  # it takes no number
    if (label := numbering.label(paragraph)) and text:
        properties.addnext(_run(f"\ue000{label}\ue001"))


def _gap(element: Any) -> str:
    """Word has no fixed pages, so the place is given by the words before it."""
    what = next(name for tag, name in _UNREAD.items() if element.tag.endswith(tag.split("}")[1]))
    before = element.xpath("preceding::*[local-name()='p'][normalize-space()][1]")
    words = _LABEL.sub("", _text(before[0]))[:60].strip() if before else ""
    return f"{what} after “{words}” is not read" if words else f"{what} at the top is not read"


def _number_lists(soup: BeautifulSoup) -> None:
    for text in soup.find_all(string=_LABEL):
        label, item = _LABEL.findall(text)[0], text.find_parent(("li", "p", *HEADINGS))
        step = _STEP.fullmatch(label)
        if item and item.name == "li":
            item["value"] = step[1] if step else "none"
            label = "" if step else label
        text.replace_with(f"{label} {_LABEL.sub('', text)}".lstrip())
