"""The web function's routes."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.domain.errors import RefusedError, UnavailableError
from deskhand.runtime.gateway import MAX_UPLOAD_BYTES
from deskhand.runtime.inbox import MAX_ATTACHMENTS, MAX_MESSAGE_CHARACTERS
from deskhand.runtime.services import Services
from deskhand.web import api, responses, sign_in
from deskhand.web.responses import WebResponse
from deskhand.web.site import Routes, WebRequest

_SCRIPT_TEXTS = "web.script."


def serve(event: dict[str, Any], context: LambdaContext, services: Services) -> dict[str, Any]:
    return WebRequest(event, services, responses.static_folder()).resolve(_ROUTES, context)


def _home(request: WebRequest) -> WebResponse:
    if not (session := request.session):
        return sign_in.invitation(request)
    try:
        person = request.services.employee(session.email)
        name, roles = person.name, request.config.roles_of(person)
    except UnavailableError:
        name, roles = session.email.partition("@")[0], frozenset()
    except RefusedError as refusal:
        return sign_in.invitation(request, 403, problem=str(refusal))
    limits = {"limit": f"{MAX_MESSAGE_CHARACTERS:,}", **api.FILE_LIMITS}
    texts = {
        key.removeprefix(_SCRIPT_TEXTS): request.texts(key, **limits)
        for key in request.texts.templates
        if key.startswith(_SCRIPT_TEXTS)
    }
    for_script = {"token": session.token, "limit": MAX_MESSAGE_CHARACTERS, "texts": texts}
    for_script |= {"files": MAX_ATTACHMENTS, "file_bytes": MAX_UPLOAD_BYTES}
    return request.page(
        "chat.html",
        name=name,
        roles=roles,
        session=session,
        for_script=for_script,
        limits=api.FILE_LIMITS,
    )


def _static(request: WebRequest, version: str, name: str) -> WebResponse:
    current = responses.static_folder().endswith(f"/{version}")
    if found := responses.static_file(name, for_good=current):
        return found
    raise request.problem(404, "not_found")


_ROUTES: Routes = {
    "GET|HEAD /": _home,
    "GET /static/<version>/<name>": _static,
    "GET /sign-in": sign_in.begin,
    "GET /sign-in/callback": sign_in.finish,
    "POST /sign-out": sign_in.sign_out,
    "GET /api/poll": api.poll,
    "POST /api/messages": api.say,
    "POST /api/files": api.upload,
    "POST /api/presses": api.press,
    "GET /api/source": api.source,
    "GET /api/image": api.image,
}
