"""Confluence's storage format: XHTML with macros, rewritten as plain HTML."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag

from deskhand.domain.errors import InputError
from deskhand.rag.ingest.documents.converted import MARKED_BLOCK, Converted, Images, decode
from deskhand.rag.ingest.documents.marks import BOXES
from deskhand.rag.ingest.documents.webpage import HEADINGS, parse, to_markdown

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Python's HTML parser takes quadratic time over brackets that open no tag.
_STRAY_BRACKET = re.compile(
    r"""<(?!!DOCTYPE html>|\?xml[^<>]*+>|/?[a-z](?:[^<>"']|"[^<"]*+"|'[^<']*+')*+>)""", re.I
)
_UNNAMED = "[a person]"
_MACROS = ("ac:structured-macro", "ac:macro")
_PANELS = {"info": "Info", "note": "Note", "tip": "Tip", "warning": "Warning", "error": "Warning"}
# These show their body to some readers only, or to none.
_CONDITIONAL = re.compile(r"hid(?:e|den)|show-?(?:if|to)|visib|restrict|secur|conditional|comment")
# So do those with a parameter that names readers.
_READERS = re.compile(r"^(?:user|group|role)(?:id|name)?s?$", re.IGNORECASE)
_CONFIGURATION = (
    *("ac:parameter", "ac:placeholder", "ac:adf-attribute", "ac:adf-fallback"),
    *("ac:task-id", "ac:task-uuid", "ac:task-status"),
)
_AS_HTML = {
    "ac:task-list": "ul",
    "ac:task": "li",
    "ac:layout-cell": "div",
    "ac:adf-content": "div",
    "ac:caption": "div",
}


@dataclass(frozen=True)
class Inclusion:
    """Another page, or an excerpt of it, that a page shows as part of itself."""

    title: str
    space: str  # "" for the including page's own
    excerpt: str | None  # its name, "" for the first; None for the whole page


type Includer = Callable[[Inclusion], Tag | None]


def read_storage(content: bytes) -> Converted:
    soup = parse_storage(decode(content, is_html=True))
    if not soup.find(("p", "table", "ul", "ol", *HEADINGS, *_MACROS, "ac:task-list")):
        raise InputError("it is XML, but not a Confluence page in storage format")
    return read_body(soup, lambda account: "")


def parse_storage(storage: str) -> BeautifulSoup:
    """Without what some or all of the page's readers are not meant to see."""
    markup = MARKED_BLOCK.sub("", _CDATA.sub(lambda data: html.escape(data[1]), storage))
    # An XML parser would stop at the undeclared prefixes and HTML entities.
    soup = parse(_STRAY_BRACKET.sub("&lt;", _COMMENT.sub("", markup)), "html.parser")
    for macro in soup.find_all(_MACROS, attrs={"ac:name": _CONDITIONAL}):
        macro.clear()
    for readers in soup.find_all("ac:parameter", attrs={"ac:name": _READERS}):
        if readers.parent and readers.parent.find("ac:rich-text-body", recursive=False):
            readers.parent.clear()
    return soup


def attached_files(body: Tag) -> set[str]:
    """The names of the page's own attachments that it shows or links to."""
    references = body.find_all("ri:attachment")
    return {str(each.get("ri:filename")) for each in references if not each.find(True)}


def expand_inclusions(body: Tag, include: Includer) -> None:
    for macro in body.find_all(_MACROS, attrs={"ac:name": ("include", "excerpt-include")}):
        if page := macro.find("ri:page"):
            excerpt = None if macro["ac:name"] == "include" else _parameter(macro, "name")
            title, space = (str(page.get(key, "")) for key in ("ri:content-title", "ri:space-key"))
            included = include(Inclusion(title, space, excerpt))
            macro.clear()  # the title of a page that is not shown may itself be a secret
            macro.name = "div"
            if included:
                for reference in included.find_all("ri:attachment"):
                    reference.extract()  # it names a file on the other page
                macro.extend(list(included.contents))


def excerpt_of(body: Tag, name: str) -> Tag | None:
    for macro in body.find_all(_MACROS, attrs={"ac:name": "excerpt"}):
        if name in ("", _parameter(macro, "name")):
            return macro.find("ac:rich-text-body")
    return None


def read_body(soup: BeautifulSoup, name_of: Callable[[str], str]) -> Converted:
    """`name_of` gives the name for an account's id, or "" if it is unknown."""
    unnamed = []
    for user in soup.select(r"ac\:link > ri\:user"):
        if user.parent and not user.parent.get_text().strip():
            account = str(user.get("ri:account-id", ""))
            name = (account and name_of(account)) or str(user.get("ri:username", ""))
            user.parent.string = name or _UNNAMED
            unnamed += [] if name else [account]
    for task in soup.find_all("ac:task"):
        status = task.find("ac:task-status", recursive=False)
        if (body := task.find("ac:task-body", recursive=False)) and body.get_text().strip():
            box = BOXES[bool(status and status.get_text().strip() == "complete")]
            (body.select_one(":scope > p:first-child") or body).insert(0, f"{box} ")
    gap = f"the name of somebody whom it mentions is unknown, and reads as {_UNNAMED}"
    return Converted(_to_markdown(soup), gaps=[gap] if unnamed else [])


def _to_markdown(soup: BeautifulSoup) -> str:
    for macro in soup.find_all(_MACROS):
        _rewrite_macro(soup, macro)
    for picture in soup.find_all("ac:image"):
        _rewrite_image(soup, picture)
    for link in soup.find_all("ac:link"):
        if not link.get_text().strip() and (target := link.find(True)):
            link.string = str(target.get("ri:content-title") or target.get("ri:filename") or "")
    for moment in soup.find_all("time"):
        moment.string = str(moment.get("datetime") or moment.get_text())
    for emoticon in soup.find_all("ac:emoticon"):  # in a table, a tick is the answer
        name = str(emoticon.get("ac:name"))
        fallback = str(emoticon.get("ac:emoji-fallback", ""))
        emoticon.string = {"tick": "✓", "cross": "✗"}.get(name, fallback)
    for tag in soup.find_all(True):
        if tag.name in _CONFIGURATION:
            tag.clear()
        tag.name = _AS_HTML.get(tag.name, tag.name)
    return to_markdown(soup, Images())


def _parameter(macro: Tag, name: str) -> str:
    parameter = macro.find("ac:parameter", attrs={"ac:name": name}, recursive=False)
    return parameter.get_text().strip() if parameter else ""


def _rewrite_macro(soup: BeautifulSoup, macro: Tag) -> None:
    name, title = str(macro.get("ac:name", "")), _parameter(macro, "title")
    if _parameter(macro, "hidden") == "true":
        macro.clear()
        return
    if name in ("status", "jira"):
        macro.string = title or _parameter(macro, "key")
        return
    if plain := macro.find("ac:plain-text-body", recursive=False):
        if name.startswith("html"):
            plain.replace_with(parse(plain.get_text()))
        else:
            plain.name = "pre"
    macro.name = "div" if macro.find(("ac:rich-text-body", "pre", "p")) else "span"
    if label := f"{_PANELS[name]}: {title}".strip() if name in _PANELS else title:
        # The label joins the panel's first line, so that the two are quoted together.
        first = macro.select_one(r":scope > ac\:rich-text-body > p:first-child")
        if first and not title:
            first.insert(0, f"{label} ")
        else:
            macro.insert(0, soup.new_tag("p", string=label))


def _rewrite_image(soup: BeautifulSoup, picture: Tag) -> None:
    attachment = picture.find("ri:attachment")
    # One that belongs to another page has that page's audience, not this one's.
    if attachment and not attachment.find(True):
        source = quote(str(attachment.get("ri:filename", "")))
        alt = str(picture.get("ac:alt") or picture.get("ac:title") or "")
        picture.insert(0, soup.new_tag("img", src=source, alt=alt))
