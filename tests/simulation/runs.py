"""The ways to run the simulation: by seed, or with one fault at each point in turn."""

import random
from dataclasses import dataclass, replace

from tests.simulation import faults
from tests.simulation.checks import CHECKS, Aftermath
from tests.simulation.journeys import JOURNEYS
from tests.simulation.world import BATCH, World, running_world

RATE = 0.03  # of calls that go wrong


@dataclass
class Result:
    title: str
    world: World
    breaches: list[tuple[str, str, str]]  # the check, whose conversation, and what

    @property
    def report(self):
        """Empty if all is well."""
        lines = []
        for who in dict.fromkeys(who for _, who, _ in self.breaches):
            journey = next((p.journey.name for p in self.world.people if p.who == who), "")
            lines.append(f"--- {self.title}, {who} {journey}")
            lines += [f"BREACH {check}: {what}" for check, w, what in self.breaches if w == who]
            lines += self.world.faults.trail[who]
        return "\n".join(lines)


def simulate(names, choose, title="fixed faults"):
    with running_world(choose, max(BATCH, len(names))) as world:
        world.play([JOURNEYS[name] for name in names])
        after = Aftermath(world)
        breaches = [(check.__name__, *found) for check in CHECKS for found in check(after)]
    return Result(title, world, breaches)


def seeded(seed, conversations, rate=RATE, mix=tuple(JOURNEYS)):
    names = list(mix)
    random.Random(seed).shuffle(names)
    names = [names[number % len(names)] for number in range(conversations)]
    title = f"seed {seed}, {conversations} conversations, rate {rate}"
    return simulate(names, faults.at_random(seed, rate), title)


def sweep(name, kinds=(faults.KILL_AFTER,), every=1):
    """One conversation for each write of the journey and each kind, with that one fault."""
    calm = simulate([name], faults.only(), f"{name} without faults")
    yield calm
    points = [
        p for p in calm.world.faults.points if p.who == "p0" and (p.writes or "event" in p.call)
    ]
    cases = [(point, kind) for point in points for kind in kinds if kind in point.possible][::every]
    for start in range(0, len(cases), BATCH):
        batch = cases[start : start + BATCH]
        plan = {replace(point, who=f"p{n}"): kind for n, (point, kind) in enumerate(batch)}
        yield simulate([name] * len(batch), plan.get, f"sweep of {name}")
