"""The tool loop, single calls, workflow steps and timers. The logic is in deskhand/tools."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from deskhand.domain.calls import Act, FollowUp, ForTools
from deskhand.domain.steps import Run
from deskhand.features.outages.tools import watch_outages
from deskhand.features.tickets import follow_up
from deskhand.operations.warming import warm_tools
from deskhand.runtime import remote, wiring
from deskhand.runtime.invocation import answers_checks, running, serving, take_up
from deskhand.store.timers import Tick, Timers
from deskhand.tools import loop, steps


@answers_checks("tools")
def handler(event: dict[str, Any], context: LambdaContext) -> Any:
    wired = wiring.current()
    gate = wired.gate
    if "step" in event:
        step = Run.model_validate(event)
        with running(context):
            take_up(case := steps.case_of(gate, step), step.state)
            return steps.run_step(gate, step, case)
    if "tick" in event:
        with running(context):
            tick = Tick.model_validate(event)
            Timers(wired.table, "tools").run_due(lambda work: steps.run_due(gate, work), tick)
            if not tick.share:
                watch_outages(wired.services)
            return warm_tools(wired)
    asked = remote.parse(ForTools, event)
    with serving(context, asked):
        if isinstance(asked, FollowUp):
            return remote.respond(asked, lambda news: follow_up.report(wired.services, news.key))
        if isinstance(asked, Act):
            return remote.respond(asked, lambda act: loop.act(gate, act))
        return remote.respond(asked, lambda use: steps.use(gate, use))
