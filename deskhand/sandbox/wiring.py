"""The wiring of local mode, which has parts that no config can name."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from deskhand.ports.channel import Channel
from deskhand.ports.connectors import Api, Connectors
from deskhand.ports.model import Model
from deskhand.runtime.wiring import Wiring

if TYPE_CHECKING:
    from deskhand.engines.local.router import SimilarityRouter

_NOT_FOR_ROUTING = {"slack", "teams", "web", "model", "sources", "policy", "switches", "connectors"}
_NOT_FOR_ROUTING |= {"apis"}
_routers: "LRUCache[object, SimilarityRouter]" = LRUCache(4)


@dataclass
class StandIns:
    """The terminal, a scripted model, or connectors that are watched or made to fail."""

    channels: dict[str, Channel] = field(default_factory=dict)
    model: Model | None = None
    connectors: dict[str, Any] = field(default_factory=dict)  # by port
    apis: dict[str, Api] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()  # references that are given a made-up value


@dataclass(frozen=True)
class LocalWiring(Wiring):
    stand_ins: StandIns

    @cached_property
    def channels(self) -> dict[str, Channel]:
        return super().channels | self.stand_ins.channels

    @cached_property
    def claude(self) -> Model | None:
        return self.stand_ins.model or super().claude

    @cached_property
    def connectors(self) -> Connectors:
        return replace(super().connectors, **self.stand_ins.connectors)

    @cached_property
    def apis(self) -> dict[str, Api]:
        return super().apis | self.stand_ins.apis

    @cached_property
    def local_router(self) -> "SimilarityRouter":
        """It takes a while to build, and an evaluation starts a stack for each conversation."""
        company = self.config.model_dump_json(exclude=_NOT_FOR_ROUTING)
        key = (company, tuple((intent.route, intent.target) for intent in self.intents))
        if key not in _routers:
            _routers[key] = super().local_router
        return _routers[key]
