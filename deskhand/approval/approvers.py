"""Approval by somebody else: whom to ask, how to reach them, and when to ask again."""

import secrets
import time
from functools import partial
from typing import Literal

from deskhand.approval import choosing, waits
from deskhand.domain.base import Frozen
from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.domain.inbound import digest
from deskhand.domain.people import Employee
from deskhand.domain.steps import Approve
from deskhand.runtime import events
from deskhand.runtime.environment import variable
from deskhand.runtime.services import Services
from deskhand.store.cases import Case
from deskhand.store.outbox import note, send
from deskhand.store.table import afterwards
from deskhand.store.timers import Timers
from deskhand.store.waits import Wait, wait_key

_HOUR = 3600
MAX_REASON = 500


class Chase(Frozen):
    wait: str
    then: Literal["remind", "nudge", "fall_back", "settle"]
    due: float


def ask(services: Services, step: Approve, case: Case, text: str) -> None:
    texts = services.texts.in_language(case.asker.language)
    policy = services.config.policy.approvals
    if case.rehearsal:
        waits.tell(case, step.id, texts("dry_run.approval"))
        return waits.resume(step.token, "approved")
    earlier = services.table.get(Wait, wait_key(step.id))
    try:
        named = choosing.approvers_for(services, case, step.by)
        found = named or _fallback(services, case, allowed=step.fallback)
    except RefusedError as refusal:  # the group is not empty, so no fallback decides for it
        events.emit("DIRECTORY_FAILED", reason=str(refusal))
        named = found = []
    deciders = earlier.deciders if earlier else {each.email: each.name for each in found}
    if not deciders:
        waits.tell(case, step.id, texts("approval.nobody"))
        return waits.resume(step.token, "unavailable")

    def store() -> None:
        wait = waits.open_wait(
            services,
            step,
            case,
            "approval",
            text=text,
            choices=("approve", "reject"),
            deciders=deciders,
            sensitive=step.sensitive,
            fallback=step.fallback,
        )
        if wait.open:
            opened = wait.opened
            _schedule(services, wait, "remind", opened + policy.remind_every_hours * _HOUR)
            _schedule(services, wait, "fall_back", opened + policy.fallback_after_hours * _HOUR)
            otherwise = "asked_fallback" if step.by == ("manager",) else "asked_instead"
            names = texts("approval.or").join(deciders.values())
            asked = texts(f"approval.{'asked' if named else otherwise}", name=names)
            send(waits.copy_for(services, wait, case.asker.address, case.owner, text=asked))
            for email in deciders:
                _reach(services, wait, case, email, "first")

    services.conclude(store)
    return None


def chase(services: Services, timer: Chase) -> None:
    wait = services.table.get(Wait, wait_key(timer.wait))
    if wait and wait.outcome and not wait.resumed:
        waits.settle(services, wait)
    if not wait or not wait.open or timer.then == "settle":
        return
    case, policy = services.cases.get(wait.case), services.config.policy.approvals
    if timer.then == "remind":
        _schedule(services, wait, "remind", timer.due + policy.remind_every_hours * _HOUR)
    if timer.then in ("remind", "nudge"):
        for email in wait.deciders:
            _reach(services, wait, case, email, f"reminder {timer.due}")
        return
    for fallback in _fallback(services, case, allowed=wait.fallback):
        if fallback.email == next(iter(wait.deciders)):
            return
        wait = waits.change(services, wait.id, partial(_add_decider, fallback))
        _reach(services, wait, case, fallback.email, "first")
        waits.tell(
            case,
            f"{wait.id}:fallback",
            services.texts.in_language(wait.language)("approval.also", name=fallback.name),
        )


def _add_decider(person: Employee, wait: Wait) -> None:
    wait.deciders[person.email] = person.name


def behind_link(services: Services, link: str) -> tuple[Wait, str] | None:
    """The wait that a mailed link is for, and the approver that it was mailed to."""
    wait_id, _, secret = link[:200].partition(".")
    wait = services.table.get(Wait, wait_key(wait_id))
    approver = wait.links.get(digest(secret)) if wait else None
    return (wait, approver) if wait and approver else None


def decide_as(
    services: Services, wait: Wait, email: str, choice: str, message: str, reason: str = ""
) -> Wait:
    if email not in wait.deciders or email == wait.owner:
        raise RefusedError(services.texts("wait.not_yours"))
    services.employee(email)
    outcome = "approved" if choice == "approve" else "rejected"

    def store() -> Wait:
        # Nobody repeats a click on a web page, so a timer finishes what a crash leaves half done.
        _schedule(services, wait, "settle", time.time() + 30)
        return waits.decide(services, wait.id, outcome, email, message, reason[:MAX_REASON])

    return services.table.together(store)


def _fallback(services: Services, case: Case, *, allowed: bool) -> list[Employee]:
    email = services.config.policy.approvals.fallback_approver
    return [person] if allowed and (person := choosing.eligible(services, case, email)) else []


def _reach(services: Services, wait: Wait, case: Case, email: str, occasion: str) -> None:
    """By mail, with a link that is stored first, and then in chat."""
    texts, letter, secret = services.texts, f"{email} {occasion}", secrets.token_urlsafe(32)
    text = wait.text if occasion == "first" else texts("approval.reminder", text=wait.text)
    if to_mail := services.connectors.mail and letter not in wait.mailed:
        waits.change(services, wait.id, lambda wait: wait.links.update({digest(secret): email}))

    def in_chat(*, mailed: bool) -> None:
        if mailed:
            waits.change(services, wait.id, lambda wait: wait.mailed.add(letter))
        near, theirs = case.asker.address, texts.in_language(wait.language)
        key = "approval.by_mail" if mailed else "approval.missed"
        missed = theirs(key, name=wait.deciders[email])
        tell_requester = note(f"{wait.id}:unreachable:{email}", near, case.owner, missed)
        address = services.outbox.address_of(email, near)
        buttons = waits.copy_for(services, wait, address, email, about=occasion, text=text)
        send(buttons.model_copy(update={"if_unreachable": tell_requester}))

    def deliver() -> None:
        mailed = (
            _mail(services, wait, case, email, text, secret) if to_mail else letter in wait.mailed
        )
        services.table.together(lambda: in_chat(mailed=mailed))

    afterwards(deliver)


def _mail(services: Services, wait: Wait, case: Case, email: str, text: str, secret: str) -> bool:
    mail, texts = services.connectors.mail, services.texts
    assert mail
    link = f"{variable('DESKHAND_PUBLIC_URL')}/approve/{wait.id}.{secret}"
    subject = texts("approval.subject", name=case.asker.person.name)
    try:
        mail.send(email, subject, texts("approval.mail", text=text, link=link))
    except DeskhandError as error:
        events.emit("MAIL_FAILED", wait=wait.id, error=type(error).__name__)
        return False
    return True


def _schedule(
    services: Services, wait: Wait, then: Literal["remind", "fall_back", "settle"], due: float
) -> None:
    if due < wait.deadline:
        timer = Chase(wait=wait.id, then=then, due=due)
        Timers(services.table, "approval").set(f"{wait.id}:{then}", due, timer, wait.owner)
