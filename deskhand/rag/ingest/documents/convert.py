"""Turns a file of any supported format into a `Document`."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from pkgutil import resolve_name

from deskhand.domain.errors import InputError
from deskhand.domain.knowledge import Document
from deskhand.rag.ingest.documents.converted import (
    MARKED_BLOCK,
    MAX_FILE_BYTES,
    MAX_MARKUP_BYTES,
    Converted,
    LeftOutError,
    Linked,
    refuse_long_text,
    refuse_over,
)

# Named, not imported: a converter is loaded only when a file needs it.
_MARKUP = {
    ".md": "markdown:read_markdown",
    ".markdown": "markdown:read_markdown",
    ".txt": "markdown:read_text",
    ".html": "webpage:read_html",
    ".htm": "webpage:read_html",
    ".xml": "storage_format:read_storage",
    ".csv": "delimited:read_csv",
}
_BINARY = {
    ".pdf": "pdf:read_pdf",
    ".docx": "word:read_word",
    ".pptx": "slides:read_slides",
    ".xlsx": "workbook:read_workbook",
}
_READERS = _MARKUP | _BINARY
# Listed all the same, so that their owners learn why they are not in answers.
_SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), ".docx"),
    **dict.fromkeys((".ppt", ".odp"), ".pptx"),
    **dict.fromkeys((".xls", ".ods"), ".xlsx"),
}
INDEX_STEMS = ("index", "_index", "readme")  # of a file that stands for its folder
HTML_SUFFIXES = frozenset({".html", ".htm"})
DOCUMENT_SUFFIXES = frozenset(_READERS | _SAVE_AS)

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\xad\u200b\u2060\ufeff\ufffe\U000e0000-\U000e007f]"
)
_OPENING_HEADING = re.compile(r"(?:!\[.*\n+)?(?:# +(.+)|(.+)\n=+ *$)", re.MULTILINE)


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def size_limit(name: str) -> int:
    return MAX_MARKUP_BYTES if suffix_of(name) in _MARKUP else MAX_FILE_BYTES


def convert(name: str, content: bytes, linked: Linked = lambda address: None) -> Document:
    """The name's ending picks the format. `InputError` names the file and what is wrong."""
    with naming(name):
        return finish(name, _read(name, content, linked))


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Makes a sentence of a cause such as "it is empty"."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}.") from error


def finish(path: str, page: Converted) -> Document:
    refuse_long_text(len(page.markdown))
    markdown = unicodedata.normalize("NFC", _INVISIBLE.sub("", page.markdown)).replace("\xa0", " ")
    markdown, marked = MARKED_BLOCK.subn("", markdown)
    markdown = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", markdown).strip("\n").rstrip()
    if not re.search(r"[^\W_]", re.sub(r"!\[\]\([^()\n]*\)", "", markdown)):
        if marked:
            raise LeftOutError("all of it is marked to stay out of answers")
        raise InputError(page.gaps[0] if page.gaps else "it is empty: it has no text")
    return Document(
        path=path,
        title=page.title or _title(path, markdown),
        url=page.url,
        markdown=markdown + "\n",
        audience=page.audience,
        images={name: data for name, data in page.images.items() if name in markdown},
        gaps=tuple(page.gaps),
    )


def _read(name: str, content: bytes, linked: Linked) -> Converted:
    suffix = suffix_of(name)
    if suffix in _SAVE_AS:
        raise InputError(f"{suffix} files are not read; save it as {_SAVE_AS[suffix]} or PDF")
    if suffix not in _READERS:
        raise InputError(f"its format is not one of {', '.join(_READERS)}")
    if not content:
        raise InputError("it is empty")
    refuse_over(size_limit(name), len(content))
    reader = resolve_name(f"{__package__}.{_READERS[suffix]}")
    try:
        page: Converted = reader(content, linked) if suffix in HTML_SUFFIXES else reader(content)
    except InputError:
        raise
    except RecursionError as error:
        raise InputError("it is nested too deeply") from error
    except Exception as error:  # the parsers raise errors of every kind at a damaged file
        cause = type(error).__name__
        raise InputError(f"it is damaged, or not a {suffix} file ({cause})") from error
    return page


def _title(path: str, markdown: str) -> str:
    if heading := _OPENING_HEADING.match(markdown):
        linkless = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", heading[1] or heading[2])
        if title := re.sub(r"\\(.)|[*`]", r"\1", linkless).strip().removesuffix(" #"):
            return title
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem.lower() in INDEX_STEMS else file.stem
    words = re.sub(r"[-_]+", " ", stem or file.stem).strip()
    return words[:1].upper() + words[1:]
