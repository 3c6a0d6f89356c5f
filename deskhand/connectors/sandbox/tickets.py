"""The sandbox's Jira and ServiceNow."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from deskhand.connectors import ticketing
from deskhand.connectors.sandbox.company import Sandboxed
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee, Entitlement
from deskhand.domain.tickets import Comment, PastTicket, Ticket, TicketDraft
from deskhand.store.table import Key, Record


class StoredTicket(Record):
    ticket: Ticket
    description: str
    comments: list[Comment] = []
    attachments: list[str] = []


@dataclass(frozen=True)
class SandboxTickets(Sandboxed):
    prefix: str

    def recognises(self, key: str) -> bool:
        return bool(re.fullmatch(rf"{self.prefix}-\d+", key))

    def create(self, draft: TicketDraft) -> Ticket:
        number, now = int(self.table.add(Key("numbers", self.prefix), 1)), datetime.now(UTC)
        key = f"{self.prefix}-{number:03}"
        ticket = Ticket(
            key=key,
            url=f"https://tickets.abc.example/{key}",
            summary=draft.summary,
            requester_email=draft.requester.email,
            state="open",
            status="Open",
            approval="pending" if draft.queue == "access_manager" else "none",
            queue=draft.queue,
            urgent=draft.urgent,
            reference=draft.reference,
            created=now,
            updated=now,
        )
        stored = StoredTicket(ticket=ticket, description=draft.description)
        self.table.put(Key(self.prefix, ticket.key), stored)
        return ticket

    def find(self, reference: str) -> Ticket | None:
        return next((ticket for ticket in self._tickets() if ticket.reference == reference), None)

    def get(self, key: str) -> Ticket | None:
        stored = self.table.get(StoredTicket, Key(self.prefix, key)) if key else None
        return stored.ticket if stored else None

    def owned_by(self, person: Employee) -> list[Ticket]:
        return [ticket for ticket in self._tickets() if ticket.requester_email == person.email]

    def created_between(self, start: datetime, end: datetime) -> list[Ticket]:
        return [ticket for ticket in self._tickets() if start <= ticket.created < end]

    def history(self, start: datetime, end: datetime) -> list[PastTicket]:
        return [
            PastTicket(
                summary=ticket.summary,
                description="",
                team=ticket.queue or "general",
                restricted=ticketing.is_restricted(ticket.queue),
            )
            for ticket in self.created_between(start, end)
            if ticket.state == "done"
        ]

    def comments(self, key: str) -> list[Comment]:
        return self._change(key, lambda _: None).comments

    def comment(self, key: str, author: Employee, text: str) -> None:
        self.write_comment(key, author.name, text, ours=True)

    def attach(self, key: str, name: str, content: bytes) -> None:
        self._change(key, lambda stored: stored.attachments.append(name))

    def cancel(self, key: str) -> None:
        if ticketing.can_be_cancelled(key, self.get(key)):
            self.move(key, state="cancelled", status="Cancelled")

    def make_urgent(self, key: str) -> None:
        self.move(key, urgent=True)

    def reopen(self, key: str) -> None:
        if ticketing.can_be_reopened(key, self.get(key)):
            self.move(key, state="open", status="Reopened")

    def everything(self) -> list[StoredTicket]:
        return [stored for _, stored in self.table.between(StoredTicket, self.prefix)]

    def write_comment(self, key: str, author: str, text: str, *, ours: bool = False) -> None:
        def append(stored: StoredTicket) -> None:
            number, now = str(len(stored.comments) + 1), datetime.now(UTC)
            stored.comments.append(Comment(id=number, author=author, text=text, at=now, ours=ours))

        self._change(key, append)

    def move(self, key: str, **changes: object) -> None:
        """What an agent or an approver would do."""
        update = {"updated": datetime.now(UTC), **changes}
        self._change(key, lambda s: setattr(s, "ticket", s.ticket.model_copy(update=update)))

    def approve(self, key: str) -> None:
        self.move(key, approval="approved", state="in_progress", status="In Progress")

    def decline(self, key: str) -> None:
        self.move(key, approval="declined", state="done", status="Resolved")

    def resolve(self, ticket: Ticket, app: str = "") -> None:
        """With an app, what the help desk's automation would do."""
        if app and (account := self.account(ticket.requester_email or "")):
            active = Entitlement(state="active")
            self.edit(account.person, lambda account: account.apps.update({app: active}))
        self.move(ticket.key, state="done", status="Resolved")

    def _tickets(self) -> list[Ticket]:
        tickets = (stored.ticket for stored in self.everything())
        return sorted(tickets, key=lambda ticket: ticket.created, reverse=True)

    def _change(self, key: str, edit: Callable[[StoredTicket], object]) -> StoredTicket:
        if stored := self.table.change(StoredTicket, Key(self.prefix, key), edit):
            return stored
        raise RefusedError(f"{self.name} has no ticket {key}.")
