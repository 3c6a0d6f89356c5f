"""Signing in and out. There is no password here, and no reset for somebody signed out."""

import hmac
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from deskhand.domain.errors import InputError, RefusedError, UnavailableError
from deskhand.runtime import events
from deskhand.web import sessions
from deskhand.web.responses import WebResponse, redirect
from deskhand.web.site import WebRequest

if TYPE_CHECKING:
    from deskhand.channels.web.oidc import SignInProvider

_ATTEMPT_COOKIE = "__Host-deskhand-sign-in"
_ATTEMPT_SECONDS = 600
_OWN_PAGE = re.compile(
    r"/approve/[\w-]{1,100}\.[\w-]{1,100}|/console(/[\w-]{1,100}){0,2}", re.ASCII
)


def invitation(
    request: WebRequest, status: int = 200, *, problem: str = "", then: str = "/"
) -> WebResponse:
    """The sign-in page. After a refusal or a sign-out, the provider asks again who they are."""
    assert request.config.web
    afresh = bool(problem) or "signed-out" in request.query
    return request.page(
        "sign_in.html",
        status,
        problem=problem,
        for_approval=then.startswith("/approve/"),
        address="/sign-in?" + urlencode({"then": then} | ({"afresh": "1"} if afresh else {})),
        recovery_url=request.config.web.recovery_url,
    )


def begin(request: WebRequest) -> WebResponse:
    then = request.query.get("then", "")
    then = then if _OWN_PAGE.fullmatch(then) else "/"
    try:
        url, attempt = _provider(request).begin(afresh="afresh" in request.query)
    except (RefusedError, UnavailableError) as error:
        return _failed(request, 503, "unavailable", then, error)
    kept = {**attempt.model_dump(), "then": then, "exp": int(time.time()) + _ATTEMPT_SECONDS}
    return redirect(url, sessions.sealed(_ATTEMPT_COOKIE, kept))


def finish(request: WebRequest) -> WebResponse:
    from deskhand.channels.web.oidc import Attempt, UnverifiedEmailError

    assert request.config.web
    kept, query = sessions.unsealed(_ATTEMPT_COOKIE, request.event.cookies), request.query
    if not kept or not hmac.compare_digest(kept["state"].encode(), query.get("state", "").encode()):
        return invitation(request, 400, problem=request.texts("web.sign_in.stale"))
    then = kept["then"]
    if "code" not in query:
        return invitation(request, 403, problem=request.texts("web.sign_in.refused"), then=then)
    try:
        email = _provider(request).finish(Attempt.model_validate(kept), query["code"])
    except UnverifiedEmailError as error:
        return _failed(request, 403, "unverified", then, error)
    except RefusedError as error:
        return _failed(request, 403, "refused", then, error)
    except (InputError, UnavailableError) as error:
        return _failed(request, 503, "unavailable", then, error)
    try:
        # With the directory down they may still come in: each message checks it again.
        with suppress(UnavailableError):
            email = request.services.employee(email).email
    except RefusedError as refusal:
        return invitation(request, 403, problem=str(refusal), then=then)
    session = sessions.new_session(email, request.config.web.session_hours)
    return redirect(then, session.cookie, sessions.cleared(_ATTEMPT_COOKIE))


def sign_out(request: WebRequest) -> WebResponse:
    if not (session := request.session):
        return redirect("/?signed-out=1")
    request.check_form_token()
    sessions.end(session, request.services.table)
    return redirect("/?signed-out=1", sessions.cleared(sessions.SESSION_COOKIE))


def _provider(request: WebRequest) -> "SignInProvider":
    from deskhand.channels.web.oidc import provider_for

    return provider_for(request.config.web)


def _failed(
    request: WebRequest, status: int, name: str, then: str, error: Exception
) -> WebResponse:
    events.emit("SIGN_IN_FAILED", reason=str(error)[:200])
    return invitation(request, status, problem=request.texts(f"web.sign_in.{name}"), then=then)
