"""A row of a task table as a ticket."""

import re

from deskhand.config.connectors import ServiceNowSettings, ServiceNowTable
from deskhand.connectors import ticketing
from deskhand.connectors.servicenow.client import RecordRow, label, moment, value
from deskhand.domain.tickets import PastTicket, Queue, Ticket

_FIELDS = (
    "sys_id,number,short_description,description,state,approval,assignment_group,impact,urgency,"
    "correlation_id,correlation_display,sys_created_by,sys_created_on,sys_updated_on"
)
_APPROVALS = {"requested": "pending", "approved": "approved", "rejected": "declined"}
_URGENT = {"impact": "2", "urgency": "1"}  # the instance works out the priority from these


def urgent_values(row: RecordRow) -> dict[str, str]:
    """Those that the row is below. The highest is 1."""
    return {field: level for field, level in _URGENT.items() if value(row, field) != "1"}


def stamp_ending(email: str) -> str:
    return f":{email};"  # closed, so that an address cut short by the field's length is no address


def stamp(queue: Queue, email: str) -> str:
    """For correlation_display, which no text of a user's reaches."""
    return f"deskhand:{queue}{stamp_ending(email)}"


class TableRecords:
    def __init__(self, settings: ServiceNowSettings, table: str) -> None:
        self._settings = settings
        self.table = table
        self.layout = settings.tables.get(table) or ServiceNowTable()
        who = self.layout.requester_field
        self.fields = f"{_FIELDS},{who},{who}.email,{who}.user_name"

    def caller_login(self, row: RecordRow) -> str:
        """Empty when the caller is nobody, or our own account."""
        login = value(row, f"{self.layout.requester_field}.user_name").lower()
        return "" if login == self._settings.username.lower() else login

    def awaits_caller(self, row: RecordRow) -> bool:
        signs = self.layout.awaiting_caller
        return bool(signs) and all(value(row, field) == sign for field, sign in signs.items())

    def ticket(self, row: RecordRow) -> Ticket:
        us, who = self._settings.username.lower(), self.layout.requester_field
        ours = value(row, "sys_created_by").lower() == us
        stamped = ours and re.fullmatch(
            r"deskhand:([\w-]+):(.+);", value(row, "correlation_display")
        )
        queue, named = stamped.groups() if stamped else (None, None)
        # Left empty, the field may default to whoever created the row, which is us.
        has_caller = bool(value(row, who)) and value(row, f"{who}.user_name").lower() != us
        address = value(row, f"{who}.email").lower() or None
        return Ticket.model_validate(
            {
                "key": value(row, "number"),
                "url": f"{self._settings.instance}/{self._page(row)}",
                "summary": value(row, "short_description"),
                "requester_email": address if has_caller or not named else named,
                "state": self._state(row),
                "status": label(row, "state"),
                "approval": _APPROVALS.get(value(row, "approval"), "none"),
                "queue": queue or self._queue_of(row),
                "urgent": value(row, "urgency") == _URGENT["urgency"],
                "reference": value(row, "correlation_id") if ours else "",
                "created": moment(row, "sys_created_on"),
                "updated": moment(row, "sys_updated_on"),
                "on_behalf": has_caller or not named or address == named,
            }
        )

    def past(self, row: RecordRow) -> PastTicket:
        ticket, queue = self.ticket(row), self._queue_of(row)
        return PastTicket(
            summary=ticket.summary,
            # One of ours is mostly our own words.
            description="" if ticket.reference else value(row, "description"),
            team=queue or label(row, "assignment_group"),
            restricted=ticketing.is_restricted(queue, ticket.queue),
        )

    def _page(self, row: RecordRow) -> str:
        return f"sp?id=ticket&table={self.table}&sys_id={value(row, 'sys_id')}"

    def _state(self, row: RecordRow) -> str:
        state, layout = value(row, "state"), self.layout
        undecided = value(row, "approval") in ("requested", "cancelled")
        if state in layout.cancelled_states or (state in layout.done_states and undecided):
            return "cancelled"
        if state in layout.done_states:
            return "done"
        return "open" if state in layout.new_states else "in_progress"

    def _queue_of(self, row: RecordRow) -> Queue | None:
        group = label(row, "assignment_group").lower()
        there = [
            name
            for name, queue in self._settings.queues.items()
            if queue.table == self.table and queue.assignment_group.lower() == group
        ]
        return "general" if "general" in there else next(iter(there), None)
