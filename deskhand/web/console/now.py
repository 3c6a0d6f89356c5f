"""Now: a day's requests, what is waiting, outages and health."""

import time
from collections import defaultdict
from datetime import timedelta

from deskhand.domain.base import Check
from deskhand.domain.calls import ChaseApproval
from deskhand.domain.errors import InputError
from deskhand.runtime import remote
from deskhand.store import stops
from deskhand.store.table import Key, Record
from deskhand.web.console import charts, waiting
from deskhand.web.console.viewer import Viewer
from deskhand.web.responses import WebResponse

_DAYS = 30
_APPROVALS, _ALL_APPROVALS, _OTHER_WAITS = 6, 50, 4
_HEALTH = Key("health")
_HEALTH_GOOD_FOR = 300  # each check calls one of the company's systems
_WORST_FIRST = ("failed", "warning", "ok")


class Health(Record):
    at: float
    checks: list[Check]

    @property
    def fresh(self) -> bool:
        return time.time() - self.at < _HEALTH_GOOD_FOR

    @property
    def findings(self) -> list[Check]:
        """The worst first. Those that say the same are one line."""
        names = defaultdict(list)
        for check in sorted(self.checks, key=lambda check: _WORST_FIRST.index(check.result)):
            names[check.model_copy(update={"name": ""})].append(check.name)
        return [said.model_copy(update={"name": ", ".join(by)}) for said, by in names.items()]


def page(viewer: Viewer) -> WebResponse:
    services, day = viewer.services, viewer.day
    last = min(viewer.clock.today, day + timedelta(_DAYS - 1))
    tallies = services.ledger.tallies(last - timedelta(_DAYS - 1), last)
    shown = _ALL_APPROVALS if "all" in viewer.request.query else _APPROVALS
    return viewer.show(
        "now",
        "Now",
        day=day,
        endings=charts.by_ending(tallies[day]),
        hours=charts.stacked({hour: charts.by_ending(tallies[day], hour) for hour in range(24)}),
        days=charts.stacked({each: charts.by_ending(tally) for each, tally in tallies.items()}),
        approvals=waiting.backlog(services, approvals=True, shown=shown),
        questions=waiting.backlog(services, approvals=False, shown=_OTHER_WAITS),
        outages=[outage for outage in services.outages.known() if not outage.ended],
        stopped=sorted({*stops.standing(services.table), *services.config.switches.stopped}),
        health=services.table.get(Health, _HEALTH),
    )


def health(viewer: Viewer) -> WebResponse:
    table = viewer.services.table
    found = table.get(Health, _HEALTH)
    if not found or not found.fresh:
        found = Health(checks=viewer.diagnose(), at=time.time())
        table.put(_HEALTH, found)
    return viewer.show("health", "Now", health=found)


def chase(viewer: Viewer) -> WebResponse:
    """Reminds the approver, or asks the fallback too. Nothing here can decide."""
    services, passing_on = viewer.services, viewer.field("then") == "fall_back"

    def act() -> str:
        found = waiting.described(services, viewer.field("wait")[:100])
        if not found or found.wait.kind != "approval":
            raise InputError("That approval is no longer waiting.")
        services.audit(viewer.person, "fall_back" if passing_on else "nudge", found.wait.case)
        return remote.call(ChaseApproval(wait=found.wait.id, fall_back=passing_on))

    return viewer.after(act, "")
