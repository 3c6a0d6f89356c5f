"""Local mode with faults in it, a clock that can jump, and people who use it."""

import io
import json
import re
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from moto.stepfunctions.parser.asl.component.common.retry import retrier_decl
from moto.stepfunctions.parser.asl.eval.callback.callback import CallbackOutcomeTimedOut

from deskhand.approval import choosing
from deskhand.config.load import assemble, sandbox_settings
from deskhand.connectors.sandbox.apis import SandboxApi
from deskhand.connectors.sandbox.build import sandbox_connectors
from deskhand.domain.knowledge import Passage
from deskhand.runtime import aws, events, topology, wiring
from deskhand.sandbox import lambdas, moto_workflow_patches, stack
from deskhand.sandbox.terminal import NAME
from deskhand.sandbox.wiring import StandIns
from deskhand.store.table import DAY
from deskhand.store.timers import Timer
from deskhand.tools.gate import Gate
from tests.simulation import outside
from tests.simulation.faults import DROP, LATE, TWICE, Faults, Life, life, living, parts_of
from tests.simulation.people import Person

PATIENCE = 300
BATCH = 40  # conversations on one table, since moto slows as it grows
_MAX_ROUNDS = 40
_PAGE = Passage(
    id="leave",
    path="leave.md",
    title="Leave policy",
    section="Annual leave",
    text="Employees get 25 days of annual leave each year.",
    version="1",
    score=10,
)


class _Stack(stack.LocalStack):
    def __init__(self, world, config):
        stand_ins = StandIns({NAME: world.channel}, world.model)
        super().__init__(config, "https://desk.abc.example", world.log, stand_ins)
        self._world = world

    def _hook_into_clients(self):
        super()._hook_into_clients()
        self._world.faults.hook_into(aws.session())
        aws.session().register("before-parameter-build", self._world.watch_aws)


class World:
    def __init__(self, choose):
        self.faults, self.log = Faults(choose), io.StringIO()
        self.channel, self.model = outside.FaultyChannel(self), outside.FaultyModel(self)
        self.people, self.lines = [], []
        self.posts, self.writes, self.receipts, self.events = {}, [], [], []
        self.exposed = defaultdict(list)  # by place, what passed through without being stored
        self.ahead = 0.0  # of the real clock, in seconds
        self.late = []  # deliveries that are still to come again
        self._case_owners = {}

    def play(self, journeys):
        """Everybody acts at once, round after round. Then days pass, and every wait runs out."""
        self.people = [Person(self, n, journey) for n, journey in enumerate(journeys)]
        self.lines = [line for journey in set(journeys) for line in journey.lines]
        # Long enough for the timers that pick up what a crash has left, and for what those begin.
        for pause in (0, 1300, 1300):
            self._pass(pause)
            self._converse()
        self._pass(4.25 * DAY)  # past the longest wait
        for token, waiting in list(moto_workflow_patches._tokens.items()):
            if moto_workflow_patches.awaits_answer(token):
                moto_workflow_patches._tokens[token] = None
                waiting[0].notify(CallbackOutcomeTimedOut(token))
        self.stack.settle(PATIENCE)
        for _ in range(_MAX_ROUNDS):
            if self.timers():
                self._pass(3600)

    def timers(self, functions=topology.TICKED, within=1000 * DAY):
        table, last = self.stack.wired.table, f"{int(time.time() + within):012}~"
        return [
            k for name in functions for k, _ in table.between(Timer, f"timers#{name}", high=last)
        ]

    def _converse(self):
        for _ in range(_MAX_ROUNDS):
            late, self.late = self.late, []
            acted = [person.act() for person in self.people]
            self.stack.settle(PATIENCE)
            for deliver in late:
                deliver()
            self.stack.settle(PATIENCE)
            if not any(acted) and not late:
                if not self.timers(["tools"], within=60):
                    return
                self._pass(60)

    def _pass(self, seconds):
        """Move the clock, and tick for as many minutes as the due timers need."""
        self.ahead += seconds
        for function in topology.TICKED:
            for _ in range(10 * _MAX_ROUNDS):
                if not self.timers([function], within=0):
                    break
                with suppress(Exception):
                    self.stack.invoke(function, {"tick": True})
        self.stack.settle(PATIENCE)

    def run_handler(self, handler, event, context):
        """Stands between Lambda and every handler."""
        function, text = lambdas.running_function.get(), json.dumps(event)
        self.exposed["a function's input"].append(text)
        who, item = self._whose(event, text), ""
        if function == "turn":
            item = json.loads(event["Records"][0]["body"])["id"]

        def once(again=None):
            try:
                with living(Life(who, function, item, again)):
                    return handler(event, context)
            except Exception:
                if function == "turn":
                    wiring.current().desk._last_seen.clear()  # the next run starts cold
                raise

        def repeat():
            with suppress(Exception):
                lambdas.invoke(function, {**event, "repeated": True})

        if event.pop("repeated", False) or function == "rag":
            return once()
        kind = next(key for key in ("Records", "step", "detail", "tick", "op") if key in event)
        # The queue never hands out one conversation's items side by side.
        possible = {"Records": [TWICE], "detail": [TWICE, LATE, DROP], "step": [TWICE, LATE]}
        fault = self.faults.at(Life(who, function), f"event {kind}", possible.get(kind, [TWICE]))
        if fault == DROP:
            return None
        if fault == LATE:
            self.late.append(repeat)
        result = once(None if function == "turn" else repeat)
        if fault == TWICE and not (function == "turn" and result["batchItemFailures"]):
            repeat()
        return result

    def watch_aws(self, params, model, **_):
        if model.name.startswith("SendMessage"):
            self.exposed["the queue"] += [m["MessageBody"] for m in params.get("Entries", [params])]
        elif model.name in ("PutItem", "TransactWriteItems") and life.get():
            self.exposed["the table"] += [str(part.get("Item")) for part in parts_of(params)]
        elif model.name == "StartExecution":
            self._case_owners[params["name"]] = life.get().who
        elif model.name == "ChangeMessageVisibility":
            params["VisibilityTimeout"] = 0

    def run_tool(self, run, gate, invocation, *case):
        token = outside.effect_in_hand.set(invocation.id)
        try:
            receipt = run(gate, invocation, *case)
        finally:
            outside.effect_in_hand.reset(token)
        self.receipts.append((_who_in(invocation.asker.person.email), invocation.id, receipt))
        return receipt

    def _whose(self, event, text):
        case = event.get("case") or event.get("detail", {}).get("name")
        return self._case_owners.get(case) or _who_in(text)


def _who_in(text):
    """A person and their manager are one conversation's cast."""
    found = re.search(r"\b[pm](\d+)@abc", text)
    return f"p{found[1]}" if found else "desk"


@contextmanager
def running_world(choose, people=BATCH):
    world, settings = World(choose), sandbox_settings()
    settings["policy"] |= {"fragment_pause_seconds": 0}
    settings["outages"] = {"people": 10**6}  # a sweep has a crowd report the same thing
    lists = (
        {"name": f"List {n}", "group": "list", "owner": f"m{n}@abc.example"} for n in range(people)
    )
    settings["lists"]["groups"] = list(lists)
    clock, load, run = time.time, lambdas._load, Gate.run
    changes = (
        (time, "time", lambda: clock() + world.ahead),
        (retrier_decl, "time", SimpleNamespace(sleep=lambda seconds: None)),
        (stack, "_TICK", float("inf")),
        (stack, "_BUSY_POLL", 0.1),  # on a busy machine, polling would crowd out the work
        (stack, "_IDLE_POLL", 5),
        (lambdas, "_load", lambda name: partial(world.run_handler, load(name))),
        (Gate, "run", lambda *arguments: world.run_tool(run, *arguments)),
        # Each person's manager is their HR too, so that conversations share nobody.
        (choosing, "_members", lambda *_: [f"m{life.get().who[1:]}@abc.example"]),
        (events, "listeners", [world.events.append]),
    )
    with ExitStack() as cleanup:
        for change in changes:
            cleanup.enter_context(patch.object(*change))
        world.stack = cleanup.enter_context(_Stack(world, assemble(settings)))
        wired = world.stack.wired
        world.sandbox = sandbox_connectors(wired.sandbox_table)
        world.stack.stand_ins.connectors = {
            port.name: outside.FaultyConnector(world, port.name, connector)
            for port in fields(world.sandbox)
            if (connector := getattr(world.sandbox, port.name))
        }
        hr_system = SandboxApi(wired.sandbox_table, "MOCK HR system")
        world.stack.stand_ins.apis = {"bamboohr": outside.FaultyApi(world, hr_system)}
        # Search and the local router change nothing, and would take most of the time.
        vars(wired)["library"] = SimpleNamespace(
            search=lambda *_: [_PAGE], page=lambda *_: None, audiences=frozenset
        )
        vars(wired)["local_router"] = SimpleNamespace(
            classify=world.model.route, screen=world.model
        )
        yield world
