"""Finds a person's own tickets. A key decides which system is asked."""

from deskhand.config.schema import Config
from deskhand.domain.decisions import HR
from deskhand.domain.forms import FormField
from deskhand.domain.receipts import Outcome, Receipt
from deskhand.domain.tickets import Ticket
from deskhand.features.tickets import follow_up, progress
from deskhand.features.tickets.filing import link_to
from deskhand.ports.connectors import Tickets
from deskhand.tools.tool import Context, amend

KEY_FIELD = FormField(name="key", kind="ticket")
_OFFERED = 4


def key_field(config: Config) -> tuple[FormField, ...]:
    return (KEY_FIELD,)


def find(key: str, context: Context) -> tuple[Tickets, Ticket] | None:
    """Somebody else's ticket looks exactly like one that does not exist."""
    system = follow_up.system_for(key, context.services.connectors)
    ticket = system.get(key.upper()) if system else None
    theirs = ticket and ticket.requester_email == context.person.email
    return (system, ticket) if system and ticket and theirs else None


def every(context: Context) -> list[Ticket]:
    systems = follow_up.systems_of(context.services.connectors)
    tickets = [t for system in systems for t in system.owned_by(context.person)]
    return sorted(tickets, key=lambda ticket: ticket.created, reverse=True)


def choose(key: str, context: Context, none: str) -> tuple[Tickets, Ticket] | Receipt:
    """The named ticket, or their only open one. Of several, they pick."""
    personal = context.invocation.asker.privacy in ("unclear", "confidential")
    if key and follow_up.system_for(key, context.services.connectors):
        found = find(key, context)
        if found and personal and found[1].queue != HR:
            return context.receipt("refused", "ticket.only_hr", ticket=found[1].key)
        return found or context.receipt("refused", "ticket.not_found")
    mine = [ticket for ticket in every(context) if ticket.queue == HR or not personal]
    tickets = [ticket for ticket in mine if is_open(ticket)][:_OFFERED]
    if context.invocation.call.name == "update_ticket":  # which can also reopen one
        tickets = tickets or [ticket for ticket in mine if ticket.state == "done"][:_OFFERED]
    if not tickets:
        receipt = context.receipt("checked", none)
        if none == "cancel.nothing":  # they may mean something that the desk cannot see
            return amend(receipt, offers=(context.person_offer(),))
        return amend(receipt, goes_on_as="request")
    if len(tickets) == 1 and (only := find(tickets[0].key, context)):
        return only
    call = context.invocation.call
    offers = tuple(
        context.offer(ticket.key, call.name, **{**call.args, "key": ticket.key}).model_copy(
            update={"id": f"ticket{number}", "style": "plain"}
        )
        for number, ticket in enumerate(tickets)
    )
    lines = [context.texts("ticket.which"), *(f"- {line(t, context)}" for t in tickets)]
    return amend(context.ask("key", "\n".join(lines), *offers), links=link_to(*tickets))


def is_open(ticket: Ticket) -> bool:
    return ticket.state in ("open", "in_progress")


def line(ticket: Ticket, context: Context) -> str:
    summary = progress.shown_summary(ticket, context.texts)
    return context.texts("ticket.line", ticket=ticket.key, summary=summary, status=ticket.status)


def told(context: Context, ticket: Ticket, outcome: Outcome, key: str) -> Receipt:
    """A receipt that says which ticket it is about."""
    summary = progress.shown_summary(ticket, context.texts)
    return amend(
        context.receipt(outcome, key, ticket=ticket.key, summary=summary, status=ticket.status),
        links=link_to(ticket),
        facts={"ticket": ticket.key},
        ticket=ticket.key,
        confidential=ticket.queue == HR,
    )
