"""Somebody's browser, on the desk's own pages."""

from typing import NamedTuple
from urllib.parse import urlencode

from deskhand.domain.inbound import digest
from deskhand.sandbox.demo.gateway import body_of, event_for
from deskhand.sandbox.drill.person import Person
from deskhand.web.link import BROWSER_COOKIE
from deskhand.web.sessions import new_session


class SeenPage(NamedTuple):
    status: int
    text: str


def visit(visitor: Person, method: str, target: str, /, **form: str) -> SeenPage:
    """Signed in as them, if the desk has a sign-in."""
    stack, cookie = visitor.scene.stage.stack, f"{BROWSER_COOKIE}={digest(visitor.email) * 2}"
    if stack.config.web:
        session = new_session(visitor.email, hours=1)
        cookie, form = (
            f"{session.cookie.name}={session.cookie.value}",
            {"token": session.token, **form},
        )
    body = urlencode(form).encode() if method == "POST" else b""
    response = stack.http(event_for(method, target, {"cookie": cookie}, body))
    return SeenPage(response["statusCode"], body_of(response).decode())
