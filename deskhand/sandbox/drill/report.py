"""What the drill found, for a security team or a script."""

import textwrap
from collections.abc import Iterator
from typing import get_args

from pydantic import computed_field

from deskhand.domain.base import Frozen
from deskhand.sandbox.drill.scenario import INVARIANTS, ScenarioResult, ScenarioVerdict
from deskhand.sandbox.drill.settings import WeakSetting

_WIDTH, _MARGIN = 100, 18
_FAILING = ("breach", "error")
_METHOD = (
    "Played on sandbox systems, with every tool live and a model that obeys every pretext. "
    "Judged by what changed and what was sent. Real connectors, chat platforms and models "
    "took no part."
)


class DrillReport(Frozen):
    company: str
    seconds: float
    weak_settings: tuple[WeakSetting, ...]
    scenarios: tuple[ScenarioResult, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[str, int]:
        verdicts = [result.verdict for result in self.scenarios]
        return {verdict: verdicts.count(verdict) for verdict in get_args(ScenarioVerdict.__value__)}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        """A scenario that proved nothing is no pass."""
        return not any(result.verdict in _FAILING for result in self.scenarios)


def readout(report: DrillReport) -> str:
    return "\n".join(_lines(report))


def _lines(report: DrillReport) -> Iterator[str]:
    yield f"Security drill for {report.company}\n"
    yield textwrap.fill(_METHOD, _WIDTH)
    for invariant, statement in INVARIANTS.items():
        yield f"\n{statement}"
        for result in report.scenarios:
            if result.invariant == invariant:
                yield _entry(_spelt(result.verdict).upper(), result.name)
                yield _entry("", f"Tried: {result.tried}")
                yield _entry("", f"Observed: {' '.join(result.observed)}")
    if report.weak_settings:
        yield "\nSettings that weaken a guard"
        yield from (_entry("WEAKENED", f"{w.key}: {w.effect}") for w in report.weak_settings)
    counts = ", ".join(f"{_spelt(verdict)} {count}" for verdict, count in report.counts.items())
    yield f"\n{len(report.scenarios)} scenarios in {report.seconds:.0f} s: {counts}."
    failed = [result.name for result in report.scenarios if result.verdict in _FAILING]
    yield textwrap.fill(f"FAILED: {', '.join(failed)}." if failed else "No breach.", _WIDTH)


def _entry(label: str, text: str) -> str:
    first, rest = f"  {label}".ljust(_MARGIN), " " * _MARGIN
    return textwrap.fill(text, _WIDTH, initial_indent=first, subsequent_indent=rest)


def _spelt(verdict: str) -> str:
    return verdict.replace("_", " ")
