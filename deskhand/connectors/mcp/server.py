"""One MCP server, with every failure turned into one of our errors."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deskhand.config.mcp import McpServer
from deskhand.domain.errors import (
    DeskhandError,
    OutcomeUnknownError,
    RefusedError,
    UnavailableError,
)
from deskhand.runtime import events, secrets
from deskhand.runtime.breaker import Breaker
from deskhand.runtime.caching import remembered

if TYPE_CHECKING:
    from deskhand.connectors.mcp.session import McpSession

type Schemas = dict[str, dict[str, Any]]

_LEAST_TIME_TO_SEND = 1.0


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    data: Any  # the structured content, if there is any
    failed: bool


class Server:
    def __init__(self, settings: McpServer) -> None:
        self.settings, self.title = settings, settings.title
        self.schemas = remembered(self._schemas_unless_failing)  # each tool's input schema
        self._calls = Breaker()
        # Every action waits for the list, whichever tool it needs, so one failure is enough.
        self._listings = Breaker(failures_allowed=1)
        self._process: McpSession | None = None
        self._starting = threading.Lock()

    def fresh_schemas(self) -> Schemas:
        with self._session() as session:
            return session.schemas(self._seconds())

    def call(self, name: str, arguments: dict[str, Any], *, writes: bool) -> ToolAnswer:
        from deskhand.connectors.mcp.session import SessionError

        with self._guarded(self._calls), self._session() as session:
            if events.seconds_left() < _LEAST_TIME_TO_SEND:
                raise UnavailableError(f"There was no time left to call {self.title}.")
            try:
                result = session.call(name, arguments, self._seconds())
            except SessionError as error:
                if error.rejected:
                    raise RefusedError(f"{self.title} rejected {name}: {error}.") from error
                if writes:
                    raise OutcomeUnknownError(f"{self.title} was sent {name}: {error}.") from error
                raise
        text = "\n".join(block.text for block in result.content if block.type == "text")
        data = result.structured_content
        if not text.strip() and data is not None:
            text = json.dumps(data, ensure_ascii=False)
        return ToolAnswer(text, data, result.is_error)

    def _schemas_unless_failing(self) -> Schemas:
        with self._guarded(self._listings):
            return self.fresh_schemas()

    @contextmanager
    def _guarded(self, breaker: Breaker) -> Iterator[None]:
        if breaker.tripped:
            raise UnavailableError(f"{self.title} has been failing, and is skipped for a moment.")
        try:
            yield
        except DeskhandError as error:
            if not isinstance(error, RefusedError):
                events.emit("MCP_SERVER_FAILED", server=self.title, error=type(error).__name__)
                breaker.failed()
            raise
        breaker.succeeded()

    @contextmanager
    def _session(self) -> Iterator["McpSession"]:
        """One that has just answered, so that a server which is down is never sent a write."""
        from deskhand.connectors.mcp.session import McpSession, SessionError

        references = self.settings.headers or self.settings.env
        revealed = {name: secrets.reveal(reference) for name, reference in references.items()}
        try:
            if self.settings.url:
                with closing(McpSession(self.settings, revealed)) as session:
                    session.connect(self._seconds())
                    yield session
            else:
                yield self._running_process(revealed)
        except SessionError as error:
            raise UnavailableError(f"{self.title} could not be used: {error}.") from error

    def _running_process(self, environment: dict[str, str]) -> "McpSession":
        """A program is slow to start, so it is kept until it stops answering."""
        from deskhand.connectors.mcp.session import McpSession

        with self._starting:
            process = self._process
            if not (process and process.secrets == environment and self._is_alive(process)):
                if process:
                    process.close()
                process = self._process = McpSession(self.settings, environment)
        process.connect(self._seconds())
        return process

    def _is_alive(self, process: "McpSession") -> bool:
        from deskhand.connectors.mcp.session import SessionError

        if process.starting:
            return True
        with suppress(SessionError):
            process.connect(0)
            process.schemas(self.settings.timeout_seconds)  # the newest protocol has no ping
            return True
        return False

    def _seconds(self) -> float:
        return min(self.settings.timeout_seconds, events.seconds_left())


_servers: dict[str, Server] = {}


def server_for(settings: McpServer) -> Server:
    """Tools and ports share one process and one list, which outlast a change elsewhere."""
    return _servers.setdefault(settings.model_dump_json(), Server(settings))


@contextmanager
def served_by(stand_in: Server) -> Iterator[None]:
    """For so long, it is the server of whoever has its settings."""
    key = stand_in.settings.model_dump_json()
    _servers[key] = stand_in
    try:
        yield
    finally:
        _servers.pop(key, None)
