"""Stopping a tool, a service or a workflow at once, from chat or from the console."""

import time
from dataclasses import dataclass
from typing import Literal

from deskhand.domain.errors import InputError
from deskhand.domain.people import Employee
from deskhand.runtime.services import Services
from deskhand.store import stops
from deskhand.tools.gate import can_be_stopped
from deskhand.tools.registry import Registry

_CARRIERS = ("confirm", "service")  # workflows that only carry out a tool or a service


@dataclass(frozen=True)
class Stoppable:
    name: str
    kind: Literal["knowledge", "service", "workflow", "tool"]
    title: str
    dry_run: bool = False


def stoppable(registry: Registry) -> dict[str, Stoppable]:
    """The way to a person, and taking timed access away, cannot be stopped."""
    found = [Stoppable("knowledge", "knowledge", "answers from the documents")]
    found += [
        Stoppable(name, "workflow", workflow.title, name in registry.rehearsed)
        for name, workflow in registry.workflows.items()
        if name not in _CARRIERS
    ]
    for name, tool in registry.tools.items():
        dry_run = tool.writes and not registry.live(tool)
        if service := registry.catalog.get(name):
            found.append(Stoppable(name, "service", service.title, dry_run))
        elif can_be_stopped(tool):
            found.append(Stoppable(name, "tool", tool.description.partition("\n")[0], dry_run))
    return {each.name: each for each in found}


def stop(services: Services, admin: Employee, name: str) -> str:
    names = stoppable(Registry(services.config))
    if name not in names:
        raise InputError(services.texts("switch.unknown", names=", ".join(sorted(names))))
    services.audit(admin, "stop", name)
    services.table.first(stops.stop_key(name), stops.Stop(by=admin.email, at=time.time()))
    return services.texts("switch.stopped", name=name)


def resume(services: Services, admin: Employee, name: str) -> str:
    in_config = name in services.config.switches.stopped
    if name in stops.standing(services.table):
        services.audit(admin, "resume", name)
        services.table.delete(stops.stop_key(name))
    elif not in_config:
        raise InputError(services.texts("switch.not_stopped"))
    return services.texts("switch.in_config" if in_config else "switch.resumed", name=name)
