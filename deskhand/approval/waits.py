"""Opening a wait, showing it, and settling it once somebody has decided.

What writes here can run inside a caller's `Table.together`, and then shares its one call.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from deskhand.config.texts import Texts, quoted
from deskhand.domain.awaited import AwaitsWorkflow, WaitKind
from deskhand.domain.errors import RefusedError
from deskhand.domain.inbound import Address, digest
from deskhand.domain.outgoing import Note, Outgoing, Settled
from deskhand.domain.replies import Choice, Reply
from deskhand.domain.steps import WaitStep
from deskhand.runtime import aws, events
from deskhand.runtime.services import Services
from deskhand.store.cases import Case
from deskhand.store.outbox import note, note_id, send
from deskhand.store.table import afterwards
from deskhand.store.waits import Wait, enlist, wait_key

WITHDRAW = "withdraw"
OUTCOMES = {"approve": "approved", "reject": "rejected"}
_CHOSEN = {outcome: choice for choice, outcome in OUTCOMES.items()}
_STYLES: dict[str, Any] = {"approve": "primary", "reject": "danger"}


def open_wait(
    services: Services, step: WaitStep, case: Case, kind: WaitKind, **fields: Any
) -> Wait:
    """Store the wait before anybody is asked. A retried step finds it, and brings a new token."""
    now = time.time()
    person = case.asker.person
    blank = Wait(
        **{"deciders": {person.email: person.name}, **fields},
        id=step.id,
        kind=kind,
        case=case.id,
        matter=case.asker.matter,
        workflow=case.name,
        language=case.asker.language,
        tokens={step.token},
        opened=now,
        deadline=now + step.timeout,
        owner=person.email,
        expires=services.kept_until + step.timeout,
    )

    def make_latest(latest: Case) -> None:
        if latest.wait == case.wait:
            latest.wait = step.id

    def store() -> Wait:
        wait = services.table.first(wait_key(step.id), blank)
        if step.token not in wait.tokens:
            wait = change(services, step.id, lambda wait: wait.tokens.add(step.token))
        if wait.outcome:  # a repeat, which must leave any later wait alone
            settle(services, wait)
            return wait
        enlist(services.table, wait)
        if case.unsettled_wait not in ("", wait.id):
            close(services, case.wait, "expired")
        services.cases.change(case.id, make_latest)
        events.emit("APPROVAL_REQUEST", kind=kind, wait=wait.id, workflow=case.name)
        return wait

    return services.table.together(store)


def change(services: Services, wait_id: str, edit: Callable[[Wait], object]) -> Wait:
    if wait := services.table.change(Wait, wait_key(wait_id), edit):
        return wait
    raise RefusedError(services.texts("wait.forgotten"))


def copy_for(
    services: Services, wait: Wait, address: Address, email: str, *, about: str = "", text: str = ""
) -> Note:
    """A note with the wait's buttons. The copy is recorded, so that it can show the outcome."""

    def record(wait: Wait) -> None:
        wait.notes[note_id(f"{wait.id}:{about}", address)] = address.key
        if (address.key, email) not in [(place.key, reader) for place, reader in wait.copies]:
            wait.copies.append((address, email))

    change(services, wait.id, record)
    own = email == wait.owner
    texts = services.texts.within(wait.workflow).in_language(wait.language if own else "")
    choices = (WITHDRAW,) if own and wait.kind == "approval" else wait.choices
    buttons = tuple(
        Choice(id=f"w:{wait.id}:{c}", label=_label(texts, wait, c), style=_STYLES.get(c, "plain"))
        for c in choices
    )
    asking = AwaitsWorkflow(
        wait=wait.id,
        case=wait.case,
        kind=wait.kind,
        workflow=wait.workflow,
        question=wait.question,
        deadline=wait.deadline,
        own=own,
    )
    outgoing = Outgoing(reply=Reply(text=text or wait.text, choices=buttons), awaits=asking)
    marks = {"matter": wait.matter} if own else {"remembered_as": texts("history.colleague")}
    return note(f"{wait.id}:{about}", address, email, outgoing, **marks)


def decide(
    services: Services, wait_id: str, outcome: str, by: str, message: str, reason: str = ""
) -> Wait:
    """The first decision wins. The caller won if `decided_with` is its message."""

    def record(wait: Wait) -> None:
        if wait.open:
            wait.outcome, wait.decided_by, wait.decided_with = outcome, by, message
            wait.decided_at, wait.reason = time.time(), reason

    def store() -> Wait:
        before = services.table.get(Wait, wait_key(wait_id))
        wait = change(services, wait_id, record)
        if won := wait != before:
            fields = {"kind": wait.kind, "wait": wait.id, "outcome": wait.outcome}
            events.emit("WAIT_DECIDED", **fields, seconds=round(wait.decided_at - wait.opened))
        if wait.outcome and not wait.resumed and services.cases.find(wait.case):
            # Only an approval has timers that would come back, and settle it a second time.
            settle(services, wait, mark=wait.kind == "approval" or not won)
        return wait

    return services.table.together(store)


def close(services: Services, wait_id: str, outcome: str) -> None:
    """End a wait that its workflow has left behind."""

    def record(wait: Wait) -> None:
        if not wait.outcome:
            wait.outcome, wait.decided_at, wait.resumed = outcome, time.time(), True

    wait = change(services, wait_id, record)
    enlist(services.table, wait)
    if wait.outcome == outcome:
        send(*_outcomes(services, wait))


def settle(services: Services, wait: Wait, *, mark: bool = True) -> None:
    """Carry a recorded decision to the case, every copy and the workflow. Safe to repeat.

    `mark` costs a write, which spares any later repeat.
    """

    def store() -> None:
        case = services.cases.change(wait.case, lambda case: _record(services, wait, case))
        enlist(services.table, wait)
        send(*_outcomes(services, wait), *_verdict(services, wait, case))
        afterwards(pass_on)

    def pass_on() -> None:
        if wait.outcome == "withdrawn":
            services.cases.stop(services.cases.end(wait.case, "withdrawn"))
        else:
            for token in wait.tokens:  # tries can arrive in any order, and only one token is live
                resume(token, wait.outcome)
        if mark:
            services.conclude(partial(change, services, wait.id, _note_resumed))

    services.table.together(store)


def resume(token: str, outcome: str) -> None:
    machines = aws.client("stepfunctions")
    errors = machines.exceptions
    with suppress(errors.TaskTimedOut, errors.TaskDoesNotExist, errors.InvalidToken):
        machines.send_task_success(taskToken=token, output=json.dumps({"outcome": outcome}))


def what_became_of(services: Services, wait: Wait) -> str:
    texts = services.texts.within(wait.workflow)
    if wait.kind == "question" and wait.outcome in wait.choices:
        return texts("outcome.answered", choice=texts(f"choice.{wait.outcome}"))
    if wait.kind == "consent" and wait.outcome in _CHOSEN:
        return texts("outcome.answered", choice=_label(texts, wait, _CHOSEN[wait.outcome]))
    return texts(f"outcome.{wait.outcome or 'expired'}", name=_decider(wait))


def tell(case: Case, about: str, what: Outgoing | str) -> None:
    send(_to_requester(case, about, what))


def _to_requester(case: Case, about: str, what: Outgoing | str) -> Note:
    return note(about, case.asker.address, case.owner, what, matter=case.asker.matter)


def _note_resumed(wait: Wait) -> None:
    wait.resumed = True


def _verdict(services: Services, wait: Wait, case: Case) -> Iterator[Note]:
    if wait.kind == "approval" and wait.outcome in ("approved", "rejected"):
        texts, title = services.texts.in_language(wait.language), case.title(services.config)
        text = texts(f"approval.{wait.outcome}", approver=_decider(wait), title=title)
        reason = f"\n{quoted(wait.reason)}" if wait.reason else ""
        yield _to_requester(case, f"{wait.id}:decided", text + reason)


def _label(texts: Texts, wait: Wait, choice: str) -> str:
    """An approver approves or rejects, but somebody's own consent says what will happen."""
    if wait.kind == "consent":
        return (choice == "approve" and wait.button) or texts(f"choice.consent_{choice}")
    return texts(f"choice.{choice}")


def _decider(wait: Wait) -> str:
    return wait.deciders.get(wait.decided_by, wait.decided_by)


def _record(services: Services, wait: Wait, case: Case) -> None:
    if case.wait != wait.id:
        return  # a late repeat must not undo what a later wait decided
    outcome = what_became_of(services, wait)
    case.log[wait.id] = outcome if wait.kind in ("code", "approval") else f"{wait.text} {outcome}"
    if wait.kind == "question":
        case.values[wait.question] = wait.outcome
    elif wait.kind == "code":
        case.verified = wait.outcome == "verified"
    elif wait.kind == "consent":
        case.confirmed = wait.outcome == "approved"
    else:
        case.approved_by = wait.decided_by if wait.outcome == "approved" else ""
        if case.approved_by and case.approved_by not in case.approvers:
            case.approvers.append(case.approved_by)


def _outcomes(services: Services, wait: Wait) -> Iterator[Settled]:
    """What replaces the buttons of each copy."""
    for address, email in wait.copies:
        reader = services.speaking(wait.language if email == wait.owner else "")
        yield Settled(
            id=digest(wait.id, "settled", address.key),
            address=address,
            email=email,
            wait=wait.id,
            outcome=what_became_of(reader, wait),
            matter=wait.matter if email == wait.owner else "",
            asked_in=tuple(sent for sent, to in wait.notes.items() if to == address.key),
        )
