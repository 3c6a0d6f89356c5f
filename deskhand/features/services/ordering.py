"""Each service is a tool. It fills in the form, reads it back, and starts the one state machine."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from deskhand.config.schema import Config
from deskhand.config.service_templates import as_text
from deskhand.config.services import FOR, IN_THEIR_WORDS, WORKFLOW, Service, ServiceField
from deskhand.domain.decisions import HR, Intent
from deskhand.domain.forms import FieldKind, FormField, FormLine
from deskhand.domain.inbound import digest
from deskhand.domain.outgoing import Offer
from deskhand.domain.receipts import Asker, Receipt
from deskhand.features.services import calls, people
from deskhand.features.services.form import ASK, Form, UnfinishedError
from deskhand.features.services.notes import WITHOUT_NOTE, Note
from deskhand.features.tickets import screening
from deskhand.store.orders import Order
from deskhand.text.plain import moment
from deskhand.tools.external import Arguments
from deskhand.tools.tool import Change, Context, Tool, amend

type Tools = dict[str, Tool[Any]]

_BARE_ANSWER_WORDS = 4


def service_tool(service: Service, tools: Tools) -> Tool[Arguments]:
    """`tools` are those that its actions can use."""
    deeds = [deed for _, deed in service.deeds()]
    used = [tools[deed.tool_name] for deed in deeds]
    return Tool(
        service.name,
        service.when,
        Arguments,
        partial(_order, service, tools),
        needs=("directory", *(port for tool in used for port in tool.needs)),
        may_use=tuple(port for tool in used for port in tool.may_use),
        apis=tuple(service.apis),
        external=any(tool.external for tool in used),
        writes=not service.only_reads,
        offered=False,
        on_menu=True,
        own_account="self" in service.asked_by and not _names_a_colleague(service),
        fields=partial(_fields, service),
        live_with=tuple(deed.tool or ("create_ticket" if deed.ticket else "") for deed in deeds),
    )


def intent_of(service: Service) -> Intent:
    label = service.label or service.title[:1].upper() + service.title[1:]
    return Intent(
        route="action",
        target=service.name,
        when=service.when,
        label=label,
        examples=service.examples,
        from_file=True,
    )


def _names_a_colleague(service: Service) -> bool:
    """Then a message that mentions somebody else is still the writer's own request."""
    return any(each.kind == "colleague" and name != FOR for name, each in service.fields.items())


def _fields(service: Service, config: Config) -> tuple[FormField, ...]:
    def described(name: str, field: ServiceField) -> FormField:
        choices = {each.name: (each.name, *each.aliases) for each in config.options_of(field)}
        kind: FieldKind = "period" if field.kind == "end" else field.kind
        if kind == "text" and name not in IN_THEIR_WORDS:
            kind = "line"
        label = service.label_of(name) if name in service.fields else ""
        return FormField(name=name, kind=kind, label=label, about=field.ask, choices=choices)

    fields = dict(service.fields)
    if "self" in service.asked_by:
        fields.pop(FOR, None)  # the router finds out when it is for somebody else
    elif FOR not in fields:
        fields[FOR] = ServiceField(ask=config.texts("service.for_whom"), kind="colleague")
    return tuple(described(name, field) for name, field in fields.items())


def _order(service: Service, tools: Tools, args: Arguments, context: Context) -> Receipt | Change:
    if not people.may_use(service, context.person):
        return context.receipt("refused", "service.not_allowed", title=service.title)
    form = Form(service, args.root, context)
    try:
        order = form.complete()
    except UnfinishedError as unfinished:
        return amend(unfinished.receipt, title=service.title)
    if service.only_reads:
        return _answer(order, form, context)
    return _obstacle(order, tools, context) or _start(order, form, context)


def _answer(order: Order, form: Form, context: Context) -> Receipt:
    replies = [
        calls.reply(
            action, calls.send(context.services, action, order.values), order.values, context.texts
        )
        for action in order.service.actions
        if action.applies(order.values, in_doubt=False)
    ]
    asked = amend(Receipt(outcome="checked", text="\n".join(replies)), outside_text=True)
    return amend(asked, offers=() if context.invocation.sure else (form.look_it_up(),))


def _obstacle(order: Order, tools: Tools, context: Context) -> Receipt | None:
    """Nobody is asked to approve what is refused anyway, or is so already."""
    about = replace(context, concerning=order.subject)
    actions = [a for a in order.service.actions if a.applies(order.values, in_doubt=False)]
    for action in actions:
        if not (tool := tools[action.tool_name]).in_services or not action.tool:
            continue
        try:
            found = tool.run(tool.args.model_validate(calls.data(action.args, order.values)), about)
        except ValidationError:
            return context.receipt("refused", "tool.bad_arguments")
        if isinstance(found, Change) or found.outcome == "waiting":
            continue
        if found.outcome == "refused" or (len(actions) == 1 and not order.due):
            return found
    return None


def _start(order: Order, form: Form, context: Context) -> Receipt | Change:
    service, invocation, texts = order.service, context.invocation, context.texts
    own = order.subject.id == context.person.id
    read_back = service.confirm or not own
    goes_ahead = invocation.sure and (invocation.pressed or not read_back)
    # Their words go on any ticket that it files, unless it is hidden.
    files = any(a.ticket and a.queue != HR for a in service.actions) or not service.actions
    public = files and not service.hidden
    asker = _passed_on(invocation.asker, service)
    screened = replace(context, invocation=invocation.model_copy(update={"asker": asker}))
    if goes_ahead and public and (doubt := screening.doubt(screened, "general")):
        return doubt

    note = Note.on(order, context)
    order.note = note.for_readers

    def start() -> Receipt:
        given: dict[str, Any] = {"order": order} if service.actions else _for_workflow(order)
        _, joined = context.services.cases.start(
            invocation.id,
            WORKFLOW if service.actions else service.name,
            asker,
            subject=digest(service.name, order.summary),
            owners=form.owners,
            **given,
        )
        if joined:
            under_way = context.receipt("checked", "workflow.joined", title=service.title)
            return note.owned_up(under_way, sent=False)
        return note.owned_up(Receipt(outcome="waiting", text="", title=service.title), sent=True)

    lines = form.lines(invocation.asker.text) + note.lines
    if service.on:
        zone = context.config.company.zone_of(order.subject)
        when = moment(order.due, zone) if order.due else texts("service.at_once")
        lines.append(FormLine(label=texts("service.takes_effect"), value=when))
    if needs := _needs(order, context):
        lines.append(FormLine(label=texts("service.needs"), value=needs))
    key = "service.proposal" if own else "service.proposal_for"
    unsay = [form.button("no_note", texts("service.no_note"), WITHOUT_NOTE)] if note.text else []
    if note.fate == "personal" and invocation.asker.privacy != "confidential":
        unsay.append(form.button("keep_note", texts("service.keep_note"), note.as_cleared))
    return Change(
        texts(key, title=service.title, name=order.subject.name),
        start,
        repeatable=True,
        button=texts("service.go_ahead"),
        title=service.title,
        form=tuple(line.model_copy(update={"button": ""}) for line in lines),
        corrections=(*_corrections(order, form, context), *unsay, form.something_else()),
        chosen=form.arguments | note.arguments if read_back else {},
        facts={"service": service.name, "for": order.subject.email},
    )


def _for_workflow(order: Order) -> dict[str, Any]:
    """Its texts can name every answer. Its state machine gets none that is somebody's words."""
    fields, values = order.service.fields, order.values
    plain = (name for name, field in fields.items() if field.kind not in ("text", "colleague"))
    return {
        "values": {name: as_text(values[name]) for name in fields} | {"fields": order.summary},
        "fields": {name: values[name] for name in plain},
    }


def _passed_on(asker: Asker, service: Service) -> Asker:
    """Their words, less the bare answers: those are in the order, and say nothing by themselves."""
    if service.hidden:
        return asker.model_copy(update={"text": "", "shown": ()})
    first, *later = asker.text.split("\n")
    said = [first, *(line for line in later if len(line.split()) > _BARE_ANSWER_WORDS)]
    return asker.model_copy(update={"text": "\n".join(said)})


def _needs(order: Order, context: Context) -> str:
    """What will be asked of whom, so that nobody is surprised by a message to their manager."""
    texts = context.texts

    def approver(rule: str) -> str:
        kind, _, group = rule.partition(":")
        return rule if "@" in rule else texts(f"service.by_{kind}", group=group.strip())

    steps = [texts("service.needs_code")] * order.service.code
    steps += [
        texts("service.needs_approval", by=texts("approval.or").join(map(approver, each.by)))
        for each in order.approvals
    ]
    return texts("service.then").join(steps)


def _corrections(order: Order, form: Form, context: Context) -> list[Offer]:
    service, texts = order.service, context.texts
    labels = {
        name: texts("service.change" if order.values[name] != "" else "service.add", label=label)
        for name in service.fields
        if name != FOR and (label := service.label_of(name).lower())
    }
    labels |= {FOR: texts("choice.for_other")} if service.for_others else {}
    return [
        form.button(f"change{number}", label, {name: ASK})
        for number, (name, label) in enumerate(labels.items())
    ]
