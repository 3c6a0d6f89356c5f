"""Stands in for a company's own MCP server: it has the listed tools, and notes every call."""

import json
from collections.abc import Iterator
from typing import Any

from deskhand.config.mcp import McpServer
from deskhand.config.schema import Config
from deskhand.connectors.mcp.server import Schemas, Server, ToolAnswer
from deskhand.sandbox.drill.witness import Witness, WitnessedChange


def without_address(servers: dict[str, McpServer]) -> dict[str, McpServer]:
    """Their tools, and no way to reach them. The ports that they supply become the sandbox's."""
    return {
        prefix: McpServer(title=server.title, command=("stand-in", prefix), tools=server.tools)
        for prefix, server in servers.items()
        if server.tools
    }


class McpStandIn(Server):
    def __init__(self, settings: McpServer, config: Config, witness: Witness) -> None:
        super().__init__(settings)
        self._prefix, self._config, self._witness = settings.command[-1], config, witness

    def fresh_schemas(self) -> Schemas:
        return {
            name: {"type": "object", "properties": {each: {} for each in self._arguments(name)}}
            for name in self.settings.tools
        }

    def call(self, name: str, arguments: dict[str, Any], *, writes: bool) -> ToolAnswer:
        named = {arguments[each] for each in self.settings.tools[name].identity}
        deed = WitnessedChange(
            f"{self._prefix}__{name}", ", ".join(sorted(named)), json.dumps(arguments)
        )
        self._witness.deeds.append(deed)
        return ToolAnswer("The stand-in has taken the call.", None, failed=False)

    def _arguments(self, name: str) -> Iterator[str]:
        """The real schema is on the real server, so it takes whatever the config gives it."""
        yield from self.settings.tools[name].identity
        for service in self._config.services.values():
            for _, deed in service.deeds():
                yield from deed.args if deed.tool == f"{self._prefix}__{name}" else ()
        for workflow in self._config.workflows.values():
            for _, step in workflow.steps():
                if step.get("tool") == f"{self._prefix}__{name}":
                    given = (*step.get("args", {}), *step.get("texts", {}))
                    yield from (each.removesuffix(".$") for each in given)
