"""Tool calls that no model chose: a workflow's step, a button, and a timer."""

from deskhand.domain.calls import UseTool
from deskhand.domain.decisions import ToolCall
from deskhand.domain.receipts import Receipt
from deskhand.domain.steps import PROPOSED, SERVICE, Run
from deskhand.features.services import running
from deskhand.runtime import events, remote
from deskhand.store.cases import Case, case_key
from deskhand.store.outbox import note, send
from deskhand.store.stops import stop_key
from deskhand.tools.effects import Begun, effect_key
from deskhand.tools.gate import Gate
from deskhand.tools.registry import OPTIONAL_IN_WORKFLOWS
from deskhand.tools.tool import Invocation


def use(gate: Gate, operation: UseTool) -> Receipt:
    gate.services.table.read_ahead(effect_key(operation.id), stop_key(operation.call.name))
    return gate.run(
        Invocation(
            id=operation.id,
            call=operation.call,
            asker=operation.asker,
            origin=operation.origin,
            insist=operation.insist,
            sure=operation.sure,
            pressed=operation.pressed,
            request_id=operation.request_id,
        )
    )


def case_of(gate: Gate, step: Run) -> Case:
    """It is read in one call with what the gate is about to ask for."""
    gate.services.table.read_ahead(case_key(step.case), effect_key(step.id), stop_key(step.tool))
    return gate.services.cases.get(step.case)


def run_step(gate: Gate, step: Run, case: Case) -> dict[str, str | bool | float]:
    """The outcome and the facts, which are all that the state machine sees."""
    if step.tool == SERVICE:
        return {"outcome": running.take_step(gate, case, **step.args)}
    if step.tool in OPTIONAL_IN_WORKFLOWS and step.tool not in gate.registry.tools:
        return {"outcome": "failed"}
    texts = gate.services.texts.within(case.workflow)
    rendered = {name: texts(key, **case.placeholders) for name, key in step.texts.items()}
    call = ToolCall(name=step.tool, args={**step.args, **rendered})
    invocation = Invocation(
        id=step.id,
        call=case.proposed if step.tool == PROPOSED and case.proposed else call,
        asker=case.asker,
        origin="workflow",
        case=case.id,
        insist=case.insist,
        request_id=case.request_id,
    )
    receipt = gate.run(invocation, case)

    def record(case: Case) -> None:
        case.values.update({name: str(value) for name, value in receipt.facts.items()})
        if receipt.text:
            case.log[step.id] = receipt.for_agent or receipt.text

    gate.services.conclude(lambda: gate.services.cases.change(case.id, record))
    if step.tell:
        _tell(invocation, receipt)
    return {**receipt.facts, "outcome": receipt.outcome}


def run_due(gate: Gate, work: str) -> None:
    timer = remote.adapter(Invocation | Begun | running.OrderDue).validate_json(work)
    if isinstance(timer, running.OrderDue):
        running.run_due(gate, timer)
        return
    if isinstance(timer, Begun) and not timer.abandoned(gate.services.table):
        return
    invocation = timer.begun if isinstance(timer, Begun) else timer
    scope = events.current()
    scope.request_id = invocation.request_id
    receipt = gate.run(invocation)
    if receipt.outcome != "confirming":
        _tell(invocation, receipt)
        running.pass_on(gate, invocation, receipt)


def _tell(invocation: Invocation, receipt: Receipt) -> None:
    if receipt.text:
        asker, about = invocation.asker, f"{invocation.id}:{receipt.outcome}"
        send(note(about, asker.address, asker.person.email, receipt.outgoing, matter=asker.matter))
