"""A generated month of the sandbox company, as the very records that a running desk stores."""

import csv
import io
import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

from deskhand.domain.base import Frozen
from deskhand.domain.decisions import Exchange, Request, RouterDecision
from deskhand.domain.inbound import Address, digest
from deskhand.domain.outgoing import Feedback, Offer, Outgoing
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker
from deskhand.domain.replies import Reply, Source
from deskhand.domain.tickets import Ticket
from deskhand.operations.report.period import ReportPeriod
from deskhand.operations.report.records import Stored
from deskhand.operations.report.review import Evidence
from deskhand.store.cases import Case
from deskhand.store.table import DAY, Key, Record
from deskhand.store.threads import Delivery, Turn
from deskhand.store.trace import Trace
from deskhand.store.waits import Wait
from deskhand.tools.effects import Audit

_PEOPLE = 6000
_HOUR = 3600


class Theme(Frozen):
    asked: list[str]
    filed: list[str] = []
    requests: int
    tickets: int = 0
    fails: float = 0
    page: tuple[str, str, str] | None = None  # path, title and section
    workflow: str = ""
    tool: str = ""
    confidential: bool = False


def themes() -> list[Theme]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["theme"]
    return [Theme.model_validate(theme) for theme in listed]


class SampleMonth:
    def __init__(self, period: ReportPeriod, now: float) -> None:
        self._period, self._now = period, now
        self._random = random.Random(8)
        self._tickets: list[Ticket] = []
        self._requests = 0
        weekdays = ((period.first + timedelta(day)).weekday() for day in range(period.days))
        self._busy = list(accumulate((13, 11, 10, 10, 8, 1, 1)[weekday] for weekday in weekdays))
        self._themes = themes()

    @property
    def evidence(self) -> Evidence:
        """Its tickets exist once its records have been read."""

        def created_between(start: datetime, end: datetime) -> list[Ticket]:
            return [ticket for ticket in self._tickets if start <= ticket.created < end]

        return Evidence(self._stored(), {"MOCK Jira": created_between})

    def export(self) -> str:
        """The month as a Jira export would show it, had there been no desk."""
        rows = sorted(
            (self._moment(), self._random.choice(theme.filed + theme.asked), self._person())
            for theme in self._themes
            for _ in range(theme.requests // 3 + theme.tickets * 2)
        )
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["Issue key", "Summary", "Reporter", "Created"])
        for number, (at, summary, person) in enumerate(rows, start=1):
            created = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M}"
            writer.writerow([f"MOCK-JIRA-{number:03}", summary, person, created])
        return text.getvalue()

    def _stored(self) -> Iterator[Stored]:
        for theme in self._themes:
            for _ in range(theme.tickets):
                self._file(self._person(), self._moment(), self._random.choice(theme.filed))
            for _ in range(theme.requests):
                for kind, record in self._request(theme):
                    yield Key(f"{kind}#sample"), record.owner, record.model_dump_json()

    def _request(self, theme: Theme) -> Iterator[tuple[str, Record]]:
        chance, turn = self._random.random, self._turn(theme)
        events: list[dict[str, Any]] = [
            {"name": "MODEL_CALL", "cost_usd": self._random.uniform(0.001, 0.004)} for _ in range(2)
        ]
        yield "turn", turn
        failed, spoke_up = chance() < theme.fails, chance() < 0.45
        if theme.workflow:
            case = self._case(theme, turn, confirmed=spoke_up and not failed)
            if theme.tool == "create_ticket":
                wait = self._approval(case)
                yield "wait", wait
                case.ended = "finished" if wait.outcome else ""
                if wait.outcome == "approved":
                    yield "audit", self._audit(turn, theme.tool, queue="general")
            yield "case", case
        if theme.confidential:
            yield "audit", self._audit(turn, "hand_off", queue="hr")
        elif theme.tool and theme.tool != "create_ticket":
            yield "audit", self._audit(turn, theme.tool)
        elif theme.page and spoke_up:
            events.append({"name": "FEEDBACK", "helped": not failed, "about": turn.id})
        elif not theme.page and not theme.tool:
            events.append({"name": "ANSWER", "cited": [], "restricted": False})
            if spoke_up:
                yield "audit", self._audit(turn, "hand_off", queue="general")
        if failed and spoke_up:
            yield "audit", self._audit(turn, "hand_off", queue="general")
        elif failed:
            later = turn.at + self._random.uniform(_HOUR, 4 * DAY)
            self._file(turn.owner, later, self._random.choice(theme.filed))
        yield "events", Trace(events=[{**e, "request_id": turn.id, "at": turn.at} for e in events])

    def _turn(self, theme: Theme) -> Turn:
        self._requests += 1
        request_id, person, at = digest(str(self._requests)), self._person(), self._moment()
        request = Request(route="knowledge", text=self._random.choice(theme.asked))
        outgoing = Outgoing(reply=Reply(text="(sample)"))
        if theme.page:
            path, title, section = theme.page
            source = Source(path=path, title=title, section=section)
            helped = Offer(id="yes", label="", action=Feedback(helped=True, about=request_id))
            outgoing = Outgoing(reply=Reply(text="(sample)", sources=(source,)), offers=(helped,))
        elif theme.confidential:
            request = Request(route="human", target="hr", text=request.text)
        elif target := theme.workflow or theme.tool:
            route = "workflow" if theme.workflow else "action"
            request = request.model_copy(update={"route": route, "target": target})
        posted_at = at + self._random.lognormvariate(1.1 if theme.page else 0.8, 0.35)
        return Turn(
            id=request_id,
            request_id=request_id,
            address=Address("web", person),
            at=at,
            owner=person,
            decision=RouterDecision(requests=(request,)),
            heard=[Exchange(role="employee", text=request.text, route=request.route)],
            deliveries=[Delivery(outgoing=outgoing, parts=[], post_ids=["1"], posted_at=posted_at)],
        )

    def _case(self, theme: Theme, turn: Turn, *, confirmed: bool) -> Case:
        person = Employee(id=turn.owner, email=turn.owner, name=turn.owner, status="active")
        return Case(
            id=turn.id,
            workflow=theme.workflow,
            asker=Asker(person=person, address=turn.address),
            request_id=turn.id,
            started=turn.at,
            values={"resolved": "yes"} if confirmed and theme.workflow == "vpn" else {},
            ended="finished",
        )

    def _approval(self, case: Case) -> Wait:
        deadline = case.started + 96 * _HOUR
        decided_at = min(case.started + self._random.lognormvariate(1.6, 1.5) * _HOUR, deadline)
        outcome = "approved" if self._random.random() < 0.9 else "rejected"
        outcome = "expired" if decided_at == deadline else outcome
        return Wait(
            id=case.id,
            kind="approval",
            case=case.id,
            workflow=case.workflow,
            opened=case.started,
            deadline=deadline,
            text="",
            choices=(),
            deciders={},
            outcome=outcome if decided_at < self._now else "",
            decided_at=decided_at,
        )

    def _audit(self, turn: Turn, tool: str, queue: str = "") -> Audit:
        key = self._file(turn.owner, turn.at, "(sample)", reference=turn.id) if queue else ""
        return Audit(
            at=turn.at,
            request_id=turn.id,
            tool=tool,
            asked_by=turn.owner,
            channel="web",
            chosen_by="desk",
            verified_by="chat sign-in",
            confirmed=False,
            approved_by="",
            outcome="done",
            changed={"queue": queue, "ticket": key} if queue else {},
        )

    def _file(self, person: str, at: float, summary: str, reference: str = "") -> str:
        created = datetime.fromtimestamp(at, UTC)
        ticket = Ticket(
            key=f"MOCK-JIRA-{len(self._tickets) + 1:03}",
            summary=summary,
            requester_email=person,
            state="open",
            status="Open",
            reference=reference,
            created=created,
            updated=created,
        )
        self._tickets.append(ticket)
        return ticket.key

    def _person(self) -> str:
        return f"person{self._random.randrange(_PEOPLE)}@abc.example"

    def _moment(self) -> float:
        """In office hours: mostly early in the week, and seldom at its end."""
        [day] = self._random.choices(range(self._period.days), cum_weights=self._busy)
        return self._period.start + day * DAY + self._random.uniform(8, 18) * _HOUR
