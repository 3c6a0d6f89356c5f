"""What each function needs. Its role, its secrets and its bundle all follow from this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from pydantic import BaseModel

from deskhand.channels.slack.ingress import SIGNING_SECRET
from deskhand.config.base import SecretRef
from deskhand.config.connectors import ConnectorSettings
from deskhand.config.queues import LEARNED_PREFIX
from deskhand.config.schema import Config
from deskhand.runtime import secrets

_EVERY_PORT = tuple(ConnectorSettings.model_fields)
# A transaction has no permission of its own. It needs that of each of its parts.
_READ_PUT = ("GetItem", "BatchGetItem", "Query", "PutItem", "ConditionCheckItem")
_READ_WRITE = (*_READ_PUT, "UpdateItem", "DeleteItem")


@dataclass(frozen=True)
class Needs:
    invokes: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()  # of the config, for their secrets
    table: tuple[str, ...] = _READ_WRITE
    reads: tuple[str, ...] = ()  # prefixes in the bucket
    writes: tuple[str, ...] = ()
    enqueues: bool = True
    starts_workflows: bool = False
    resumes_workflows: bool = False


NEEDS = {
    "ingress": Needs(invokes=("tools",), table=()),
    "turn": Needs(
        invokes=("rag", "tools", "approval", "sync"),
        ports=("directory", "mail"),
        sections=("slack", "teams", "web", "model"),  # it runs the checks of every channel
        reads=("attachments/",),
        writes=("attachments/",),
        starts_workflows=True,
    ),
    "web": Needs(
        invokes=("rag", "turn", "tools", "sync"),
        ports=("directory",),
        sections=("web",),
        writes=("attachments/",),
    ),
    "console": Needs(invokes=("rag", "turn", "tools", "sync", "approval"), ports=("directory",)),
    "links": Needs(ports=("directory", "mail", "sms"), resumes_workflows=True),
    "rag": Needs(
        sections=("model",),
        table=(*_READ_PUT, "UpdateItem"),
        reads=("models/", "index/", LEARNED_PREFIX),
        enqueues=False,
    ),
    "sync": Needs(
        sections=("sources",),
        reads=("models/", "index/", "documents/", "sources/"),
        writes=("index/", "sources/"),
    ),
    "tools": Needs(
        invokes=("rag", "tools"),  # itself, to share out its timers
        ports=_EVERY_PORT,
        sections=("model", "mcp"),
        reads=("attachments/",),
        starts_workflows=True,
    ),
    "approval": Needs(
        invokes=("approval",), ports=("directory", "mail", "sms"), resumes_workflows=True
    ),
    "report": Needs(
        ports=("tickets", "incidents", "mail"),
        table=(*_READ_PUT, "DeleteItem"),
        reads=("models/", "index/"),
        enqueues=False,
    ),
}
# The stack makes up their values. Each is listed with the functions that read it.
GENERATED = {
    secrets.CODE_KEY: ("ingress", "web", "approval"),
    secrets.SESSION_KEY: ("web", "console", "links"),
    secrets.DIAG_TOKEN: ("web",),
}


def users_of(port: str) -> list[str]:
    """Of a connector's port, or of "sources"."""
    return [name for name, needs in NEEDS.items() if port in (*needs.ports, *needs.sections)]


def readers_of_secrets(config: Config) -> dict[str, set[str]]:
    """Every secret that the stack holds, by reference."""
    readers = {reference: set(functions) for reference, functions in GENERATED.items()}
    if config.slack:
        readers[SIGNING_SECRET] = {"ingress", "turn"}  # the turn checks that it has a value
    if config.connectors.tickets:
        readers[secrets.WEBHOOK_SECRET] = {"ingress"}
    for section, functions in _readers_of_sections(config):
        for reference in _references(section):
            readers.setdefault(reference, set()).update(functions)
    return dict(sorted(readers.items()))


def _readers_of_sections(config: Config) -> Iterator[tuple[object, list[str]]]:
    """Whatever no other function asks for belongs to a tool."""
    for name, section in config:
        if name == "services":
            continue  # its texts are no references, whatever they look like
        asking = [function for function, needs in NEEDS.items() if name in needs.sections]
        yield section, asking or ["tools"]
    for chosen in config.vendors:
        yield chosen.settings, users_of(chosen.port)


def _references(settings: object) -> Iterator[str]:
    if isinstance(settings, BaseModel):
        settings = dict(settings)
    if isinstance(settings, dict):
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for value in settings:
            yield from _references(value)
    elif isinstance(settings, str) and re.fullmatch(get_args(SecretRef)[1].pattern, settings):
        yield settings
