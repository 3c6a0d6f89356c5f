"""The ways in which a request reaches a service without naming it."""

from deskhand.config.services import FOR, Service
from deskhand.domain.decisions import TO_TICKET, Request
from deskhand.domain.errors import DeskhandError
from deskhand.domain.matters import Matter
from deskhand.features.services import answers, people
from deskhand.features.services.form import ASK
from deskhand.router.conversation import Conversation


def taken_by_service(
    conversation: Conversation, matter: Matter, request: Request
) -> Request | None:
    """A service that is named after one of the desk's own routes takes it, if what they named is
    among its first field's choices."""
    name = request.target or request.route
    if request.route not in TO_TICKET or not (service := conversation.desk.catalog.get(name)):
        return None
    if matter.ticket or matter.personal:
        return None
    config, args = conversation.services.config, request.args or {}
    for key, field in list(service.fields.items())[:1]:
        options = config.options_of(field)
        if options and not answers.options_named(str(args.get(key, "")), options):
            return None
    return _for(service, request)


def for_colleague(conversation: Conversation, request: Request) -> Request | None:
    """The same request for the person whom they named, if they may make it."""
    if not (service := _serving_others(conversation, request)) or not request.other:
        return None
    services, person = conversation.services, conversation.person
    try:
        named = people.called(services, request.other)
    except DeskhandError:
        return None  # a ticket can still be filed
    if any(
        p.id != person.id and people.may_ask_for(service, person, p, services.config) for p in named
    ):
        return _for(service, request, **{FOR: request.other})
    return None


def for_unnamed_colleague(conversation: Conversation, request: Request) -> Request | None:
    service = _serving_others(conversation, request)
    return _for(service, request, **{FOR: ASK}) if service and not request.other else None


def _serving_others(conversation: Conversation, request: Request) -> Service | None:
    fitting = (
        service
        for service in conversation.desk.catalog.values()
        if service.for_others
        and request.target
        and request.target in (service.name, service.stands_in_for)
    )
    return next(fitting, None)


def _for(service: Service, request: Request, **more: str) -> Request:
    args = {k: value for k, value in (request.args or {}).items() if k in (*service.fields, FOR)}
    update = {"route": "action", "target": service.name, "args": args | more}
    return request.model_copy(update=update | ({"for_other": False, "sure": False} if more else {}))
