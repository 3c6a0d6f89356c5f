"""What every function does around its work: a scope, a deadline, metrics and a trace."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from deskhand.domain.calls import Operation, RunChecks
from deskhand.runtime import environment, events, remote, wiring
from deskhand.runtime.tracing import traced
from deskhand.store.cases import Case

type Handler = Callable[[dict[str, Any], LambdaContext], Any]

METRICS_NAMESPACE = "deskhand"
# Each custom metric costs money every month, so only those behind an alarm or a chart are sent.
_COUNTED = {
    "REQUEST_RECEIVED": "Requests",
    "MODEL_FALLBACK": "ModelFallbacks",
    "RECOVERY_STARTED": "RecoveryAttempts",
    "WORKFLOW_FAILED": "FailedWorkflows",
    "TURN_FAILED": "FailedRequests",
    "UNDELIVERABLE": "FailedRequests",
    "EFFECT_UNCONFIRMED": "FailedRequests",
    "TIMER_FAILED": "FailedTimers",
    "SYNC_FINISHED": "Syncs",
}
_MARGIN = 1.0  # seconds kept back, to answer the caller


@contextmanager
def running(
    context: LambdaContext, request_id: str = "", conversation: str = "", deadline: float = 0
) -> Iterator[events.Scope]:
    own_deadline = time.time() + context.get_remaining_time_in_millis() / 1000
    scope = events.Scope(
        request_id, conversation, min(deadline or own_deadline, own_deadline) - _MARGIN
    )
    try:
        with events.scoped(scope), traced(scope):
            yield scope
    finally:
        _record(scope)


@contextmanager
def serving(context: LambdaContext, asked: Operation[Any]) -> Iterator[None]:
    with running(context, asked.request_id, asked.conversation, asked.deadline) as scope:
        scope.model_down = asked.model_down
        yield


def take_up(case: Case, state: str = "") -> None:
    """From here on, the invocation works for the request that began this case."""
    scope = events.current()
    scope.request_id, scope.conversation = case.request_id, case.asker.address.key
    if state:
        events.emit("WORKFLOW_STATE_CHANGE", workflow=case.name, case=case.id, state=state)


def answers_checks(part: str) -> Callable[[Handler], Handler]:
    """Lets `doctor` ask a function to check what it uses, with its own role and secrets."""

    def decorate(handler: Handler) -> Handler:
        def dispatch(event: dict[str, Any], context: LambdaContext) -> Any:
            if event.get("op") != "checks":
                return handler(event, context)
            from deskhand.operations.health import of_part

            asked = RunChecks.model_validate(event)
            with serving(context, asked):
                return remote.respond(asked, lambda _: of_part(wiring.current(), part))

        return dispatch

    return decorate


def _record(scope: events.Scope) -> None:
    if environment.on_aws():
        _send_metrics(scope)
    wired = wiring.current()
    try:
        with events.scoped(scope):
            wired.services.conclude(lambda: None)
    except (BotoCoreError, ClientError) as error:  # the logs still have every event
        events.failure("TRACE_LOST", error)


def _send_metrics(scope: events.Scope) -> None:
    metrics = EphemeralMetrics(
        namespace=METRICS_NAMESPACE, service=environment.variable("DESKHAND_STACK")
    )
    for event in scope.events:
        if name := _COUNTED.get(event["name"]):
            metrics.add_metric(name, MetricUnit.Count, 1)
        if cost := event.get("cost_usd"):
            metrics.add_metric("ModelSpendUsd", MetricUnit.NoUnit, cost)
    if metrics.metric_set:
        metrics.flush_metrics()
