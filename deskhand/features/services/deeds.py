"""A service's API calls and tickets. Each takes only a place in the order on its case, so no
caller can choose what is sent."""

from deskhand.config.service_templates import fill, names_in
from deskhand.config.services import Deed
from deskhand.domain.errors import RefusedError
from deskhand.domain.receipts import Receipt
from deskhand.features.services import calls
from deskhand.features.tickets.filing import Filing
from deskhand.store.cases import Case
from deskhand.store.orders import Order
from deskhand.tools.tool import Args, Change, Context, amend, tool


class Place(Args):
    action: int
    why: str = ""  # a person has to do it


@tool(Place, offered=False, writes=True, in_services=True)
def call_service_api(args: Place, context: Context) -> Change:
    """Send one of a service's API calls."""
    order, deed = _deed(args, context)
    api = context.services.apis.get(deed.api)
    system, texts = api.name if api else deed.api, context.texts

    def apply() -> Receipt:
        answer = calls.send(context.services, deed, order.values)
        needed = names_in(order.service.model_dump(include={"actions"}))
        results = calls.picked("result", answer, needed)

        def keep(case: Case) -> None:
            context.port(case.order).values.update(results)

        context.services.cases.change(context.invocation.case, keep)
        try:
            text = calls.reply(deed, answer, order.values, texts)
        except RefusedError:  # the call was made, whatever its answer looks like
            text = ""
        text = text or texts("service.sent", title=order.service.title, system=system)
        return Receipt(outcome="done", text=text, outside_text=bool(results or deed.each))

    proposal = texts("service.api_proposal", title=order.service.title, system=system)
    return Change(proposal, apply, facts={"api": deed.api, "call": deed.call or ""})


@tool(Place, needs=("tickets",), offered=False, writes=True, in_services=True)
def file_service_ticket(args: Place, context: Context) -> Change:
    """File a service's ticket: one that its file asks for, or for what a person has to do."""
    order = context.port(context.port(context.case).order)
    action, texts = order.service.actions[args.action], context.texts
    undoes = context.invocation.undoes
    deed = (action.undo if undoes and action.undo and action.undo.ticket else None) or action
    about = {"title": order.service.title, "name": order.subject.name}
    summary = fill(deed.ticket, order.values) or texts("service.summary", **about)
    if undoes and deed is action:
        summary = texts("service.removal_summary", summary=summary)
    details = "\n\n".join(filter(None, (args.why, order.in_full)))
    system = context.port(context.services.connectors.tickets)
    receipt_text = "service.removal_filed" if undoes else "service.filed"
    change = Filing(context, system, deed.queue, summary, details, receipt_text).another()

    def apply() -> Receipt:
        receipt = change.apply()
        own = (
            fill(context.texts.translated(deed.reply), order.values)
            if deed.ticket and (deed is not action or not undoes)
            else ""
        )
        return amend(receipt, text=f"{own} {receipt.text}".strip())

    return Change(change.proposal, apply, change.reconcile, facts=change.facts)


def _deed(args: Place, context: Context) -> tuple[Order, Deed]:
    order = context.port(context.port(context.case).order)
    action = order.service.actions[args.action]
    return order, context.port(action.undo) if context.invocation.undoes else action


class Scheduled(Args):
    case: str


@tool(Scheduled, offered=False, writes=True, unstoppable=True)
def cancel_order(args: Scheduled, context: Context) -> Receipt | Change:
    """Call off a service that is approved, and not yet due."""
    cases = context.services.cases
    case = cases.find(args.case)
    if not case or not case.order or context.person.email not in (case.owner, *case.approvers):
        return context.receipt("refused", "wait.forgotten")
    title = case.order.service.title

    def call_off(case: Case) -> None:
        if case.order and case.order.state == "scheduled":
            case.order.state = "cancelled"

    def apply() -> Receipt:
        if context.port(cases.change(args.case, call_off).order).state != "cancelled":
            return context.receipt("refused", "service.too_late_to_cancel", title=title)
        return context.receipt("done", "workflow.withdrawn", title=title)

    return Change(context.texts("service.cancel_proposal", title=title), apply, repeatable=True)
