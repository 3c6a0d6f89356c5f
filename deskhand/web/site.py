"""One request to a page or to the API, and what every route needs of it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from types import MethodType
from typing import Any
from urllib.parse import parse_qsl

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError, ServiceError
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.runtime import events
from deskhand.runtime.gateway import MAX_BODY_BYTES, HttpRequest
from deskhand.runtime.remote import FunctionFailedError
from deskhand.runtime.services import Services
from deskhand.web import responses
from deskhand.web.responses import WebResponse
from deskhand.web.sessions import Session, session_in

type Routes = Mapping[str, Callable[..., WebResponse]]  # by "METHOD /path"; each takes the request

_MAX_QUERY_CHARACTERS = 4_000


class WebRequest:
    def __init__(self, event: dict[str, Any], services: Services, assets: str) -> None:
        self.event = APIGatewayProxyEventV2(event)
        self.services, self.config, self.texts = services, services.config, services.texts
        self._assets = assets

    @cached_property
    def session(self) -> Session | None:
        return session_in(self.event.cookies, self.services) if self.config.web else None

    @cached_property
    def query(self) -> dict[str, str]:
        if len(self.event.raw_query_string) > _MAX_QUERY_CHARACTERS:
            raise self.problem(414, "too_large")
        return dict(parse_qsl(self.event.raw_query_string))

    @cached_property
    def body(self) -> bytes:
        body = HttpRequest.from_event(self.event.raw_event).body
        if len(body) > MAX_BODY_BYTES:
            raise self.problem(413, "too_large")
        return body

    @cached_property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(errors="replace")))

    def check_form_token(self) -> None:
        """Only a page that we served to this session has it."""
        if self.session and not self.session.issued(self.form.get("token", "")):
            raise self.problem(403, "stale")

    def problem(self, status: int, name: str, **values: object) -> ServiceError:
        return ServiceError(status, self.texts(f"web.problem.{name}", **values))

    def page(self, template: str, status: int = 200, **values: Any) -> WebResponse:
        shared = {"t": self.texts, "company": self.config.company, "assets": self._assets}
        return responses.html(template, status, **shared, **values)

    def resolve(self, routes: Routes, context: LambdaContext) -> dict[str, Any]:
        # Powertools keeps the event on its class, where local mode's threads would share it.
        app = APIGatewayHttpResolver()
        app.current_event = self.event
        for route, serve in routes.items():
            method, path = route.split()
            app.route(path, method.split("|"))(MethodType(serve, self))
        handled = [NotFoundError, ServiceError, DeskhandError, FunctionFailedError]
        app.exception_handler(handled)(self._explain)
        response = app.resolve(self.event.raw_event, context)
        return {**response, "body": ""} if self.event.http_method == "HEAD" else response

    def _explain(self, error: Exception) -> WebResponse:
        if isinstance(error, NotFoundError):
            error = self.problem(404, "not_found")
        elif isinstance(error, RefusedError):
            error = ServiceError(403, str(error))
        elif not isinstance(error, ServiceError):
            events.failure("WEB_UNAVAILABLE", error)
            error = self.problem(503, "unavailable")
        assert isinstance(error, ServiceError)
        if self.event.path.startswith("/api/"):
            return responses.data({"error": error.msg}, error.status_code)
        heading = self.texts("web.problem.heading")
        return self.page("notice.html", error.status_code, heading=heading, text=error.msg)
