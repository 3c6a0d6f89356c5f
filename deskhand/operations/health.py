"""The readout behind `deskhand doctor`, "admin doctor" in chat and /diag.

Each function checks what it uses, with its own role and secrets.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING

from deskhand.connectors.groups import catalog_checks
from deskhand.domain.base import Check
from deskhand.domain.calls import RunChecks
from deskhand.domain.errors import DeskhandError
from deskhand.features.access import checks as access_checks
from deskhand.features.tickets import queues
from deskhand.operations.service_checks import api_checks, group_checks
from deskhand.runtime import events, remote
from deskhand.store import stops

if TYPE_CHECKING:
    from deskhand.runtime.wiring import Wiring

PARTS = ("turn", "tools", "rag", "sync")


def of_stack(wired: "Wiring", running_in: str = "") -> list[Check]:
    def ask(part: str) -> list[Check]:
        if part == running_in:
            return of_part(wired, part)
        try:
            return remote.call(RunChecks(part=part))
        except remote.FunctionFailedError as error:
            fix = "Read its log in CloudWatch. The sync function is also busy while it syncs."
            detail = f"{error} {error.said}".strip()
            return [Check(name=f"Function {part}", result="failed", detail=detail, fix=fix)]

    return [
        *of_config(wired),
        *(check for found in events.in_parallel(ask, PARTS) for check in found),
    ]


def of_part(wired: "Wiring", part: str) -> list[Check]:
    def run(probe: Callable[[], list[Check]]) -> list[Check]:
        try:
            return probe()
        except DeskhandError as error:
            return [
                Check(name=part, result="failed", detail=str(error), fix="Correct deskhand.toml.")
            ]

    found = [check for checks in events.in_parallel(run, _probes(wired, part)) for check in checks]
    if part == "turn" and (commit := os.environ.get("DESKHAND_COMMIT")):
        found.insert(0, Check(name="Deployed commit", result="ok", detail=commit))
    deployed = os.environ.get("DESKHAND_TABLE")
    if part == "tools" and deployed and (stopped := stops.standing(wired.table)):
        fix = "Resume them in the console, or with “admin resume NAME”."
        detail = ", ".join(stopped)
        found.append(Check(name="Stopped by hand", result="warning", detail=detail, fix=fix))
    return list(dict.fromkeys(found))


def of_config(wired: "Wiring") -> Iterator[Check]:
    config, registry = wired.config, wired.registry
    company = config.company
    yield Check(name="Config", result="ok", detail=f"Valid, for {company.name}.")
    if not (company.allowed_domains or company.allowed_people):
        fix = "Set company.allowed_domains."
        yield Check(name="Allow-list", result="failed", detail="Nobody may use the desk.", fix=fix)
    if not config.connectors.directory:
        detail = "Nobody can be identified."
        yield Check(
            name="Directory", result="failed", detail=detail, fix="Set connectors.directory."
        )
    switched = {name: t for name, t in registry.tools.items() if t.writes and not t.in_services}
    if config.connectors.directory == "sandbox" and config.people:
        yield _listed_people(wired)
    dry = [name for name, tool in switched.items() if not registry.live(tool)]
    absent = [
        f"{n} (needs {', '.join(m)})"
        for n, w in config.workflows.items()
        if (m := registry.missing_for(w))
    ]
    for name, listed, fix in (
        ("Tools in dry run", dry, "Add those that you trust to switches.live, then publish."),
        ("Stopped", config.switches.stopped, "Remove them from switches.stopped, then publish."),
        ("Absent workflows", absent, "Configure their connectors, if you want them."),
    ):
        if listed:
            yield Check(name=name, result="warning", detail=", ".join(listed), fix=fix)
    yield from access_checks.checks(config)
    yield from queues.checks(config)
    if not config.model.providers:
        detail = "None is set, so the local engine quotes documents instead of answering."
        fix = "Add a [[model.providers]] table to deskhand.toml."
        yield Check(name="Model", result="warning", detail=detail, fix=fix)


def _listed_people(wired: "Wiring") -> Check:
    staff, company = wired.sandbox_staff, wired.config.company
    refused = [email for email in staff if not company.allows(email)]
    if not refused:
        return Check(name="People", result="ok", detail=f"{len(staff):,} may use the desk.")
    return Check(
        name="People",
        result="failed" if len(refused) >= len(wired.config.people) else "warning",
        detail=f"{len(refused):,} of {len(staff):,} would be refused, such as {refused[0]}.",
        fix="Add their domain to company.allowed_domains, or correct people.csv.",
    )


def _probes(wired: "Wiring", part: str) -> list[Callable[[], list[Check]]]:
    if part == "turn":
        model = getattr(wired.claude, "checks", list)
        return [*(channel.checks for channel in wired.channels.values()), model]
    if part == "rag":
        return [lambda: wired.library.checks(), lambda: wired.queue_chooser.checks()]
    if part == "sync":
        from deskhand.rag.ingest.sources.build import open_sources

        return [source.checks for source in open_sources(wired.config.sources)]
    ports = (getattr(wired.connectors, port.name) for port in fields(wired.connectors))
    probes = [connector.checks for connector in {id(c): c for c in ports if c}.values()]
    if directory := wired.connectors.directory:
        probes.append(lambda: catalog_checks(directory, wired.config.access.apps))
    offered = wired.registry.catalog.values()
    if directory and wired.config.connectors.directory != "sandbox":
        probes.append(partial(group_checks, directory, wired.config, offered))
    used = sorted({name for service in offered for name in service.apis})
    probes += [partial(api_checks, wired.services, name, offered) for name in used]
    if wired.config.mcp:
        from deskhand.connectors import mcp

        probes.append(lambda: mcp.checks(wired.config))
    return probes
