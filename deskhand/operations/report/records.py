"""One pass over the desk's records, in no order. Only a trail of each request is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Flag, auto
from math import inf
from sys import intern

from deskhand.domain.awaited import AwaitsDetails
from deskhand.domain.decisions import TO_TICKET
from deskhand.domain.outgoing import Serve
from deskhand.domain.replies import Source
from deskhand.features.tickets.records import Filed
from deskhand.operations.report.period import ReportPeriod
from deskhand.operations.report.ticket_tools import FILING_TOOLS
from deskhand.runtime.events import Event
from deskhand.store import admin_log
from deskhand.store.cases import Case
from deskhand.store.matters import StoredMatter
from deskhand.store.table import Key
from deskhand.store.threads import Delivery, Turn
from deskhand.store.trace import REPORTED, Trace
from deskhand.store.waits import Wait
from deskhand.tools.effects import Audit

type Stored = tuple[Key, str, str]  # as `Table.written_on` gives it

KEPT_CHARACTERS = 300
_INCIDENTAL_TOOLS = ("announce_recovery", "report_outage")  # they do nothing for the asker
_IDLE_ROUTES = ("smalltalk", "out_of_scope", "cancel")
_LOOKING_ROUTES = ("approvals", "outage_status")  # answered with no tool and no page
_AT_FIX = AwaitsDetails(stage="fix")


class Mark(Flag):
    """What the records say happened to a request."""

    NONE = 0
    HEARD = auto()  # it began with a message that was routed
    IDLE = auto()  # small talk, off topic, or "never mind"
    UNSURE = auto()  # the desk offered a choice
    RESTRICTED = auto()
    WANTS_PERSON = auto()  # and asks for nothing else
    QUESTION = auto()  # each has an answer of its own, whatever matter it is asked in
    INCOMPLETE = auto()  # the desk asked for a missing detail, in a record that names no matter
    UNFINISHED = auto()  # it was left on the way to a ticket
    FAULT = auto()  # the documents were searched for a fix, perhaps more than once
    SECURITY = auto()
    ANSWERED = auto()
    NOT_FOUND = auto()
    CHECKED = auto()  # a tool looked, and found nothing to change
    CHANGED = auto()
    BLOCKED = auto()  # a tool refused or failed
    DRY_RUN = auto()
    WORKFLOW = auto()
    RUNNING = auto()
    HELPED = auto()
    NOT_HELPED = auto()
    HANDED_OFF = auto()
    IN_OUTAGE = auto()  # joined to an incident that people are working on


@dataclass(slots=True)
class Trail:
    """What one request id left behind."""

    marks: Mark = Mark.NONE
    at: float = inf
    replied_at: float = inf
    person: str = ""
    conversation: str = ""
    target: str = ""  # the tool or workflow that it was routed to
    text: str = ""
    unserved: str = ""  # the part of the message for which a person was offered
    guide: Source | None = None  # the first source of the answer
    ticket: str = ""
    follows: str = ""  # the request whose button it pressed, or whose matter it carried on
    matters: tuple[str, ...] = ()  # those that it was about
    unserved_in: str = ""  # the matter in which a person was offered


@dataclass(frozen=True, slots=True)
class Beginning:
    """Where a matter began."""

    request_id: str
    query: str
    person: str
    conversation: str
    separate: bool  # a fault or a request, and so one of its own even if a button began it


@dataclass(frozen=True, slots=True)
class Approval:
    workflow: str
    outcome: str
    seconds: float


@dataclass
class Records:
    period: ReportPeriod
    low: float  # records from `low` to `high` can bear on a request in the period
    high: float
    confidential: str  # what a conversation remembers in place of an HR matter
    trails: dict[str, Trail] = field(default_factory=lambda: defaultdict(Trail))
    beginnings: dict[str, Beginning] = field(default_factory=dict)  # by matter
    cited: set[str] = field(default_factory=set)  # paths
    filed: set[str] = field(default_factory=set)  # keys of the tickets that the desk filed
    changes: Counter[str] = field(default_factory=Counter)  # by tool
    approvals: list[Approval] = field(default_factory=list)
    cost_usd: float = 0
    model_calls: int = 0
    unpriced_calls: int = 0
    _guides: dict[tuple[str, str], Source] = field(default_factory=dict)

    def read(self, stored: Iterable[Stored]) -> None:
        for key, _, data in stored:
            match key.kind:
                case "turn":
                    self._turn(Turn.model_validate_json(data))
                case "matters":
                    self._matter(StoredMatter.model_validate_json(data))
                case "events":
                    for event in Trace.model_validate_json(data).events:
                        if event["name"] in REPORTED:  # only these get a trace listed
                            self._event(event)
                case "case":
                    self._case(Case.model_validate_json(data))
                case "wait":
                    self._wait(Wait.model_validate_json(data))
                case "audit" if key.partition != admin_log.PARTITION:
                    self._audit(Audit.model_validate_json(data))
                case "person" if key.sort.startswith("filed#"):
                    filed = Filed.model_validate_json(data)
                    if self._bears(filed.at):
                        self.filed.add(filed.key)

    def _bears(self, at: float) -> bool:
        return self.low <= at < self.high

    def _within(self, at: float) -> bool:
        return self.period.start <= at < self.period.end

    def _turn(self, turn: Turn) -> None:
        if not self._bears(turn.at):
            return
        trail = self.trails[turn.request_id]
        trail.at = min(trail.at, turn.at)
        if turn.decision and turn.decision.requests and turn.heard:
            requests = turn.decision.requests
            trail.marks |= Mark.HEARD
            trail.person, trail.conversation = intern(turn.owner), intern(turn.address.key)
            trail.text = " ".join(dict.fromkeys(r.text for r in requests))[:KEPT_CHARACTERS]
            trail.target = "" if turn.decision.unsure else intern(requests[0].target)
            if turn.decision.unsure:
                trail.marks |= Mark.UNSURE
            withheld = any(said.text == self.confidential for said in turn.heard)
            if withheld or any(request.target == "hr" for request in requests):
                trail.marks |= Mark.RESTRICTED
            elif all(said.route in _IDLE_ROUTES for said in turn.heard):
                trail.marks |= Mark.IDLE
            elif all(said.route == "human" for said in turn.heard):
                trail.marks |= Mark.WANTS_PERSON
            elif all(said.route == "knowledge" for said in turn.heard):
                trail.marks |= Mark.QUESTION
            elif all(said.route in _LOOKING_ROUTES for said in turn.heard):
                trail.marks |= Mark.CHECKED
            # An answer to a workflow's question gets no reply of its own.
            trail.matters += tuple(r.matter for r in requests if r.choice and r.matter)
        for delivery in turn.deliveries:
            if delivery.post_ids:
                self._delivery(turn, trail, delivery)

    def _matter(self, stored: StoredMatter) -> None:
        matter = stored.matter
        fault = matter.route in TO_TICKET
        self.beginnings[matter.id] = Beginning(
            matter.request_id,
            "" if matter.personal else matter.query[:KEPT_CHARACTERS],
            intern(stored.owner),
            intern(stored.address.key),
            separate=fault,
        )
        if not self._bears(matter.opened):
            return
        left = matter.outcome in ("open", "dropped") and matter.awaits != _AT_FIX
        applies = {
            Mark.RESTRICTED: matter.personal,
            Mark.IDLE: matter.outcome == "merged",
            Mark.FAULT: fault,
            Mark.UNFINISHED: fault and left,
            Mark.SECURITY: matter.route == "security",
        }
        for mark in filter(applies.get, applies):
            self.trails[matter.request_id].marks |= mark

    def _delivery(self, turn: Turn, trail: Trail, delivery: Delivery) -> None:
        outgoing, sources = delivery.outgoing, delivery.outgoing.reply.sources
        trail.replied_at = min(trail.replied_at, delivery.posted_at)
        if self._within(turn.at):
            self.cited.update(source.path for source in sources)
        if sources and outgoing.reply.personal and any(o.id == "no" for o in outgoing.offers):
            trail.marks |= Mark.RESTRICTED
        if outgoing.matter and not outgoing.repeats:
            trail.matters += (outgoing.matter,)
        if not outgoing.matter and outgoing.awaits and outgoing.awaits.kind == "field":
            trail.marks |= Mark.INCOMPLETE
        if delivery.used_by:
            self.trails[delivery.used_by].follows = turn.request_id
        # A receipt cites its policy too, but only an answer or a fix asks whether it helped.
        # The nearest section is no answer: there "yes" asks for a person.
        asks = any(o.action.kind == "feedback" and o.id == "yes" for o in outgoing.offers)
        if sources and (asks or outgoing.awaits == _AT_FIX):
            first = self._guides.setdefault((sources[0].path, sources[0].section), sources[0])
            trail.guide = trail.guide or first
            trail.marks |= Mark.ANSWERED
        for offer in outgoing.offers if turn.heard else ():
            if offer.id == "person" and isinstance(offer.action, Serve):
                trail.unserved = trail.unserved or offer.action.request.text[:KEPT_CHARACTERS]
                trail.unserved_in = trail.unserved_in or outgoing.matter

    def _event(self, event: Event) -> None:
        if event["name"] == "MODEL_CALL" and self._within(event["at"]):
            self.model_calls += 1
            self.cost_usd += event.get("cost_usd") or 0
            self.unpriced_calls += event.get("cost_usd") is None
        if not self._bears(event["at"]):
            return
        if event["name"] == "FEEDBACK":
            self.trails[event["about"]].marks |= Mark.HELPED if event["helped"] else Mark.NOT_HELPED
        elif event["name"] == "ANSWER" and (event["restricted"] or not _is_an_answer(event)):
            mark = Mark.RESTRICTED if event["restricted"] else Mark.NOT_FOUND
            self.trails[event["request_id"]].marks |= mark
        elif event["name"] == "OUTAGE_REPORT":
            self.trails[event["request_id"]].marks |= Mark.IN_OUTAGE
        elif event["name"] == "MCP_TOOL_CALL":
            self._tool(event["request_id"], event["tool"], event["outcome"], event["facts"])

    def _audit(self, audit: Audit) -> None:
        if audit.outcome == "done" and self._within(audit.at):
            self.changes[audit.tool] += 1
        if self._bears(audit.at):
            self._tool(audit.request_id, audit.tool, audit.outcome, dict(audit.changed))

    def _tool(self, request_id: str, tool: str, outcome: str, facts: dict[str, object]) -> None:
        if tool in _INCIDENTAL_TOOLS:
            return
        trail = self.trails[request_id]
        if facts.get("queue") == "hr":
            trail.marks |= Mark.RESTRICTED
        files = tool in FILING_TOOLS or "queue" in facts
        # The human contact hears of a hand-off even when it leaves no ticket.
        if tool == "hand_off" or (files and outcome in ("done", "checked", "confirming")):
            trail.marks |= Mark.HANDED_OFF
            trail.ticket = trail.ticket or str(facts.get("ticket", ""))
        elif outcome in ("refused", "failed"):
            trail.marks |= Mark.BLOCKED
        elif outcome == "dry_run":
            trail.marks |= Mark.DRY_RUN
        elif outcome == "checked":
            trail.marks |= Mark.CHECKED
        elif outcome == "done":
            trail.marks |= Mark.CHANGED

    def _case(self, case: Case) -> None:
        if not self._bears(case.started):
            return
        trail = self.trails[case.request_id]
        trail.marks |= Mark.WORKFLOW
        if not case.ended:
            trail.marks |= Mark.RUNNING
        if case.rehearsal:
            trail.marks |= Mark.DRY_RUN
        if resolved := case.values.get("resolved"):
            trail.marks |= {"yes": Mark.HELPED, "no": Mark.NOT_HELPED}.get(resolved, Mark.NONE)

    def _wait(self, wait: Wait) -> None:
        if wait.kind == "approval" and self._within(wait.opened):
            outcome = wait.outcome or ("waiting" if wait.open else "expired")
            self.approvals.append(Approval(wait.workflow, outcome, wait.decided_at - wait.opened))


def _is_an_answer(event: Event) -> bool:
    """The nearest section is none. Records of format 1 do not say how sure it was."""
    return bool(event["cited"] and event.get("sure", True))
