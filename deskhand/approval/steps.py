"""The four steps that talk to people, and the end of a workflow."""

from deskhand.approval import approvers, codes, waits
from deskhand.config.service_templates import fill
from deskhand.domain.outgoing import person_offer, saying
from deskhand.domain.steps import SERVICE, Approve, Ask, Say, Verify
from deskhand.runtime import events
from deskhand.runtime.services import Services
from deskhand.store.cases import Case, case_key
from deskhand.store.outbox import send
from deskhand.store.waits import wait_key


def case_of(services: Services, step: Say | Ask | Verify | Approve) -> Case:
    if isinstance(step, Approve):  # which looks for its own wait next
        services.table.read_ahead(case_key(step.case), wait_key(step.id))
    return services.cases.get(step.case)


def take_step(services: Services, step: Say | Ask | Verify | Approve, case: Case) -> None:
    company, services = services, services.speaking(case.asker.language)
    match step:
        case Say():
            services.conclude(lambda: _say(services, step, case))
        case Ask():
            services.conclude(lambda: _ask(services, step, case))
        case Verify():
            codes.verify(services, step, case)
        case Approve() if step.by == (SERVICE,):
            _ask_for_order(company, step, case)
        case Approve() if step.by != ("requester",):
            text = company.texts.within(case.workflow)(step.text, **case.placeholders)
            approvers.ask(company, step, case, text)
        case Approve():
            services.conclude(lambda: _ask_consent(services, step, case))


def end_case(services: Services, case: Case, status: str, output: str) -> None:
    """Whatever way an execution ends, its wait is closed and the requester knows."""
    if case.wound_up:
        return
    services = services.speaking(case.asker.language)
    if status == "TIMED_OUT" or "States.Timeout" in output:
        how = "expired"
    else:
        how = {"SUCCEEDED": "finished", "ABORTED": "stopped"}.get(status, "failed")

    def note_wound_up() -> None:
        services.cases.change(case.id, lambda case: setattr(case, "wound_up", True))

    def end() -> bool:
        ended = services.cases.end(case.id, how)
        services.ledger.note_end_of(ended)
        events.emit("WORKFLOW_STATE_CHANGE", workflow=case.name, case=case.id, ended=ended.ended)
        if how == "failed":
            events.emit("WORKFLOW_FAILED", workflow=case.name, case=case.id)
        if ended.unsettled_wait:
            waits.close(services, ended.wait, "expired" if how == "expired" else "stopped")
        if cut_short := ended.ended in ("expired", "stopped", "failed"):
            text = services.texts(f"workflow.{how}", title=services.config.title_of(case.name))
            offer = person_offer(services.texts("choice.person"))
            waits.tell(ended, f"{case.id}:ended", saying(text, offer))
        if not (has_news := cut_short or bool(ended.unsettled_wait)):
            note_wound_up()
        return has_news

    if services.conclude(end):
        note_wound_up()  # only now that the news is on the queue


def _say(services: Services, step: Say, case: Case) -> None:
    texts, variant = services.texts.within(case.workflow), f"{step.text}_{step.variant}"
    text = texts(variant if texts.template(variant) else step.text, **case.placeholders)
    services.cases.change(case.id, lambda case: case.log.update({step.id: text}))
    waits.tell(case, step.id, text)


def _ask_consent(services: Services, step: Approve, case: Case) -> None:
    text = services.texts.within(case.workflow)(step.text, **case.placeholders)
    choices, button = ("approve", "reject"), case.values.get("button", "")
    wait = waits.open_wait(
        services, step, case, "consent", text=text, choices=choices, button=button
    )
    if wait.open:
        send(waits.copy_for(services, wait, case.asker.address, case.owner))


def _ask_for_order(services: Services, step: Approve, case: Case) -> None:
    order = case.order
    assert order
    # A repeat of this step can find its approval given. Its wait then has the last word.
    approval = order.approvals[min(len(case.approvers), len(order.approvals) - 1)]
    about = {"title": order.service.title, "summary": order.in_full}
    lines = [
        services.texts(step.text, **case.placeholders, **about),
        fill(approval.ask, order.values),
    ]
    as_filed = step.model_copy(update=approval.model_dump(include={"by", "sensitive", "fallback"}))
    approvers.ask(services, as_filed, case, "\n".join(line.strip() for line in lines if line))


def _ask(services: Services, step: Ask, case: Case) -> None:
    text = services.texts.within(case.workflow)(f"question.{step.question}", **case.placeholders)
    wait = waits.open_wait(
        services, step, case, "question", text=text, question=step.question, choices=step.choices
    )
    if step.skip_if_said_in and (known := case.values.get(step.question, "")) in step.choices:
        waits.decide(services, wait.id, known, case.owner, step.id)
    elif wait.open:
        send(waits.copy_for(services, wait, case.asker.address, case.owner))
