"""The page behind a mailed approval link.

Mail scanners open links and run their scripts, so loading it changes nothing, it has no script,
and only a form that carries a pressed button decides. With no sign-in it needs a mailed code too.
"""

import secrets
import uuid
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.approval import approvers, link_codes, waits
from deskhand.approval.link_codes import LinkPress
from deskhand.runtime import events
from deskhand.runtime.services import Services
from deskhand.store.table import DAY
from deskhand.store.waits import Wait
from deskhand.text.codes import code_in
from deskhand.text.plain import moment
from deskhand.text.redaction import redact
from deskhand.web import responses, sessions, shapes, sign_in
from deskhand.web.responses import WebResponse
from deskhand.web.site import WebRequest

BROWSER_COOKIE, _BROWSER_CHARACTERS = "__Host-deskhand-approver", 48


def serve(event: dict[str, Any], context: LambdaContext, services: Services) -> dict[str, Any]:
    # It serves its own style sheet, since a company may have no web chat.
    request = WebRequest(event, services, assets="/approve")
    return request.resolve({"GET|HEAD|POST /approve/<link>": _visit}, context)


def _visit(request: WebRequest, link: str) -> WebResponse:
    if file := responses.static_file(link, for_good=False):
        return file
    if not (found := approvers.behind_link(request.services, link)):
        return _notice(request, 404, "unknown")
    wait, approver = found
    if request.config.web:
        if not request.session:
            return sign_in.invitation(request, 401, then=request.event.path)
        if not _is_approver(request.session.email, approver):
            problem = request.texts("web.link.somebody_else", email=request.session.email)
            return sign_in.invitation(request, 403, problem=problem, then=request.event.path)
    pressed = request.event.http_method == "POST"
    if not wait.open:
        return _settled(request, wait, approver) if pressed else _closed(request, wait)
    if wait.sensitive and not request.config.web:
        return _notice(request, 403, "chat_only")
    browser = sessions.cookie_value(BROWSER_COOKIE, request.event.cookies)
    if len(browser) != _BROWSER_CHARACTERS or not browser.isascii():
        browser = secrets.token_hex(_BROWSER_CHARACTERS // 2)
    page = (
        _decide(request, wait, approver, browser) if pressed else _question(request, wait, approver)
    )
    if not request.config.web:
        page.cookies.append(sessions.new_cookie(BROWSER_COOKIE, browser, DAY))
    return page


def _is_approver(signed_in: str, approver: str) -> bool:
    return signed_in == approver


def _question(request: WebRequest, wait: Wait, approver: str) -> WebResponse:
    return request.page(
        "approval.html",
        requester=request.services.cases.get(wait.case).asker.person,
        title=request.config.title_of(wait.workflow),
        blocks=shapes.blocks(wait.text),
        approver=wait.deciders[approver],
        deadline=moment(wait.deadline),
        token=request.session.token if request.session else "",
        limit=approvers.MAX_REASON,
    )


def _decide(request: WebRequest, wait: Wait, approver: str, browser: str) -> WebResponse:
    services, form = request.services, request.form
    request.check_form_token()
    if form.get("choice") not in wait.choices:
        raise request.problem(400, "malformed")
    reason = form.get("reason", "").replace("\r\n", "\n").strip()
    if len(reason) > approvers.MAX_REASON:
        raise request.problem(413, "too_large")
    case, scope, press = services.cases.get(wait.case), events.current(), uuid.uuid4().hex
    scope.request_id, scope.conversation = case.request_id, case.asker.address.key
    if not request.config.web:
        unproven = LinkPress(services, wait, approver, form["choice"], browser)
        if asking := _ask_for_code(request, unproven, reason):
            return asking
    wait = approvers.decide_as(services, wait, approver, form["choice"], press, redact(reason).text)
    return _settled(request, wait, approver)


def _ask_for_code(request: WebRequest, press: LinkPress, reason: str) -> WebResponse | None:
    """Nothing, once the form carries the right code."""
    typed, problem = request.form.get("code", ""), ""
    if not typed or "resend" in request.form:
        press.mail_code()
    elif (verdict := press.check(code_in(typed))) == "right":
        return None
    else:
        problem = request.texts(f"web.link.code_{verdict}")
    return request.page(
        "approval_code.html",
        403 if problem else 202,
        approver=press.wait.deciders[press.approver],
        minutes=link_codes.MINUTES,
        choice=press.choice,
        reason=reason,
        problem=problem,
    )


def _settled(request: WebRequest, wait: Wait, approver: str) -> WebResponse:
    """The second half of a double click is the same decision, and gets the same page."""
    form, texts = request.form, request.texts
    if (wait.decided_by, wait.outcome) != (approver, waits.OUTCOMES.get(form.get("choice", ""))):
        return _closed(request, wait)
    name = request.services.cases.get(wait.case).asker.person.name
    said = [texts("web.link.recorded", name=name)]
    if redact(form.get("reason", "")[: 2 * approvers.MAX_REASON]).pasted_secret:
        said.append(texts("web.link.masked"))
    heading = waits.what_became_of(request.services, wait)
    return request.page("notice.html", heading=heading, text=" ".join(said), outcome=wait.outcome)


def _closed(request: WebRequest, wait: Wait) -> WebResponse:
    """A spent link tells how it ended, and no longer what was asked."""
    heading = waits.what_became_of(request.services, wait)
    return request.page("notice.html", 410, heading=heading, text=request.texts("web.link.closed"))


def _notice(request: WebRequest, status: int, name: str) -> WebResponse:
    heading, text = (request.texts(f"web.link.{name}{part}") for part in ("_heading", ""))
    return request.page("notice.html", status, heading=heading, text=text)
