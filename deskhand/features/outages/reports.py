"""When many people report one service, there is one incident and nobody troubleshoots."""

from collections.abc import Iterable
from contextlib import suppress

from deskhand.config.schema import Config
from deskhand.domain.calls import UseTool
from deskhand.domain.decisions import Request, ToolCall
from deskhand.domain.errors import DeskhandError
from deskhand.domain.inbound import Address, digest
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import NotTheOutage, Offer, Serve, saying
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import events, remote
from deskhand.runtime.services import Services
from deskhand.store.outages import Outage, admin_message
from deskhand.text.phrases import words_of

_REPORTS = ("fault", "action", "workflow")


def explain(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """Counts a report of trouble. Says so if an outage explains it, and otherwise nothing."""
    each = (request.model_copy(update={"service": name}) for name in request.also_down)
    return [said for one in (request, *each) for said in _explain(conversation, matter, one)]


def _explain(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    asks = request.route == "outage_status"
    if matter.personal or matter.ticket or not (asks or request.route in _REPORTS):
        return []
    if not (service := _service_of(conversation, request)):
        return []
    outages, email = conversation.services.outages, conversation.person.email
    address, texts = conversation.address, conversation.texts
    outage = outages.find(service)
    if not outage and not asks and outages.count(service, email, address, conversation.at):
        outage = outages.declare(conversation.turn_id, service)
    if not outage or outage.ended:
        return []
    if outage.id == conversation.turn_id:
        for reporter, place in outages.count(service, email, address, conversation.at).items():
            outages.subscribe(outage, reporter, place)
        outage = raise_incident(conversation.services, outage, conversation.person, address)
    outages.subscribe(outage, email, address)
    events.emit("OUTAGE_REPORT", service=service, outage=outage.id)
    matter.outcome = "outage"
    told = texts("outage.told", service=outage.service)
    again = any(told in each.shown for each in conversation.matters.current)
    matter.shown += [told] * (told not in matter.shown)
    key = "outage.still" if again else "outage.known_as" if outage.incident else "outage.known"
    own = request.model_copy(update={"route": "fault"}) if asks else request
    different = NotTheOutage(service=service, request=own)
    return [
        saying(
            texts(key, service=outage.service, ticket=outage.incident) + admin_message(outage),
            Offer(id="different", label=texts("choice.different"), action=different),
            personal=False,
        )
    ]


def none_known(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    texts = conversation.texts
    down = [outage.service for outage in conversation.services.outages.known() if not outage.ended]
    text = texts("outage.only_these", services=", ".join(down)) if down else texts("outage.unaware")
    fault = Serve(request=request.model_copy(update={"route": "fault"}))
    matter.outcome = "answered"
    offer = Offer(id="confirm", label=texts("choice.report_fault"), action=fault)
    return [saying(text, offer, personal=False)]


def leave(conversation: Conversation, different: NotTheOutage) -> None:
    outages = conversation.services.outages
    if outage := outages.find(different.service):
        outages.unsubscribe(outage, conversation.person.email)


def raise_incident(services: Services, outage: Outage, owner: Employee, near: Address) -> Outage:
    """The incident is an administrator's, not that of whoever happened to report it last."""
    company = services.config.company
    for email in (company.help_contact, *reversed(company.admins)):
        with suppress(DeskhandError):
            owner = services.employee(email)
    if services.connectors.incidents:
        asker = Asker(person=owner, address=services.outbox.address_of(owner.email, near))
        call = ToolCall(name="report_outage", args={"service": outage.service})
        receipt = remote.call(UseTool(id=digest(outage.id, "incident"), asker=asker, call=call))
        outage = services.outages.update(outage, incident=str(receipt.facts.get("ticket", "")))
    events.emit("OUTAGE_DECLARED", service=outage.service, outage=outage.id, ticket=outage.incident)
    alert = services.texts("outage.alert", service=outage.service, ticket=outage.incident or "-")
    services.outbox.alert_contact(outage.id, alert, near)
    return outage


def service_called(name: str, config: Config, declared: Iterable[str]) -> str:
    spelt = words_of(name)
    known = config.service_names(declared).items()
    return next((service for service, names in known if spelt in map(words_of, names)), "")


def _service_of(conversation: Conversation, request: Request) -> str:
    """A model can name only a service that the company or an administrator has named."""
    services = conversation.services
    if request.route == "workflow":
        workflow = conversation.desk.workflows.get(request.target)
        return workflow.service if workflow else ""
    if not request.service:
        return ""
    declared = (outage.service for outage in services.outages.known())
    return service_called(request.service, services.config, declared)
