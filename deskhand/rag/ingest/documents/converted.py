"""What every converter shares: its result, its limits and a few pieces of Markdown."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from deskhand.domain.errors import InputError
from deskhand.domain.knowledge import EVERYONE, Audience
from deskhand.text.plain import one_line

type Linked = Callable[[str], bytes | None]  # a file, by the address that a page gives for it

MEGABYTE = 2**20
MAX_FILE_BYTES = 30 * MEGABYTE
MAX_MARKUP_BYTES = 5 * MEGABYTE
MAX_CHARACTERS = 2_000_000
MAX_IMAGE_BYTES = 2 * MEGABYTE
MAX_IMAGES_BYTES = 20 * MEGABYTE
MOST_LISTED = 20

# For formats that have no comments, such as Word, PDF and Confluence.
MARKED_BLOCK = re.compile(
    r"\[deskhand: ?ignore\\?\].*?(?:\[deskhand: ?end\\?\]|\Z)", re.DOTALL | re.IGNORECASE
)
_BLOCK_MARK = re.compile(r"\[deskhand: ?(?:ignore|end)\]", re.IGNORECASE)
_RASTER = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_INLINE_MARKS = re.compile(
    r"`|(?<=\S)\*|\*(?=\S)|(?<!\w)_++(?=[^\s_])|\\(?=[!-/:-@\[-`{-~]|\n|$)"
    r"|<(?=[A-Za-z/!?])|&(?=#?\w{1,32};)|\](?=[(\[:])|~(?=~)"
)
_LINE_MARKS = re.compile(r"^( *)(?=#{1,6}\s|>|[-=]+ *$)", re.MULTILINE)


class LeftOutError(InputError):
    """Nothing is wrong with the page: its authors do not want it in answers."""


class Images(dict[str, bytes]):
    def keep(self, name: str, content: bytes) -> bool:
        """Takes only raster images, within the limits for one image and for a page."""
        room = min(MAX_IMAGE_BYTES, MAX_IMAGES_BYTES - sum(map(len, self.values())))
        if len(content) <= room and _RASTER.match(content):
            self[name] = content
        return name in self

    def embed(self, content: bytes, media_type: str) -> str:
        """The name for an image that lies inside a file, or "" if it is not kept."""
        name = f"image-{hashlib.sha256(content).hexdigest()[:12]}.{media_type.split('/')[-1]}"
        return name if self.keep(name, content) else ""


@dataclass
class Converted:
    markdown: str
    title: str = ""
    url: str = ""
    audience: Audience = EVERYONE
    images: Images = field(default_factory=Images)
    gaps: list[str] = field(default_factory=list)  # where it could not be read as it is shown


def refuse_over(limit: int, size: int, what: str = "it is") -> None:
    if size > limit:
        raise InputError(
            f"{what} too large ({size / MEGABYTE:.1f} MB; the limit is {limit // MEGABYTE} MB)"
        )


def refuse_long_text(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"it is too long (over {MAX_CHARACTERS:,} characters); split it")


def decode(content: bytes, *, is_html: bool = False) -> str:
    from bs4.dammit import UnicodeDammit

    likely = ["utf-8"] if is_html else ["utf-8", "cp1252"]  # HTML names its own encoding
    text = UnicodeDammit(content, user_encodings=likely, is_html=is_html).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not readable text; save it as UTF-8")
    return re.sub(r"\r{1,2}\n|\r", "\n", text)


def escape_inline(text: str) -> str:
    return _INLINE_MARKS.sub(lambda marks: "".join(f"\\{mark}" for mark in marks[0]), text)


def escape_line_marks(text: str) -> str:
    return _LINE_MARKS.sub(r"\1\\", text)


def escape(text: str) -> str:
    """Plain text as Markdown, with a backslash only where a character would be misread."""
    return escape_line_marks(escape_inline(text))


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def image(alt: str, target: str) -> str:
    alt = re.sub(r"[\[\]\\|]", "", one_line(alt))
    return f"![{alt}](<{target}>)" if re.search(r"[\s()]", target) else f"![{alt}]({target})"


def block_marks(unseen: str) -> str:
    """All that counts of unseen text: authors may hide the marks that keep a block out."""
    return "".join(_BLOCK_MARK.findall(unseen))


def listed(places: Iterable[object]) -> str:
    """For a message: the first few, and how many more."""
    names = list(dict.fromkeys(map(str, places)))
    return ", ".join(names[:MOST_LISTED]) + (
        f" and {len(more)} more" if (more := names[MOST_LISTED:]) else ""
    )


def rule_of(readers: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({reader.strip().casefold() for reader in readers}))


def audience_of(readers: Iterable[str]) -> Audience:
    """As a page or a setting lists them, where "everyone" lifts the rule."""
    rule = rule_of(readers)
    return EVERYONE if "everyone" in rule else (rule,)
