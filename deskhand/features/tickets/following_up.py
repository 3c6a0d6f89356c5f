"""Seeing, adding to, raising, reopening and cancelling one's own tickets."""

import time

from pydantic import Field

from deskhand.config.texts import quoted
from deskhand.domain.decisions import HR
from deskhand.domain.errors import DeskhandError, RefusedError, UnavailableError
from deskhand.domain.forms import FormField, FormLine
from deskhand.domain.outgoing import Advance, Offer
from deskhand.domain.receipts import Receipt
from deskhand.domain.tickets import Ticket
from deskhand.features.tickets import follow_up, own, progress, screening, urgency
from deskhand.features.tickets.filing import link_to, with_files
from deskhand.ports.connectors import Tickets
from deskhand.store.outbox import send
from deskhand.store.table import DAY
from deskhand.store.waits import Wait, wait_key
from deskhand.text.phrases import gist
from deskhand.tools.tool import Args, Change, Context, amend, tool

_LISTED = 10
_WORDS_OF_A_REASON = 5
_DECIDED_LATELY = 14 * DAY
_COMMENT = FormField(name="comment", kind="text", about="What to tell the agent, as they wrote it")
_REASON = FormField(name="reason", kind="text", about="Why it is urgent, if they have said")


class Which(Args):
    key: str = Field(default="", max_length=9000, description="Empty if they gave none.")


class Addition(Which):
    comment: str = Field(default="", max_length=30_000, description="In the requester's own words.")


class Escalation(Which):
    reason: str = Field(
        default="", max_length=30_000, description="Why it is urgent. May be empty."
    )


@tool(Which, needs=("tickets",), fields=own.key_field, outside_text=True)
def get_ticket(args: Which, context: Context) -> Receipt:
    """Show one of the requester's tickets, incidents or access requests, or with no key, all."""
    if not args.key:
        return _overview(context)
    if not (found := own.find(args.key, context)):
        theirs = context.offer(context.texts("choice.my_tickets"), "get_ticket")
        unknown = context.receipt("refused", "ticket.not_found")
        return amend(unknown, offers=(*unknown.offers, theirs.model_copy(update={"id": "mine"})))
    (system, ticket), texts = found, context.texts
    stage = progress.stage_of(ticket, context.config)
    lines = [own.line(ticket, context), progress.advice(stage, texts)]
    for comment in system.comments(ticket.key)[-1:]:
        if ticket.queue == HR:  # apart from the receipt, which models and the history get
            words, asked = follow_up.relayed(ticket, comment, texts), context.invocation
            send(follow_up.note_on(ticket, asked.id, asked.asker.address, words))
        else:
            lines += [texts("ticket.latest", name=comment.author), quoted(comment.text)]
    receipt = own.told(context, ticket, "checked", "ticket.line")
    return amend(
        receipt,
        text="\n".join(lines),
        facts={},
        offers=(*_tell_agents([ticket], context), *_way_out([stage], context)),
    )


@tool(Addition, needs=("tickets",), writes=True, fields=lambda config: (own.KEY_FIELD, _COMMENT))
def update_ticket(args: Addition, context: Context) -> Receipt | Change:
    """Add a comment to one of the requester's tickets or incidents. A resolved one is reopened."""
    found = own.choose(args.key, context, "ticket.none_open")
    if isinstance(found, Receipt):
        return found
    system, ticket = found
    # However briefly they ask to reopen it, that is what the agents need to hear.
    words = context.invocation.asker.text if ticket.state == "done" else ""
    if not (comment := args.comment or words):
        return context.ask("comment", context.texts("ticket.ask_comment"))
    return _add_to(context, system, ticket, args.key, comment)


def _add_to(
    context: Context, system: Tickets, ticket: Ticket, named: str, comment: str
) -> Receipt | Change:
    texts, reopens = context.texts, ticket.state == "done"
    if ticket.state == "cancelled" or ticket.approval == "declined":
        return _closed_for_good(context, ticket)

    def apply() -> Receipt:
        if reopens:
            try:
                system.reopen(ticket.key)
            except RefusedError:
                return _closed_for_good(context, ticket)
            follow_up.note_reopening(context.services, ticket)
        system.comment(ticket.key, context.person, comment)
        receipt = own.told(
            context, ticket, "done", "ticket.reopened" if reopens else "ticket.commented"
        )
        return with_files(context, system, ticket.key, receipt)

    verb = "reopen" if reopens else "comment"
    return Change(
        texts(f"ticket.{verb}_proposal", ticket=ticket.key),
        apply,
        preview=comment,
        button=texts("choice.reopen" if reopens else "choice.relay", ticket=ticket.key),
        title=texts("ticket.note_title", ticket=ticket.key),
        form=(_about(ticket, context),),
        corrections=(_separate(context),),
        chosen={} if named.upper() == ticket.key and not reopens else {"key": ticket.key},
        facts={"ticket": ticket.key},
    )


@tool(Escalation, needs=("tickets",), writes=True, fields=lambda config: (own.KEY_FIELD, _REASON))
def escalate_ticket(args: Escalation, context: Context) -> Receipt | Change:
    """Chase one of the requester's open tickets, and raise its urgency if they give a reason."""
    found = own.choose(args.key, context, "ticket.none_open")
    if isinstance(found, Receipt):
        return found
    (system, ticket), texts, services = found, context.texts, context.services
    if ticket.state == "done" and context.invocation.asker.text:  # it is not over for them
        return _add_to(context, system, ticket, args.key, context.invocation.asker.text)
    if not own.is_open(ticket):
        return own.told(context, ticket, "checked", "ticket.closed")
    email, words = context.person.email, context.invocation.asker.text
    raises = not ticket.urgent and urgency.may_raise(services, email, ticket.key)
    if raises and not args.reason:
        chase = context.offer(
            texts("choice.chase"),
            "update_ticket",
            key=ticket.key,
            comment=words or texts("ticket.chased"),
        )
        asking = texts(
            "ticket.ask_reason", ticket=ticket.key, summary=progress.shown_summary(ticket, texts)
        )
        return context.ask("reason", asking, chase.model_copy(update={"id": "chase"}))
    said = words if args.reason in words else f"{words}\n{args.reason}".strip()
    kept = "ticket.already_urgent" if ticket.urgent else "ticket.urgency_limit"

    def apply() -> Receipt:
        system.comment(ticket.key, context.person, f"{texts('ticket.chased')}\n{said}".strip())
        key = _raise(context, system, ticket) if raises else kept
        return own.told(context, ticket, "done", key)

    return Change(
        texts("ticket.raise_proposal" if raises else "ticket.chase_proposal", ticket=ticket.key),
        apply,
        preview=said,
        button=texts("choice.urgent" if raises else "choice.chase"),
        title=texts("ticket.note_title", ticket=ticket.key),
        form=(_about(ticket, context),),
        chosen={} if args.key.upper() == ticket.key else {"key": ticket.key},
        facts={"ticket": ticket.key, "raised": raises},
    )


@tool(Which, needs=("tickets",), writes=True, fields=own.key_field)
def cancel_ticket(args: Which, context: Context) -> Receipt | Change:
    """Cancel one of the requester's open tickets, once they confirm it."""
    found = own.choose(args.key, context, "cancel.nothing")
    if isinstance(found, Receipt):
        return found
    (system, ticket), texts = found, context.texts
    if not own.is_open(ticket):
        return own.told(context, ticket, "checked", "ticket.closed")
    if ticket.queue == "security":
        # A thief must not be able to call off the alarm about themselves.
        return context.receipt("refused", "ticket.security_stays", ticket=ticket.key)

    note = _parting_words(context, ticket)

    def apply() -> Receipt:
        if note:
            system.comment(ticket.key, context.person, note)
        # The receipt tells them, so the webhook that this sets off must not.
        follow_up.mark(context.services, ticket, "withdrawn", told=True)
        try:
            system.cancel(ticket.key)
        except (RefusedError, UnavailableError):
            follow_up.mark(context.services, ticket, "withdrawn", told=False)
            raise
        return own.told(context, ticket, "done", "ticket.cancelled")

    return Change(
        texts("ticket.cancel_proposal", ticket=ticket.key),
        apply,
        repeatable=not note,
        needs_consent=True,
        preview=f"{progress.shown_summary(ticket, texts)}\n{note}".strip(),
        button=texts("choice.cancel_ticket", ticket=ticket.key),
        chosen={"key": ticket.key},
        facts={"ticket": ticket.key},
    )


def _parting_words(context: Context, ticket: Ticket) -> str:
    """Why they cancel it, such as what fixed it, if its agents may read that."""
    asker = context.invocation.asker
    if len(gist(asker.text, context.texts)) < _WORDS_OF_A_REASON:
        return ""
    public = asker.privacy == "open" and screening.privacy_of(asker.text) == "open"
    return asker.text if public or ticket.queue == HR else ""


def _raise(context: Context, system: Tickets, ticket: Ticket) -> str:
    """The comment is on the ticket by now, so a failure here must not be told as "nothing"."""
    try:
        system.make_urgent(ticket.key)
    except DeskhandError:
        return "ticket.not_raised"
    urgency.count_raise(context.services, context.person.email, ticket.key)
    return "ticket.raised"


def _closed_for_good(context: Context, ticket: Ticket) -> Receipt:
    receipt = own.told(context, ticket, "checked", "ticket.closed_for_good")
    return amend(receipt, offers=(_separate(context, "choice.new_ticket"),))


def _about(ticket: Ticket, context: Context) -> FormLine:
    return FormLine(
        label=context.texts("form.ticket"), value=progress.shown_summary(ticket, context.texts)
    )


def _separate(context: Context, label: str = "choice.new_request") -> Offer:
    return Offer(id="separate", label=context.texts(label), action=Advance(move="separate"))


def _overview(context: Context) -> Receipt:
    texts, config, tickets = context.texts, context.config, own.every(context)
    tickets.sort(key=lambda ticket: progress.ending_of(ticket) is not None)  # open ones first
    shown = tickets[:_LISTED]
    entries = _approvals(context)
    entries += [(own.line(t, context), progress.stage_of(t, config)) for t in shown]
    if not entries:
        return context.receipt("checked", "ticket.none")
    lines = [texts("ticket.yours")]
    lines += [f"- {line}\n  {progress.advice(stage, texts)}" for line, stage in entries]
    if len(tickets) > _LISTED:
        lines.append(texts("ticket.more", count=len(tickets) - _LISTED))
    offers = _tell_agents(tickets, context) + _way_out([stage for _, stage in entries], context)
    return Receipt(outcome="checked", text="\n".join(lines), links=link_to(*shown), offers=offers)


def _approvals(context: Context) -> list[tuple[str, progress.Stage]]:
    """What deskhand itself has put to an approver lately, and how that went."""
    services, entries = context.services, []
    for case in services.cases.latest(context.person.email):
        wait = services.table.get(Wait, wait_key(case.wait)) if case.wait else None
        if not wait or wait.kind != "approval" or time.time() - wait.deadline > _DECIDED_LATELY:
            continue
        what = case.values.get("what")
        line = context.texts("ticket.awaited", what=what) if what else case.title(context.config)
        if case.order and case.order.state in ("scheduled", "cancelled"):
            when = context.moment(case.order.due)
            line = context.texts(f"service.is_{case.order.state}", title=line, when=when)
        if wait.open:
            line += ". " + context.texts("approval.pending", name=", ".join(wait.deciders.values()))
        entries.append((line[:1].upper() + line[1:], progress.wait_stage(wait, context.config)))
    return entries


def _tell_agents(tickets: list[Ticket], context: Context) -> tuple[Offer, ...]:
    """A question about a ticket often says something new, which must have a way onto it."""
    asker, still_open = context.invocation.asker, list(filter(own.is_open, tickets))
    takers = still_open or [ticket for ticket in tickets if ticket.state == "done"]
    if len(takers) != 1 or not asker.text:
        return ()
    key = takers[0].key
    offer = context.offer(
        context.texts("choice.tell_agents" if still_open else "choice.reopen", ticket=key),
        "update_ticket",
        key=key,
        comment=asker.text,
    )
    return (offer.model_copy(update={"id": "tell", "style": "plain"}),)


def _way_out(stages: list[progress.Stage], context: Context) -> tuple[Offer, ...]:
    stuck = "stalled" in stages or "approval_overdue" in stages
    return (context.person_offer(),) if stuck else ()
