"""Many conversations at once, with faults. `benchmarks/simulation.py` runs the same at length."""

import pytest

from tests.simulation import faults
from tests.simulation.journeys import JOURNEYS
from tests.simulation.runs import seeded, simulate, sweep


@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_lost_doubled_or_misreported(seed):
    result = seeded(seed, len(JOURNEYS))
    assert not result.report, result.report
    assert len({fault for _, fault, _ in result.world.faults.struck}) >= 7
    # Giving up at every fault would pass each check.
    assert sum(person.reached_goal for person in result.world.people) > len(JOURNEYS) / 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("journey", "every"),
    [
        ("ticket", 1),
        ("letter", 4),
        ("approved", 7),
        ("read-back", 3),
        ("complaint", 4),
        ("leave", 3),
        ("list for a time", 7),
        ("leaver", 7),
    ],
)
def test_a_kill_after_any_write_is_survived(journey, every):
    calm, killed = sweep(journey, every=every)
    assert calm.world.people[0].reached_goal
    assert not calm.report + killed.report, calm.report + killed.report
    assert len(killed.world.faults.struck) > len(killed.world.people) * 0.8


def test_a_killed_handler_reaches_nothing_more():
    result = simulate(["question"], faults.only((faults.KILL_BEFORE, "turn: channel.post", 1)))
    calls = [point.call for point in result.world.faults.points if point.function == "turn"]
    # Neither the `except` that hurries a retry nor the `finally` that stores the trace.
    assert calls[calls.index("channel.post") + 1] == "event Records"
    assert not [call for call in calls if "events" in call]
    assert "ChangeMessageVisibility" not in calls


def test_a_seed_strikes_the_same_calls_whatever_else_is_going_on():
    def struck(journeys):
        result = simulate(journeys, faults.at_random(5, 0.1))
        return [
            (point, fault) for point, fault, _ in result.world.faults.struck if point.who == "p0"
        ]

    assert struck(["question"]) == struck(["question"] * 4) != []
