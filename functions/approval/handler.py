"""Every wait: its step, its answer, its timers and its end. The logic is in deskhand/approval."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.approval import chasing, replies, steps, watch
from deskhand.domain.calls import ChaseApproval, ForApproval
from deskhand.domain.steps import AnyStep
from deskhand.runtime import remote, wiring
from deskhand.runtime.invocation import running, serving, take_up
from deskhand.store.timers import Tick, Timers


def handler(event: dict[str, Any], context: LambdaContext) -> Any:
    services = wiring.current().services
    if "step" in event:
        step = remote.parse(AnyStep, event)
        with running(context):
            take_up(case := steps.case_of(services, step), step.state)
            steps.take_step(services, step, case)
        return {"outcome": "done"}
    if ended := event.get("detail"):  # from EventBridge: an execution has ended
        with running(context):
            if finished := services.cases.find(ended["name"]):
                take_up(finished)
                steps.end_case(services, finished, ended["status"], ended.get("output") or "")
        return None
    if "tick" in event:
        with running(context):
            timers, tick = Timers(services.table, "approval"), Tick.model_validate(event)
            return timers.run_due(lambda work: watch.run_timer(services, work), tick)
    asked = remote.parse(ForApproval, event)
    with serving(context, asked):
        if isinstance(asked, ChaseApproval):
            return remote.respond(asked, lambda chase: chasing.hurry(services, chase))
        return remote.respond(asked, lambda reply: replies.handle(services, reply))
