"""Local mode: the deployed handlers and state machines, on moto, in one process.

It stands in for the parts of AWS that call our functions: the queue's event source, EventBridge's
"execution ended" rule and the minute schedule.
"""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, Self
from unittest.mock import patch

import boto3
import moto
from botocore.exceptions import ClientError

from deskhand.config.schema import Config
from deskhand.runtime import aws, events, secrets, topology, wiring
from deskhand.runtime.environment import variable
from deskhand.sandbox import lambdas, moto_patches, moto_shortcuts, resources
from deskhand.sandbox.logs import send_logs_to
from deskhand.sandbox.wiring import LocalWiring, StandIns

_WORKERS = 8
_BUSY_POLL, _IDLE_POLL, _TICK = 0.004, 0.2, 5.0


class LocalStack:
    def __init__(
        self,
        config: Config,
        public_url: str = "http://localhost",
        log: IO[str] | None = None,
        stand_ins: StandIns | None = None,
    ) -> None:
        self.stand_ins = stand_ins or StandIns()
        self.config, self._public_url, self._log = config, public_url, log
        self._cleanup = ExitStack()
        self._changed = threading.Condition()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._activity = 0  # counts everything that can lead to more work
        self._settled_at = -1  # the count at which nothing was left to do
        self._working = 0
        self._moving = False
        self._executions: dict[str, str] = {}  # ARN by name, until approval has heard of the end
        self._parked: dict[str, str] = {}  # the token that each execution waits on
        self._stepping: set[str] = set()  # executions that are inside a function
        self._machines: set[str] = set()
        self._creating = threading.Lock()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._set_up(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.close()

    @property
    def wired(self) -> wiring.Wiring:
        return wiring.current()

    def publish(self, config: Config) -> None:
        self.config = config
        resources.publish(config)
        wiring.forget()

    def invoke(self, function: str, event: Any) -> Any:
        """Every call to a function passes here."""
        case = event.get("case", "")
        self._stepping.add(case)
        try:
            result = lambdas.invoke(function, event)
        finally:
            self._stepping.discard(case)
        if "token" in event:
            self._parked[event["case"]] = event["token"]
        self._stir()
        return result

    def http(self, event: dict[str, Any]) -> dict[str, Any]:
        """Serve an API Gateway event."""
        response: dict[str, Any] = self.invoke(topology.ROUTES[event["routeKey"]], event)
        return response

    def tick(self, now: float | None = None) -> None:
        """Run the timers that are due, or that would be at `now`."""
        for function in topology.TICKED:
            self.invoke(function, {"tick": True, "now": now})

    def settle(self, timeout: float | None = None) -> None:
        """Wait until nothing more will happen without a person or the clock."""
        self._stir()
        with self._changed:
            if not self._changed.wait_for(lambda: self._settled_at == self._activity, timeout):
                raise TimeoutError("Local mode is still busy.")

    def _set_up(self, cleanup: ExitStack) -> None:
        # The user's own AWS settings must never send local mode to a real account.
        ours = {
            k: v for k, v in os.environ.items() if not k.startswith(("AWS_PROFILE", "AWS_ENDPOINT"))
        }
        ours |= {"AWS_DEFAULT_REGION": resources.REGION, "AWS_EC2_METADATA_DISABLED": "true"}
        ours |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
        cleanup.enter_context(patch.dict(os.environ, ours, clear=True))
        cleanup.enter_context(
            moto.mock_aws(config={"stepfunctions": {"execute_state_machine": True}})
        )
        send_logs_to(self._log)
        cleanup.enter_context(wiring.wired_by(partial(LocalWiring, stand_ins=self.stand_ins)))
        for forget in (aws.forget_clients, secrets.forget_secrets):
            forget()
            cleanup.callback(forget)
        self._hook_into_clients()
        variables = resources.create(self._public_url, self.stand_ins.secrets)
        os.environ.update({**variables})  # type: ignore[dict-item]
        resources.publish(self.config)
        workers = cleanup.enter_context(ThreadPoolExecutor(_WORKERS, "turn"))
        pump = threading.Thread(target=self._pump, args=(workers,), daemon=True)
        cleanup.callback(self._stop_executions)
        cleanup.callback(pump.join)
        cleanup.callback(self._wake.set)
        cleanup.callback(self._closed.set)
        pump.start()

    def _hook_into_clients(self) -> None:
        moto_patches.apply()
        moto_shortcuts.apply()
        session = aws.session()
        session.register_component("data_loader", moto_shortcuts.service_models())
        # moto's state machines call Lambda through boto3's default session.
        boto3.setup_default_session(botocore_session=session)
        hooks: dict[str, Any] = {
            "before-call.lambda.Invoke": lambda params, **_: lambdas.answer_invoke(
                params, self.invoke
            ),
            "before-parameter-build.sfn.StartExecution": self._create_machine,
            "after-call.sfn.StartExecution": self._note_execution,
            "after-call.sfn": self._note_callback,
            "after-call.sqs.SendMessage": lambda **_: self._stir(),
            "after-call.sqs.SendMessageBatch": lambda **_: self._stir(),
        }
        for event, hook in hooks.items():
            session.register(event, hook)

    def _create_machine(self, params: dict[str, Any], **_: Any) -> None:
        """On first use, since moto takes a while to parse each one."""
        workflow = params["stateMachineArn"].removeprefix(variable("DESKHAND_MACHINE_ARN_PREFIX"))
        with self._creating:
            _workflow_patches().apply()
            if workflow not in self._machines:
                resources.create_machine(self.config, workflow)
                self._machines.add(workflow)

    def _note_execution(self, parsed: dict[str, Any], **_: Any) -> None:
        if arn := parsed.get("executionArn"):
            self._executions[arn.rpartition(":")[2]] = arn

    def _note_callback(self, model: Any, **_: Any) -> None:
        if not model.name.startswith(("Describe", "Get")):
            self._stir()

    def _stir(self, working: int = 0) -> None:
        with self._changed:
            self._activity += 1
            self._working += working
        self._wake.set()

    def _pump(self, workers: ThreadPoolExecutor) -> None:
        next_tick = time.monotonic() + _TICK
        while not self._closed.is_set():
            self._wake.clear()
            before, idle = self._activity, False
            try:
                if time.monotonic() > next_tick:
                    next_tick = time.monotonic() + _TICK
                    self._submit(workers, self.tick)
                busy = self._receive(workers) or self._watch_executions(workers)
                idle = not (busy or self._working) and self._queue_is_empty()
            except Exception as error:  # the pump outlives any one failure, as AWS would
                events.failure("LOCAL_MODE_FAILED", error)
            with self._changed:
                if idle and before == self._activity:
                    self._settled_at = before
                    self._changed.notify_all()
            self._wake.wait(_BUSY_POLL if self._moving and not self._working else _IDLE_POLL)

    def _submit(self, workers: ThreadPoolExecutor, work: Any, *arguments: Any) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                events.failure("FUNCTION_FAILED", error)
            finally:
                self._stir(working=-1)

        self._stir(working=1)
        workers.submit(run)

    def _receive(self, workers: ThreadPoolExecutor) -> bool:
        if self._working >= _WORKERS or self._queue_is_empty():
            return False
        received = aws.client("sqs").receive_message(
            QueueUrl=variable("DESKHAND_QUEUE_URL"), MessageSystemAttributeNames=["All"]
        )
        for message in received.get("Messages", []):
            self._submit(workers, self._deliver, message)
        return "Messages" in received

    def _deliver(self, message: dict[str, Any]) -> None:
        sqs, url = aws.client("sqs"), variable("DESKHAND_QUEUE_URL")
        handle = {"QueueUrl": url, "ReceiptHandle": message["ReceiptHandle"]}
        record = {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
        }
        try:
            failures = self.invoke("turn", {"Records": [record]})["batchItemFailures"]
        except Exception:
            sqs.change_message_visibility(**handle, VisibilityTimeout=0)  # AWS would only be slower
            raise
        if not failures:
            sqs.delete_message(**handle)

    def _queue_is_empty(self) -> bool:
        return moto_shortcuts.is_empty(variable("DESKHAND_QUEUE_URL"))

    def _watch_executions(self, workers: ThreadPoolExecutor) -> bool:
        """Reports those that have ended. True while any is between two waits."""
        self._moving = False
        for name, arn in list(self._executions.items()):
            if _workflow_patches().awaits_answer(self._parked.get(name, "")):
                continue
            self._moving = True
            if name in self._stepping:
                continue
            found = aws.client("stepfunctions").describe_execution(executionArn=arn)
            if found["status"] in topology.ENDED_STATUSES:
                del self._executions[name]
                self._parked.pop(name, None)
                detail = {"name": name, "status": found["status"], "output": found.get("output")}
                self._submit(workers, self._report_end, detail)
        return self._moving

    def _report_end(self, detail: dict[str, Any], retries: int = 2) -> None:
        try:
            self.invoke("approval", {"detail": detail})
        except Exception:
            if not retries:
                raise
            self._report_end(detail, retries - 1)  # as Lambda does for an asynchronous call

    def _stop_executions(self) -> None:
        """Executions outlive the mock, and would go on to call the real AWS."""
        for arn in list(self._executions.values()):
            with suppress(ClientError):
                aws.client("stepfunctions").stop_execution(executionArn=arn)


def _workflow_patches() -> Any:
    """Imported with the first workflow, so that a first answer does not wait for it."""
    from deskhand.sandbox import moto_workflow_patches

    return moto_workflow_patches
