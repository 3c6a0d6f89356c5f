"""A case is one run of a workflow. What people wrote stays here, out of the state machine."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from deskhand.config.schema import Config
from deskhand.config.texts import quoted
from deskhand.domain.base import Frozen
from deskhand.domain.decisions import ToolCall
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker
from deskhand.runtime import aws, events
from deskhand.runtime.environment import variable
from deskhand.store.orders import Order
from deskhand.store.table import DAY, Key, Record, Table, in_seconds
from deskhand.store.timers import Timers
from deskhand.text.plain import one_line

_STARTS_WITHIN = 120
_WATCHED_EVERY = 900


class Case(Record):
    id: str  # also the execution's name
    workflow: str
    asker: Asker
    request_id: str
    started: float
    rehearsal: bool = False  # a dry run: no code, no approver, no change
    proposed: ToolCall | None = None
    order: Order | None = None  # if it runs a service
    owners: tuple[str, ...] = ()  # of what is asked for
    insist: bool = False
    values: dict[str, str] = {}  # answers and findings, for texts
    log: dict[str, str] = {}  # what happened, by step, for a ticket
    wait: str = ""  # the latest
    # Proof. Only the approval function sets these, and the gate relies on them.
    verified: bool = False
    confirmed: bool = False
    approved_by: str = ""  # of the latest approval
    approvers: list[str] = []  # of each so far
    ended: str = ""  # how
    wound_up: bool = False  # its last wait is closed, and the requester has been told

    @property
    def name(self) -> str:
        """Of its service or workflow."""
        return self.order.service.name if self.order else self.workflow

    @property
    def unsettled_wait(self) -> str:
        """The latest, unless a decision on it has been recorded here."""
        return "" if self.wait in self.log else self.wait

    @property
    def subject(self) -> Employee:
        """Whom it is for."""
        return self.order.subject if self.order else self.asker.person

    def title(self, config: Config) -> str:
        return self.values.get("title") or config.title_of(self.name)

    @property
    def placeholders(self) -> dict[str, str]:
        return {
            **self.values,
            "name": self.asker.person.name,
            "email": self.asker.person.email,
            "request": one_line(self.asker.text),
            "quoted_request": quoted(self.asker.text),
        }


class Running(Record):
    case: str


class Watch(Frozen):
    """A timer for the approval function."""

    case: str
    due: int


@dataclass(frozen=True)
class Cases:
    table: Table
    config: Config
    rehearsed: frozenset[str]  # the workflows that are in dry run

    def start(
        self,
        about: str,
        workflow: str,
        asker: Asker,
        *,
        subject: str = "",
        proposed: ToolCall | None = None,
        order: Order | None = None,
        owners: tuple[str, ...] = (),
        fields: Mapping[str, object] | None = None,
        insist: bool = False,
        values: dict[str, str] | None = None,
    ) -> tuple[Case, bool]:
        """Start it once, or return the person's running case on this subject. True if joined."""
        new = Case(
            id=f"{workflow}-{about}",
            workflow=workflow,
            asker=asker,
            request_id=events.current().request_id,
            started=time.time(),
            rehearsal=workflow in self.rehearsed,
            proposed=proposed,
            order=order,
            owners=owners,
            insist=insist,
            values=values or {},
            owner=asker.person.email,
            expires=in_seconds((365 + self.config.retention.conversation_days) * DAY),
        )

        def store() -> tuple[Case, bool]:
            stored = self.table.first(case_key(new.id), new)
            if stored.ended:
                return stored, False
            self.watch(stored)
            if other := self._claim(stored, subject):
                self.table.delete(case_key(stored.id))
            return other or stored, bool(other)

        case, joined = self.table.together(store)
        if joined or case.ended:
            return case, joined
        machines = aws.client("stepfunctions")
        with suppress(machines.exceptions.ExecutionAlreadyExists):
            machines.start_execution(
                stateMachineArn=variable("DESKHAND_MACHINE_ARN_PREFIX") + workflow,
                name=case.id,
                input=json.dumps(
                    {"policy": self.config.policy.for_workflows()}
                    | ({"fields": fields} if fields else {})
                ),
            )
        return case, False

    def find(self, case_id: str) -> Case | None:
        return self.table.get(Case, case_key(case_id))

    def get(self, case_id: str) -> Case:
        return _on_record(self.find(case_id))

    def change(self, case_id: str, edit: Callable[[Case], object]) -> Case:
        return _on_record(self.table.change(Case, case_key(case_id), edit))

    def end(self, case_id: str, how: str) -> Case:
        def edit(case: Case) -> None:
            if not case.ended:
                case.ended = how
                # An order's timers need its proof when they fall due.
                last = max(
                    time.time(), *((case.order.due, case.order.ends) if case.order else (0,))
                )
                case.expires = int(last + self.config.retention.conversation_days * DAY)

        return self.change(case_id, edit)

    def running(self, email: str) -> list[Case]:
        return [case for case in self.latest(email) if not case.ended]

    def latest(self, email: str) -> list[Case]:
        """Their last case on each subject, whether or not it has ended."""
        pointers = self.table.between(Running, f"person#{email}", "running#", "running#~")
        cases = (self.find(pointer.case) for _, pointer in pointers)
        return [case for case in cases if case]

    def stop(self, case: Case) -> None:
        aws.client("stepfunctions").stop_execution(executionArn=_execution_arn(case))

    def watch(self, case: Case, after: float = 0) -> None:
        """The times are fixed by the case's start, so that a repeat sets the same timer."""
        now = int(max(time.time(), after))
        due = now + _WATCHED_EVERY - (now - int(case.started)) % _WATCHED_EVERY
        Timers(self.table, "approval").set(case.id, due, Watch(case=case.id, due=due), case.owner)

    def execution(self, case: Case) -> tuple[str, str]:
        """Its status and output. One that was never started has failed."""
        machines = aws.client("stepfunctions")
        try:
            found = machines.describe_execution(executionArn=_execution_arn(case))
        except machines.exceptions.ExecutionDoesNotExist:
            return "RUNNING" if time.time() - case.started < _STARTS_WITHIN else "FAILED", ""
        return found["status"], found.get("output") or ""

    def _is_running(self, case: Case) -> bool:
        """Step Functions has the last word, since the event that ends a case can be lost."""
        if case.order and case.order.state == "scheduled":
            return True
        return not case.ended and self.execution(case)[0] == "RUNNING"

    def _claim(self, case: Case, subject: str) -> Case | None:
        key = running_key(case.owner, case.workflow, subject)
        pointer = self.table.get(Running, key) or Running(case="", owner=case.owner)
        if pointer.case == case.id:
            return None
        other = self.find(pointer.case) if pointer.case else None
        if other and self._is_running(other):
            return other
        waits = self.config.policy.for_workflows()
        longest = waits["approval_seconds"] + waits["question_seconds"]
        longest = max(longest, int(case.order.due - time.time()) if case.order else 0)
        pointer.case, pointer.expires = case.id, in_seconds(longest + 30 * DAY)
        self.table.put(key, pointer)
        return None


def _on_record(case: Case | None) -> Case:
    if not case:
        raise RefusedError("This request is no longer on record.")
    return case


def running_key(email: str, workflow: str, subject: str) -> Key:
    return Key(f"person#{email}", f"running#{workflow}#{subject}")


def case_key(case_id: str) -> Key:
    return Key(f"case#{case_id}")


def _execution_arn(case: Case) -> str:
    machines = variable("DESKHAND_MACHINE_ARN_PREFIX").replace(":stateMachine:", ":execution:")
    return f"{machines}{case.workflow}:{case.id}"
