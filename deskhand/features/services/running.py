"""Takes an order from its code and approvals to its actions, and undoes them at its end."""

import time
from dataclasses import dataclass

from deskhand.config.service_templates import fill, names_in
from deskhand.config.services import CANCEL_ORDER, FILE_TICKET, Deed
from deskhand.domain.base import Frozen
from deskhand.domain.decisions import HR, ToolCall
from deskhand.domain.errors import RefusedError
from deskhand.domain.inbound import digest
from deskhand.domain.outgoing import Call, Offer
from deskhand.domain.receipts import Receipt
from deskhand.features.services import calls, people
from deskhand.runtime import events
from deskhand.store.cases import Case
from deskhand.store.orders import Order
from deskhand.store.outbox import note, send
from deskhand.store.table import DAY, Key, Record
from deskhand.store.timers import Timers
from deskhand.text.plain import moment
from deskhand.tools.gate import Gate
from deskhand.tools.proof import HAND_OFF
from deskhand.tools.tool import Invocation, amend

_TICKETED = "ticketed"
_MAY_HAVE_HAPPENED = ("begun", "done", "confirming", "unconfirmed", _TICKETED)


class OrderDue(Frozen):
    """A timer for an order's date, or for its end."""

    order: str
    ends: bool = False


class LatestOrder(Record):
    """The last order that gave somebody a thing. An earlier one's end leaves it alone."""

    case: str


def take_step(gate: Gate, case: Case, stopped_at: str = "") -> str:
    """What the state machine does next: "verify", "approve" or "end"."""
    run = _Run(gate, case.id)
    order = run.order
    if stopped_at:
        run.hand_off("proof", run.say(f"service.stopped_at_{stopped_at}"))
    elif order.service.code and not case.verified:
        return "verify"
    elif len(case.approvers) < len(order.approvals):
        return "approve"
    elif order.due > time.time() or order.state:
        run.schedule()
    else:
        run.act()
    return "end"


def run_due(gate: Gate, timer: OrderDue) -> None:
    if not (case := gate.services.cases.find(timer.order)):
        return
    events.current().request_id = case.request_id
    run = _Run(gate, case.id)
    if timer.ends:
        run.undo()
    elif run.move_on("scheduled", "begun"):
        run.act()


def pass_on(gate: Gate, invocation: Invocation, receipt: Receipt) -> None:
    """An action that was picked up again later has turned out to need a person."""
    case = gate.services.cases.find(invocation.case) if invocation.case else None
    if case and case.order and receipt.outcome == "waiting":
        _Run(gate, case.id).hand_off(invocation.id, receipt.for_agent or receipt.text)


@dataclass(frozen=True)
class _Run:
    """Every part is safe to repeat, since the gate makes each change once."""

    gate: Gate
    case_id: str

    @property
    def case(self) -> Case:
        return self.gate.services.cases.get(self.case_id)

    @property
    def order(self) -> Order:
        order = self.case.order
        assert order
        return order

    def schedule(self) -> None:
        case, order, services = self.case, self.order, self.gate.services
        self.move_on("", "scheduled")
        self._set_timer(order.due, ends=False)
        cancel = Call(call=ToolCall(name=CANCEL_ORDER, args={"case": case.id}))
        offer = Offer(id="call_off", label=self.say("service.call_off"), action=cancel)
        when = moment(order.due, services.config.company.zone_of(order.subject))
        text = self.say("service.scheduled", when=when)
        self._tell("scheduled", Receipt(outcome="waiting", text=text, offers=(offer,)))

    def move_on(self, before: str, after: str) -> bool:
        def edit(case: Case) -> None:
            if case.order and case.order.state == before:
                case.order.state = after

        order = self.gate.services.cases.change(self.case_id, edit).order
        return bool(order and order.state == after)

    def act(self) -> None:
        order = self.order
        if order.ends and order.ends < time.time() and not order.outcomes:
            return self._tell("late", Receipt(outcome="refused", text=self.say("service.too_late")))
        if order.ends:  # first, so that a crash never leaves anything without its end
            self._set_timer(order.ends, ends=True)
        for place, action in enumerate(order.service.actions):
            if action.applies(self.order.values, in_doubt=False) and not self._act(place):
                return None
        return self._tell_subject()

    def undo(self) -> None:
        order = self.order
        for place, action in reversed(list(enumerate(order.service.actions))):
            outcome = order.outcomes.get(place)
            if outcome not in _MAY_HAVE_HAPPENED or action.only_reads or self._replaced(place):
                continue
            undo = action.undo if outcome != _TICKETED or action.ticket else None
            receipt = self._do(place, undo, undoes=True) if undo else None
            if not receipt or receipt.outcome not in ("done", "checked", "confirming"):
                receipt = self._file(place, self.say("service.has_ended"), undoes=True)
            if receipt.outcome in ("refused", "failed"):
                self._alert(f"end:{place}", "service.not_undone_alert")
            self._tell(f"end:{place}", receipt)

    def hand_off(self, about: str, why: str) -> None:
        order = self.order
        args = {
            "summary": self.say("service.unfinished_summary"),
            "details": f"{why}\n\n{order.in_full}",
            "queue": HR if order.service.hidden else "general",
        }
        self._tell(f"person:{about}", self._run(f"person:{about}", HAND_OFF, args))

    def say(self, key: str, /, **values: str) -> str:
        order = self.order
        about = {"title": order.service.title, "name": order.subject.name}
        return self.gate.services.texts(key, **about, **values)

    def _act(self, place: int) -> bool:
        """Whether the next action can follow."""
        action = self.order.service.actions[place]
        self._record(place, "begun")
        receipt = self._do(place, action)
        outcome: str = "unconfirmed" if receipt.facts.get("unconfirmed") else receipt.outcome
        if receipt.outcome == "waiting":
            filed = self._file(place, receipt.for_agent or receipt.text)
            receipt = amend(filed, text=f"{receipt.text} {filed.text}".strip())
            outcome = _TICKETED if filed.outcome in ("done", "confirming") else filed.outcome
        self._record(place, outcome, receipt.for_agent or receipt.text)
        if receipt.outcome not in ("refused", "failed"):
            if outcome in _MAY_HAVE_HAPPENED and (key := self._latest_key(place)):
                order, table = self.order, self.gate.services.table
                latest = LatestOrder(case=self.case_id, owner=self.case.owner)
                latest.expires = int(max(order.ends, time.time()) + 400 * DAY)
                table.put(key, latest)
            self._tell(str(place), receipt)
            return outcome != "dry_run"
        self._tell(str(place), amend(receipt, offers=()))
        self.hand_off(str(place), self.say("service.stopped_at_action", number=str(place + 1)))
        return False

    def _do(self, place: int, deed: Deed, *, undoes: bool = False) -> Receipt:
        values = self.order.values
        try:
            args = calls.data(deed.args, values) if deed.tool else {"action": place}
        except RefusedError:
            return Receipt(outcome="failed", text=self.say("tool.bad_arguments"))
        receipt = self._run(f"{place}:{undoes}", deed.tool_name, args, undoes=undoes)
        if deed.tool and deed.reply and receipt.outcome == "done":
            # A server's own answer may still say that it declined.
            own = fill(self.gate.services.texts.translated(deed.reply), values)
            return amend(receipt, text=f"{own}\n{receipt.text}" if receipt.outside_text else own)
        return receipt

    def _file(self, place: int, why: str, *, undoes: bool = False) -> Receipt:
        args = {"action": place, "why": why}
        return self._run(f"ticket:{place}:{undoes}", FILE_TICKET, args, undoes=undoes)

    def _run(self, about: str, tool: str, args: object, *, undoes: bool = False) -> Receipt:
        case = self.case
        invocation = Invocation(
            id=digest(case.id, about),
            call=ToolCall.model_validate({"name": tool, "args": args}),
            asker=case.asker,
            origin="workflow",
            case=case.id,
            undoes=undoes,
            request_id=case.request_id,
        )
        return self.gate.run(invocation)

    def _record(self, place: int, outcome: str, entry: str = "") -> None:
        def edit(case: Case) -> None:
            if case.order and (outcome != "begun" or place not in case.order.outcomes):
                case.order.outcomes[place] = outcome
            if entry:
                case.log[f"action {place}"] = entry

        self.gate.services.cases.change(self.case_id, edit)

    def _latest_key(self, place: int) -> Key | None:
        """Two orders gave the same thing if the same call would take it away."""
        order = self.order
        if not (undo := order.service.actions[place].undo):
            return None
        names = sorted(set(names_in([undo.call, undo.body, undo.args, undo.ticket])))
        what = digest(order.subject.id, str(place), *(str(order.values.get(n)) for n in names))
        return Key(f"ordered#{order.service.name}#{what}")

    def _replaced(self, place: int) -> bool:
        key = self._latest_key(place)
        latest = self.gate.services.table.get(LatestOrder, key) if key else None
        return bool(latest and latest.case != self.case_id)

    def _set_timer(self, due: float, *, ends: bool) -> None:
        timers, timer = (
            Timers(self.gate.services.table, "tools"),
            OrderDue(order=self.case_id, ends=ends),
        )
        timers.set(f"{self.case_id}:{ends}", due, timer, self.case.owner)

    def _tell(self, about: str, receipt: Receipt) -> None:
        asker = self.case.asker
        if receipt.text:
            about, email = f"{self.case_id}:{about}:{receipt.outcome}", asker.person.email
            send(note(about, asker.address, email, receipt.outgoing, matter=asker.matter))

    def _tell_subject(self) -> None:
        case, order = self.case, self.order
        changed = set(order.outcomes.values()) & set(_MAY_HAVE_HAPPENED)
        if changed and order.subject.email != case.owner and not order.service.hidden:
            text = self.say("service.for_you", by=case.asker.person.name, summary=order.summary)
            about, near = f"{case.id}:subject", case.asker.address
            self.gate.services.outbox.pass_on(about, order.subject.email, text, near)

    def _alert(self, about: str, key: str) -> None:
        order = self.order
        text = self.say(key, person=people.shown(order.subject), summary=order.summary)
        near = self.case.asker.address
        self.gate.services.outbox.alert_contact(f"{self.case_id}:{about}", text, near)
