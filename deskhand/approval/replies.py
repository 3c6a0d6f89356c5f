"""What people do about a wait from a conversation."""

from functools import partial

from deskhand.approval import approvers, codes, waits
from deskhand.config.texts import quoted
from deskhand.domain.calls import CheckCode, Decide, Rejoin, Unseal
from deskhand.runtime.services import Services
from deskhand.store.cases import Case, case_key
from deskhand.store.outbox import send
from deskhand.store.waits import Wait, wait_key


def handle(services: Services, operation: Decide | CheckCode | Unseal | Rejoin) -> str:
    services = services.speaking(operation.language)
    match operation:
        case Decide():
            return _decide(services, operation)
        case CheckCode():
            return services.conclude(lambda: codes.check(services, operation))
        case Unseal():
            return codes.unsealed(services, operation)
        case Rejoin():
            return _rejoin(services, operation)


def _decide(services: Services, press: Decide) -> str:
    texts = services.texts
    if press.case:
        services.table.read_ahead(wait_key(press.wait), case_key(press.case))
    wait = services.table.get(Wait, wait_key(press.wait))
    if not wait:
        return texts("wait.forgotten")
    withdraws = press.choice == waits.WITHDRAW
    if press.email not in (wait.deciders if press.choice and not withdraws else [wait.owner]):
        return texts("wait.not_yours")
    if press.words and press.email == wait.owner:
        services.cases.change(wait.case, lambda case: _note(services, case, press.id, press.words))
    if not press.choice:
        return ""
    if not withdraws and press.choice not in wait.choices:
        return texts("wait.forgotten")
    if withdraws:
        wait = waits.decide(services, wait.id, "withdrawn", press.email, press.id)
    elif wait.kind == "approval":
        wait = approvers.decide_as(services, wait, press.email, press.choice, press.id)
    elif wait.kind != "code":
        outcome = waits.OUTCOMES[press.choice] if wait.kind == "consent" else press.choice
        decide = partial(waits.decide, services, wait.id, outcome, press.email, press.id)
        wait = services.conclude(decide)
    elif wait.open:
        return codes.resend(services, wait, press.id)
    if wait.decided_with != press.id:
        return texts("wait.already", outcome=waits.what_became_of(services, wait))
    if withdraws:
        title = services.cases.get(wait.case).title(services.config)
        return texts("workflow.withdrawn", title=title)
    return texts("approval.recorded") if wait.kind == "approval" else ""


def _rejoin(services: Services, request: Rejoin) -> str:
    def move_here(case: Case) -> None:
        if case.owner == request.email:
            case.asker = case.asker.model_copy(update={"address": request.address})
            _note(services, case, request.id, request.words)

    case = services.cases.change(request.case, move_here)
    wait = services.table.get(Wait, wait_key(case.wait)) if case.wait else None
    if wait and wait.open and wait.text and case.owner == request.email:
        names = ", ".join(wait.deciders.values())
        text = services.texts("approval.pending", name=names) if wait.kind == "approval" else ""
        send(
            waits.copy_for(services, wait, request.address, case.owner, about=request.id, text=text)
        )
    return services.texts("workflow.joined", title=case.title(services.config))


def _note(services: Services, case: Case, about: str, words: str) -> None:
    """So that any ticket that the workflow files has them."""
    if words:
        wrote = services.texts("ticket.wrote", name=case.asker.person.name)
        case.log[f"words {about}"] = f"{wrote}\n{quoted(words)}"
