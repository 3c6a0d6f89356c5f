"""Pages, files and JSON, each with the headers that keep a browser strict."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.shared.cookies import Cookie

if TYPE_CHECKING:
    from jinja2 import Environment

type WebResponse = Response[Any]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Strict-Transport-Security": "max-age=31536000",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
FILE_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_HERE = Path(__file__).parent


def respond(
    status: int, content_type: str, body: Any, *cookies: Cookie, **headers: str
) -> WebResponse:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(status, content_type, body, {**HEADERS, **named}, list(cookies))


def data(body: dict[str, Any], status: int = 200) -> WebResponse:
    return respond(status, "application/json", body)


def redirect(location: str, *cookies: Cookie) -> WebResponse:
    return respond(303, "text/plain", "", *cookies, Location=location)


def html(template: str, status: int, **values: Any) -> WebResponse:
    page = _templates().get_template(template).render(values)
    return respond(status, "text/html; charset=utf-8", page)


def static_file(name: str, *, for_good: bool) -> WebResponse | None:
    if name not in _files():
        return None
    caching = "public, max-age=31536000, immutable" if for_good else "no-cache"
    return respond(200, FILE_TYPES[Path(name).suffix], _files()[name], Cache_Control=caching)


@cache
def static_folder() -> str:
    """Its name changes with the files, so browsers can keep them for good."""
    return f"/static/{hashlib.sha256(b''.join(_files().values())).hexdigest()[:12]}"


@cache
def _files() -> dict[str, bytes]:
    found = sorted((_HERE / "static").iterdir())
    return {file.name: file.read_bytes() for file in found if file.suffix in FILE_TYPES}


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader

    loader = FileSystemLoader(_HERE / "templates")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
