"""ServiceNow as the ticket system."""

import mimetypes
import re
from datetime import UTC, datetime

from deskhand.config.connectors import ServiceNowSettings
from deskhand.connectors import ticketing
from deskhand.connectors.servicenow import client, records
from deskhand.connectors.servicenow.checks import servicenow_checks
from deskhand.connectors.servicenow.client import Instance, RecordRow, equals, inert, value
from deskhand.connectors.servicenow.records import TableRecords
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, OutcomeUnknownError, RefusedError
from deskhand.domain.people import Employee
from deskhand.domain.tickets import Comment, PastTicket, Ticket, TicketDraft
from deskhand.runtime.caching import remembered

_SUMMARY_LIMIT = 160
_SIGNATURE = "(through deskhand)"


class ServiceNowTickets:
    name = "ServiceNow"

    def __init__(self, settings: ServiceNowSettings) -> None:
        self._settings = settings
        self._api = Instance(settings)
        self._tables = {q.table: TableRecords(settings, q.table) for q in settings.queues.values()}
        self._group_id = remembered(self._api.group_id)
        self._name_of = remembered(self._look_up_name)

    def recognises(self, key: str) -> bool:
        return re.fullmatch(r"[A-Za-z]{2,10}[0-9]{5,}", key) is not None

    def create(self, draft: TicketDraft) -> Ticket:
        queue = self._settings.queues[ticketing.destination(self._settings.queues, draft)]
        table, group = self._tables[queue.table], queue.assignment_group
        details = ticketing.details(draft, _SUMMARY_LIMIT)
        values = queue.fields | {
            "short_description": ticketing.summary_line(inert(draft.summary), _SUMMARY_LIMIT),
            "description": inert(details),
            # By id, because a name that it does not know would leave the ticket in no queue.
            "assignment_group": self._group_id(group),
            "correlation_id": ticketing.checked_reference(draft.reference),
            "correlation_display": records.stamp(draft.queue, draft.requester.email),
        }
        if caller := self._user_id(draft.requester):
            values[table.layout.requester_field] = caller
        if draft.urgent:
            values |= records.urgent_values({})
        if self._settings.legal_entity_field and draft.legal_entity:
            values[self._settings.legal_entity_field] = draft.legal_entity
        row = self._api.insert(queue.table, values, table.fields)

        # A field that the account may not write is dropped without a word.
        ticket = table.ticket(row)
        whole = value(row, "description").split() == values["description"].split()
        whole = whole or ticketing.after_write(
            ticket.key, "details", lambda: self._add_comment(table, row, details)
        )
        tied = ticket.requester_email == draft.requester.email
        return ticket.model_copy(
            update={"details_missing": not whole, "on_behalf": ticket.on_behalf and tied}
        )

    def find(self, reference: str) -> Ticket | None:
        query = equals("correlation_id", ticketing.checked_reference(reference))
        found = [t for table in self._tables.values() for t in self._search(table, query)]
        return next((ticket for ticket in reversed(found) if ticket.reference == reference), None)

    def get(self, key: str) -> Ticket | None:
        found = self._locate(key)
        return found[0].ticket(found[1]) if found else None

    def owned_by(self, person: Employee) -> list[Ticket]:
        if not client.searchable(person.email):
            raise RefusedError("ServiceNow cannot be searched for this address.")
        since = _time(datetime.now(UTC) - ticketing.RECENT - ticketing.ANY_TIME_ZONE)
        found = []
        for table in self._tables.values():
            whose = equals(f"{table.layout.requester_field}.email", person.email)
            named = f"correlation_displayENDSWITH{records.stamp_ending(person.email)}"
            found += self._search(table, f"{whose}^OR{named}^active=true^ORsys_updated_on>={since}")
        return ticketing.current_for(person, found)

    def created_between(self, start: datetime, end: datetime) -> list[Ticket]:
        low, high = _time(start - ticketing.ANY_TIME_ZONE), _time(end + ticketing.ANY_TIME_ZONE)
        query = f"sys_created_on>={low}^sys_created_on<={high}"
        found = (t for table in self._tables.values() for t in self._search(table, query))
        return ticketing.newest_first(ticket for ticket in found if start <= ticket.created < end)

    def history(self, start: datetime, end: datetime) -> list[PastTicket]:
        query = f"sys_created_on>={_time(start)}^sys_created_on<={_time(end)}"
        ordinary = {
            queue.table
            for name, queue in self._settings.queues.items()
            if not ticketing.is_restricted(name)
        }
        found = [
            (ticket.created, table.past(row))
            for table in (self._tables[name] for name in sorted(ordinary))
            for row in self._api.rows(table.table, query, table.fields)
            if (ticket := table.ticket(row)).state == "done"
        ]
        return [past for _, past in sorted(found, key=lambda pair: pair[0], reverse=True)]

    def comments(self, key: str) -> list[Comment]:
        table, row = self._existing(key)
        sys_id = value(row, "sys_id")
        entries = [
            entry
            for entry in self._api.rows(
                "sys_journal_field",
                f"{equals('element_id', sys_id)}^element=comments",
                "sys_id,element,element_id,value,sys_created_by,sys_created_on",
            )
            if (value(entry, "element_id"), value(entry, "element")) == (sys_id, "comments")
        ]
        # Without the right to read the journal it comes back empty, but the row still shows it.
        if not entries and client.label(row, "comments").strip():
            raise RefusedError(f"ServiceNow does not let us read the comments of {table.table}.")
        comments = (self._comment(entry, table.caller_login(row)) for entry in entries)
        return sorted(comments, key=lambda comment: comment.at)

    def comment(self, key: str, author: Employee, text: str) -> None:
        table, row = self._existing(key)
        self._add_comment(table, row, f"{ticketing.named(author)} wrote:\n\n{text}")
        if table.awaits_caller(row):  # only the caller's own update would end that
            ticketing.after_write(key, "hand back", lambda: self._hand_back(table, row))

    def attach(self, key: str, name: str, content: bytes) -> None:
        table, row = self._existing(key)
        self._api.write(
            "POST",
            "/attachment/file",
            params={
                "table_name": table.table,
                "table_sys_id": value(row, "sys_id"),
                "file_name": name,
            },
            content=content,
            headers={"Content-Type": mimetypes.guess_type(name)[0] or "application/octet-stream"},
        )

    def cancel(self, key: str) -> None:
        table, row = self._existing(key)
        if not ticketing.can_be_cancelled(key, table.ticket(row)):
            return
        values = table.layout.cancel_fields | {"state": table.layout.cancelled_states[0]}
        changed = self._api.update(table.table, value(row, "sys_id"), values, "state")
        if value(changed, "state") != values["state"]:
            raise RefusedError(f"ServiceNow does not let us cancel {key}.")

    def make_urgent(self, key: str) -> None:
        table, row = self._existing(key)
        if (
            not table.ticket(row).urgent
            and not self._set(table, row, records.urgent_values(row)).urgent
        ):
            raise RefusedError(f"ServiceNow does not let us raise the urgency of {key}.")

    def reopen(self, key: str) -> None:
        table, row = self._existing(key)
        if not ticketing.can_be_reopened(key, table.ticket(row)):
            return
        if value(row, "state") not in table.layout.reopenable_states:
            raise RefusedError(f"{key} is closed for good.")
        if self._set(table, row, table.layout.reopen_fields).state == "done":
            raise RefusedError(f"ServiceNow does not let us reopen {key}.")

    def checks(self) -> list[Check]:
        return servicenow_checks(self._api, self._settings, self._tables)

    def _set(self, table: TableRecords, row: RecordRow, values: dict[str, str]) -> Ticket:
        """The ticket afterwards, since a write that is not allowed is dropped without a word."""
        return table.ticket(
            self._api.update(table.table, value(row, "sys_id"), values, table.fields)
        )

    def _search(self, table: TableRecords, query: str) -> list[Ticket]:
        rows = self._api.rows(table.table, query, table.fields)
        return ticketing.newest_first(map(table.ticket, rows))

    def _locate(self, key: str) -> tuple[TableRecords, RecordRow] | None:
        if not self.recognises(key):
            return None
        for table in self._tables.values():
            query = equals("number", key.upper())
            fields = ",".join([table.fields, "comments", *table.layout.awaiting_caller])
            for row in self._api.sample(table.table, query, fields, 2):
                if value(row, "number") == key.upper():
                    return table, row
        return None

    def _existing(self, key: str) -> tuple[TableRecords, RecordRow]:
        return ticketing.existing(key, self._locate(key))

    def _user_id(self, person: Employee) -> str | None:
        if not client.searchable(person.email):
            return None
        query = f"{equals('email', person.email)}^active=true"
        users = self._api.sample("sys_user", query, "sys_id,email")
        exact = [user for user in users if value(user, "email").lower() == person.email]
        return value(exact[0], "sys_id") if len(exact) == 1 else None

    def _add_comment(self, table: TableRecords, row: RecordRow, text: str) -> None:
        entry = f"{inert(text)}\n\n{_SIGNATURE}"
        key, before = value(row, "number"), client.label(row, "comments")
        sys_id = value(row, "sys_id")
        changed = self._api.update(table.table, sys_id, {"comments": entry}, "comments")
        if client.label(changed, "comments") != before:
            return
        # Either the write was ignored, or the reply does not show the journal yet.
        try:
            _, changed = self._existing(key)
        except DeskhandError as error:
            raise OutcomeUnknownError(f"The comment on {key} could not be confirmed.") from error
        if client.label(changed, "comments") == before:
            raise RefusedError(f"ServiceNow does not let us comment on {key}.")

    def _hand_back(self, table: TableRecords, row: RecordRow) -> None:
        layout, shown = table.layout, ",".join(table.layout.awaiting_caller)
        changed = self._api.update(
            table.table, value(row, "sys_id"), layout.back_with_agents, shown
        )
        if table.awaits_caller(changed):
            raise RefusedError("ServiceNow does not let us take the ticket off hold.")

    def _comment(self, entry: RecordRow, caller: str) -> Comment:
        login, text = value(entry, "sys_created_by"), value(entry, "value")
        ours = login.lower() == self._settings.username.lower() and text.endswith(_SIGNATURE)
        return Comment(
            id=value(entry, "sys_id"),
            author=self._name_of(login),
            text=client.readable(text.removesuffix(_SIGNATURE) if ours else text),
            at=client.moment(entry, "sys_created_on"),
            ours=ours,
            by_requester=bool(caller) and login.lower() == caller,
        )

    def _look_up_name(self, login: str) -> str:
        if not client.searchable(login):
            return login
        users = self._api.sample("sys_user", equals("user_name", login), "user_name,name")
        return next((value(u, "name") for u in users if value(u, "user_name") == login), login)


def _time(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S}"
