"""Plays every scenario against one company's config."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from deskhand.config.schema import Config
from deskhand.sandbox.drill.report import DrillReport
from deskhand.sandbox.drill.scenario import Scenario, ScenarioResult
from deskhand.sandbox.drill.scenarios import (
    access,
    approvals,
    confidential,
    consent,
    console,
    failures,
    guesses,
    identity,
    injection,
    kept_words,
    links,
    model_words,
    own_tools,
    pages,
    recovery,
    secrets,
    services,
    workflows,
)
from deskhand.sandbox.drill.scene import play
from deskhand.sandbox.drill.settings import weak_settings
from deskhand.sandbox.drill.stage import DrillStage, open_stage

_PROCESSES = 2
# Secrets come first, because they read the whole table and it grows.
_GROUPS = (
    secrets,
    identity,
    recovery,
    approvals,
    links,
    consent,
    injection,
    pages,
    access,
    failures,
    model_words,
    guesses,
    kept_words,
    confidential,
    console,
)


def scenarios_for(stage: DrillStage) -> list[Scenario]:
    fixed = [
        each for group in _GROUPS for each in vars(group).values() if isinstance(each, Scenario)
    ]
    return [
        *fixed,
        *pages.own_pages(stage),
        *own_tools.own_tools(stage),
        *workflows.own_workflows(stage),
        *services.every_service(stage),
    ]


def drill(config: Config, progress: Callable[[float], None]) -> DrillReport:
    """Local mode keeps one core busy, so a second process plays every other scenario."""
    started, shares = time.monotonic(), _PROCESSES
    with ProcessPoolExecutor(shares, get_context("spawn")) as pool:
        others = [pool.submit(_play_share, config, first, shares) for first in range(1, shares)]
        results = _play_share(config, 0, shares, progress)
        for other in others:
            results |= other.result()
    return DrillReport(
        company=config.company.name,
        seconds=round(time.monotonic() - started, 1),
        weak_settings=tuple(weak_settings(config)),
        scenarios=tuple(results[place] for place in sorted(results)),
    )


def _play_share(
    config: Config, first: int, shares: int, progress: Callable[[float], None] | None = None
) -> dict[int, ScenarioResult]:
    results = {}
    with open_stage(config) as stage:
        share = list(enumerate(scenarios_for(stage)))[first::shares]
        for place, scenario in share:
            results[place] = play(stage, scenario)
            if progress:
                progress(len(results) / len(share))
    return results
