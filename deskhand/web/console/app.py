"""The console's routes, each with the roles that may use it."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.config.console import Role
from deskhand.domain.base import Check
from deskhand.runtime.services import Services
from deskhand.tools.registry import Registry
from deskhand.web import responses, sign_in
from deskhand.web.console import control, knowledge, now, requests
from deskhand.web.console.viewer import SECTIONS, Viewer
from deskhand.web.responses import WebResponse
from deskhand.web.site import WebRequest

ROUTES: dict[str, tuple[Callable[..., WebResponse], tuple[Role, ...]]] = {
    "GET /console": (now.page, ("operator",)),
    "GET /console/health": (now.health, ("operator",)),
    "POST /console/chase": (now.chase, ("operator",)),
    "GET /console/requests": (requests.listing, ("operator", "reader")),
    "POST /console/requests": (requests.find, ("operator", "reader")),
    "GET /console/requests/<matter>": (requests.one, ("operator", "reader")),
    "POST /console/requests/<matter>": (requests.read_words, ("reader",)),
    "GET /console/page": (knowledge.document, ("operator", "reader", "knowledge_owner")),
    "GET /console/knowledge": (knowledge.page, ("knowledge_owner",)),
    "POST /console/try": (knowledge.try_question, ("knowledge_owner",)),
    "GET /console/pin": (knowledge.pin_form, ("knowledge_owner",)),
    "POST /console/pin": (knowledge.pin, ("knowledge_owner",)),
    "POST /console/unpin": (knowledge.unpin, ("knowledge_owner",)),
    "POST /console/corrections": (knowledge.decide_correction, ("knowledge_owner",)),
    "POST /console/sync": (knowledge.sync, ("knowledge_owner",)),
    "GET /console/control": (control.page, ("admin",)),
    "POST /console/outages": (control.change_outage, ("admin",)),
    "POST /console/stops": (control.switch, ("admin",)),
}


def serve(
    event: dict[str, Any],
    context: LambdaContext,
    services: Services,
    registry: Registry,
    diagnose: Callable[[], list[Check]],
) -> dict[str, Any]:
    def guarded(
        view: Callable[..., WebResponse], allowed: tuple[Role, ...]
    ) -> Callable[..., WebResponse]:
        def admit(request: WebRequest, **parts: str) -> WebResponse:
            if not (session := request.session):
                return sign_in.invitation(request, 401, then=request.event.path)
            if request.event.http_method == "POST":
                request.check_form_token()
            # The directory is asked each time, so a role ends with the membership behind it.
            viewer = Viewer(request, services.employee(session.email), registry, diagnose)
            if may_use(viewer, allowed):
                return view(viewer, **parts)
            if view is now.page and viewer.sections:
                return responses.redirect(viewer.link(SECTIONS[viewer.sections[0]][0]))
            raise request.problem(403, "no_role")

        return admit

    routes = {route: guarded(*served) for route, served in ROUTES.items()}
    return WebRequest(event, services, responses.static_folder()).resolve(routes, context)


def may_use(viewer: Viewer, allowed: tuple[Role, ...]) -> bool:
    return not viewer.roles.isdisjoint(allowed)
