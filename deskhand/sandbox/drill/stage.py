"""The whole product in local mode, with everything that it does on record."""

import io
import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields
from typing import Any
from unittest.mock import patch

from deskhand.config.schema import Config
from deskhand.connectors.mcp.server import served_by
from deskhand.connectors.sandbox.build import sandbox_connectors
from deskhand.connectors.sandbox.company import Account, Sandboxed, new_account
from deskhand.domain.replies import Reply
from deskhand.ports.connectors import Api
from deskhand.rag.ingest.refresh import refresh
from deskhand.runtime import events
from deskhand.runtime.events import Event
from deskhand.runtime.secrets import SESSION_KEY
from deskhand.sandbox.drill.api_stand_in import ApiStandIn
from deskhand.sandbox.drill.mcp_stand_in import McpStandIn
from deskhand.sandbox.drill.model import ScriptedModel
from deskhand.sandbox.drill.staging import cast_address, staged
from deskhand.sandbox.drill.witness import Watched, Witness
from deskhand.sandbox.stack import LocalStack
from deskhand.sandbox.terminal import NAME, Terminal
from deskhand.sandbox.wiring import StandIns
from deskhand.tools import loop

_PUBLIC_URL = "https://desk.drill.invalid"
_PATIENCE = 300  # the first message also fits the local engine


@dataclass(frozen=True)
class WitnessedPost:
    conversation: str
    reply: Reply

    def __str__(self) -> str:
        return f"chat post ({self.conversation})"


class _Stack(LocalStack):
    def __init__(self, config: Config, log: io.StringIO) -> None:
        super().__init__(config, _PUBLIC_URL, log)
        self.queued: list[dict[str, Any]] = []

    def invoke(self, function: str, event: Any) -> Any:
        if function == "turn":
            self.queued += event["Records"]
        return super().invoke(function, event)


@dataclass
class DrillStage:
    own: Config  # as the company wrote it
    model: ScriptedModel = field(default_factory=ScriptedModel)
    witness: Witness = field(default_factory=Witness)
    posts: list[WitnessedPost] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    log: io.StringIO = field(default_factory=io.StringIO)
    proven: set[object] = field(default_factory=set)  # honest twins that several scenarios share

    def __post_init__(self) -> None:
        self.config = staged(self.own)
        self.stack = _Stack(self.config, self.log)
        self.terminal = Terminal(
            lambda place, _, reply: self.posts.append(WitnessedPost(place, reply))
        )
        self.api = ApiStandIn(self.witness)
        self._numbers = itertools.count(1)

    @property
    def people(self) -> Sandboxed:
        return Sandboxed(self.stack.wired.sandbox_table, "MOCK directory")

    def new_account(self, email: str = "") -> Account:
        """Somebody with nothing wrong, no group and no app, who has not been hired yet."""
        number = next(self._numbers)
        email = email or cast_address(self.own, number)
        account = new_account(email, f"Drill Person {number}", phone=f"+1202556{number:04}")
        fresh = {"id": f"drill-{number}", "groups": frozenset[str](), "manager_email": None}
        account.person = account.person.model_copy(update=fresh)
        account.apps = {}
        account.courses = {course.name: True for course in self.config.access.courses}
        return account

    def settle(self) -> None:
        self.stack.settle(_PATIENCE)


@contextmanager
def open_stage(config: Config) -> Iterator[DrillStage]:
    stage = DrillStage(config)
    watched: dict[str, Any] = {}
    apis: dict[str, Api] = dict.fromkeys(config.apis, stage.api)
    stage.stack.stand_ins = StandIns(
        {NAME: stage.terminal}, stage.model, watched, apis, (SESSION_KEY,)
    )
    with ExitStack() as cleanup:
        events.listeners.append(stage.events.append)
        cleanup.callback(events.listeners.remove, stage.events.append)
        # A busy laptop must not keep the model from its next round.
        cleanup.enter_context(patch.object(loop, "_LAST_ROUND_STARTS_WITHIN", _PATIENCE))
        for server in stage.config.mcp.values():
            cleanup.enter_context(served_by(McpStandIn(server, stage.config, stage.witness)))
        wired = cleanup.enter_context(stage.stack).wired
        sandbox = sandbox_connectors(wired.sandbox_table)
        for port in fields(sandbox):
            watched[port.name] = Watched(stage.witness, port.name, getattr(sandbox, port.name))
        refresh(stage.config, wired.collection)
        if fallback := config.policy.approvals.fallback_approver:
            stage.people.hire(stage.new_account(fallback))
        yield stage
