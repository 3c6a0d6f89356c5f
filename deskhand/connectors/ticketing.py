"""Rules that every ticket system shares."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta

from deskhand.domain.errors import DeskhandError, InputError, RefusedError
from deskhand.domain.people import Employee
from deskhand.domain.tickets import Queue, Ticket, TicketDraft
from deskhand.runtime import events
from deskhand.text.plain import clip

RECENT = timedelta(days=30)
# Searches read times in the service account's zone, so they ask for more and we trim the rest.
ANY_TIME_ZONE = timedelta(days=1)


def destination(queues: Mapping[Queue, object], draft: TicketDraft) -> Queue:
    """The mapped queue that takes it."""
    if draft.queue in queues:
        return draft.queue
    if "hr" not in (draft.queue, draft.fallback):
        return "general"
    if "hr" not in queues:
        raise RefusedError("No restricted HR queue is set up, and the others are not private.")
    return "hr"


def checked_reference(reference: str) -> str:
    if not (reference.isascii() and reference.isalnum() and len(reference) <= 100):
        raise InputError("A ticket's reference must be 1 to 100 letters and digits.")
    return reference


def summary_line(summary: str, limit: int) -> str:
    return clip(summary, limit) or "(no summary)"


def named(person: Employee) -> str:
    return f"{clip(person.name, 100)} ({person.email})"


def details(draft: TicketDraft, summary_limit: int) -> str:
    """The description, with whatever did not fit in the summary."""
    whole_summary = draft.summary if len(draft.summary) > summary_limit else ""
    parts = [f"Requested by {named(draft.requester)}", whole_summary, draft.description]
    return "\n\n".join(filter(None, parts))


def current_for(person: Employee, tickets: Iterable[Ticket]) -> list[Ticket]:
    """Checks again what a search was asked for, since a search can return more."""
    since = datetime.now(UTC) - RECENT
    return newest_first(
        ticket
        for ticket in tickets
        if ticket.requester_email == person.email
        and (ticket.state in ("open", "in_progress") or ticket.updated >= since)
    )


def newest_first(tickets: Iterable[Ticket]) -> list[Ticket]:
    unique = {ticket.key: ticket for ticket in tickets}.values()
    return sorted(unique, key=lambda t: (t.created, len(t.key), t.key), reverse=True)


def after_write(key: str, step: str, work: Callable[[], object]) -> bool:
    """Whether the step worked. The ticket or comment exists, so no error may invite a second."""
    try:
        work()
    except DeskhandError as error:
        events.emit("TICKET_STEP_FAILED", ticket=key, step=step, error=type(error).__name__)
        return False
    return True


def is_restricted(*queues: Queue | None) -> bool:
    return "hr" in queues or "security" in queues


def existing[T](key: str, found: T | None) -> T:
    if found is None:
        raise RefusedError(f"There is no ticket {key}.")
    return found


def can_be_cancelled(key: str, ticket: Ticket | None) -> bool:
    """False if it is cancelled already, which makes cancelling safe to repeat."""
    if (ticket := existing(key, ticket)).state == "done":
        raise RefusedError(f"{key} is already closed.")
    return ticket.state != "cancelled"


def can_be_reopened(key: str, ticket: Ticket | None) -> bool:
    """False if it is open already, which makes reopening safe to repeat."""
    if (ticket := existing(key, ticket)).state == "cancelled" or ticket.approval == "declined":
        raise RefusedError(f"{key} is closed for good.")
    return ticket.state == "done"


def as_filed(draft: TicketDraft, key: str, *, on_behalf: bool) -> Ticket:
    """What is known of a new ticket without reading it back."""
    now = datetime.now(UTC)
    return Ticket(
        key=key,
        summary=draft.summary,
        requester_email=draft.requester.email,
        state="open",
        status="Filed",
        queue=draft.queue,
        urgent=draft.urgent,
        reference=draft.reference,
        created=now,
        updated=now,
        on_behalf=on_behalf,
    )
