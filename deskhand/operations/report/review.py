"""Joins the desk's records with the ticket systems' own tickets. It is handed only readers."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from deskhand.domain.errors import DeskhandError
from deskhand.domain.tickets import Ticket
from deskhand.operations.report.contacts import Contact, requests_in
from deskhand.operations.report.coverage import Coverage, Progress
from deskhand.operations.report.period import WEEK, ReportPeriod, day_of
from deskhand.operations.report.records import Records, Stored
from deskhand.operations.report.repeats import mark_repeats
from deskhand.operations.report.triage import Triage, Verdict, cleaned
from deskhand.runtime.wiring import Wiring
from deskhand.store.table import DAY
from deskhand.text.phrases import gist

type TicketReader = Callable[[datetime, datetime], list[Ticket]]


@dataclass(frozen=True)
class Evidence:
    stored: Iterable[Stored]
    ticket_systems: Mapping[str, TicketReader]  # by name

    @classmethod
    def of(cls, wired: Wiring, period: ReportPeriod) -> "Evidence":
        systems = filter(None, (wired.connectors.tickets, wired.connectors.incidents))
        now, waits = time.time(), wired.config.policy.approvals.expire_after_hours * 3600
        kept = max(wired.config.retention.model_dump().values()) * DAY
        first = day_of(max(period.start - WEEK, now - kept))
        last = day_of(min(period.end + WEEK + waits, now))
        stored = wired.table.written_on(
            first + timedelta(n) for n in range((last - first).days + 1)
        )
        return cls(stored, {s.name: s.created_between for s in systems})


@dataclass(frozen=True)
class Review:
    period: ReportPeriod
    now: float
    records: Records
    requests: list[Contact]  # made in the period
    tickets: dict[Contact, Verdict]  # filed in the period, and not by the desk
    systems_read: list[str]
    systems_unread: dict[str, str]  # and why
    coverage: Coverage


def review(
    wired: Wiring, evidence: Evidence, period: ReportPeriod, now: float, progress: Progress
) -> Review:
    # The week before shows who had asked the desk; the week after, what came back.
    low, high = period.start - WEEK, period.end + WEEK
    longest_wait = wired.config.policy.approvals.expire_after_hours * 3600
    triage = Triage(wired, progress)
    pages = triage.coverage.pages  # first, since nothing is safe to show without them
    records = Records(period, low, high + longest_wait, wired.config.texts("history.confidential"))
    records.read(_counting(evidence.stored, progress))
    requests = requests_in(records.trails, records.beginnings)
    records.trails.clear()
    for request in requests:
        page = pages.get(request.guide.path) if request.guide else None
        request.restricted |= bool(page and page.restricted)

    since, until = (datetime.fromtimestamp(at, UTC) for at in (period.start, min(high, now)))
    tickets, unread = _tickets(evidence, since, until, records.filed)
    verdicts = triage.judge(tickets)
    one_problem = {n for n, w in wired.registry.workflows.items() if w.join != "same_words"}
    mark_repeats([*requests, *tickets], one_problem, partial(gist, texts=wired.config.texts))

    def within(contact: Contact) -> bool:
        return period.start <= (contact.at or 0) < period.end

    return Review(
        period=period,
        now=now,
        records=records,
        requests=list(filter(within, requests)),
        tickets={ticket: verdict for ticket, verdict in verdicts.items() if within(ticket)},
        systems_read=[name for name in evidence.ticket_systems if name not in unread],
        systems_unread=unread,
        coverage=triage.coverage,
    )


def _counting(stored: Iterable[Stored], progress: Progress) -> Iterable[Stored]:
    for done, record in enumerate(stored, start=1):
        progress("Reading records", done, 0)
        yield record


def _tickets(
    evidence: Evidence, start: datetime, end: datetime, ours: set[str]
) -> tuple[list[Contact], dict[str, str]]:
    tickets, unread = [], {}
    for name, created_between in evidence.ticket_systems.items():
        try:
            found = created_between(start, end)
        except DeskhandError as error:
            unread[name] = str(error)
            continue
        tickets += [
            Contact(
                id=ticket.key,
                person=(ticket.requester_email or "").lower(),
                at=ticket.created.timestamp(),
                text=cleaned(ticket.summary) or "(no summary)",
                url=ticket.url,
                restricted=ticket.queue == "hr",
            )
            for ticket in found
            if not ticket.reference and ticket.key not in ours
        ]
    return sorted(tickets, key=lambda ticket: (ticket.at, ticket.id)), unread
