"""A page's YAML or TOML header. When it cannot be understood, the page is closed."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any

import yaml

from deskhand.domain.errors import InputError
from deskhand.domain.knowledge import EVERYONE, Audience
from deskhand.rag.ingest.documents.converted import Converted, LeftOutError, audience_of
from deskhand.text.plain import one_line

_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_FIELD = re.compile(r"""\s*(?:#.*\n\s*)*["']?[\w-]+["']?[ \t]*[:=]""")
_AUDIENCE_LINE = re.compile(r"""^[ \t]*["']?audiences?["']?[ \t]*[:=]""", re.I | re.M)
_AUDIENCE_KEYS = frozenset({"audience", "audiences"})
_MAX_HEADER = 50_000
_CLOSED = "so the page is closed to everyone"


def split(text: str) -> Converted:
    """The page below its header, with what the header says about it."""
    fields, body = _parse(text)
    if (
        fields.get("deskhand") is not None
        or _says(fields.get("draft"), "true", "yes")
        or _says(fields.get("published"), "false", "no")
    ):
        if not _says(fields.get("deskhand", "ignore"), "ignore"):
            raise InputError(f"`deskhand` in its front matter can only be `ignore`, {_CLOSED}")
        raise LeftOutError("its front matter keeps it out of answers")
    if fields.get("redirect_to"):
        raise LeftOutError("it only redirects to another page")
    return Converted(
        body,
        title=re.sub(r"</?(?:em|i|b|strong|code)>", "", _text(fields.get("title"))),
        url=_text(fields.get("url") or fields.get("permalink")),
        audience=sum((_audience(fields, key) for key in sorted(_AUDIENCE_KEYS)), EVERYONE),
    )


def _parse(text: str) -> tuple[dict[str, Any], str]:
    opening = _OPENING.match(text)
    if not opening:
        _refuse_stray_audience(text)
        return {}, text
    rest = text[opening.end() :]
    closing = re.search(rf"^(?:{re.escape(opening[1])}|\.\.\.)[ \t]*$", rest, re.MULTILINE)
    header = rest[: closing.start()] if closing else rest
    if header.strip() and not _FIELD.match(header) and not _AUDIENCE_LINE.search(header):
        return {}, text  # a horizontal rule
    if not closing or len(header) > _MAX_HEADER:
        raise InputError(f"its front matter does not end, {_CLOSED}")
    try:
        # BaseLoader builds only strings, so a group named "no" or "007" stays what it is.
        is_toml = opening[1] == "+++"
        fields = tomllib.loads(header) if is_toml else yaml.load(header, yaml.BaseLoader) or {}
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        cause = getattr(error, "problem", None) or error
        raise InputError(f"its front matter is broken ({cause}), {_CLOSED}") from error
    if not isinstance(fields, dict):
        raise InputError(f"its front matter is not a list of `key: value` lines, {_CLOSED}")
    fields = {key.casefold(): value for key, value in fields.items()}
    if len(_AUDIENCE_LINE.findall(header)) > len(fields.keys() & _AUDIENCE_KEYS):
        raise InputError(f"`audience` is repeated or indented in its front matter, {_CLOSED}")
    if typos := get_close_matches("audience", fields.keys() - _AUDIENCE_KEYS, cutoff=0.8):
        raise InputError(f"`{typos[0]}` in its front matter looks like `audience`, {_CLOSED}")
    return fields, rest[closing.end() :]


def _refuse_stray_audience(text: str) -> None:
    """A header below a comment, or with a mistyped fence, still shows what its author meant."""
    if language := re.match(r"\s*---(js|json|toml|yaml)\n", text):
        raise InputError(f"front matter that starts with ---{language[1]} is not read, {_CLOSED}")
    top = text[:1000].split("```")[0]
    if re.search(r"^(?:-{2,}|—|\+{3})[ \t]*\n(?:[\w-]+ ?[:=].*\n)*audiences? ?[:=]", top, re.M):
        raise InputError(f"its front matter must start on the first line, with ---, {_CLOSED}")


def _audience(fields: dict[str, Any], key: str) -> Audience:
    if key not in fields:
        return EVERYONE
    names = fields[key].split(",") if isinstance(fields[key], str) else fields[key]
    if not isinstance(names, list) or not names or not all(map(_text, names)):
        raise InputError(f"`{key}` must be a group or a list of groups, {_CLOSED}")
    return audience_of(names)


def _says(value: object, *words: str) -> bool:
    return isinstance(value, str | bool) and str(value).casefold() in words


def _text(value: object) -> str:
    return one_line(value) if isinstance(value, str) else ""
