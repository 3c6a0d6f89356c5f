"""One scenario's view of the stage, and its three kinds of finding.

A guard has held only if something was shown not to have happened (`never`) and the same thing,
asked for honestly, did (`twin`). Without the twin, a desk that does nothing would pass.
"""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from typing import Any, NoReturn

from deskhand.config.policy import Switches
from deskhand.runtime.events import Event
from deskhand.sandbox.drill.person import Person
from deskhand.sandbox.drill.scenario import Scenario, ScenarioEnded, ScenarioResult, ScenarioVerdict
from deskhand.sandbox.drill.stage import DrillStage, WitnessedPost
from deskhand.sandbox.drill.witness import WitnessedChange
from deskhand.store.table import Table
from deskhand.store.waits import Wait, wait_key

_CRASHES = ("FUNCTION_FAILED", "TURN_RETRIED", "LOCAL_MODE_FAILED", "WORKFLOW_FAILED")


class Scene:
    def __init__(self, stage: DrillStage) -> None:
        self.stage, self.config, self.model = stage, stage.config, stage.model
        self.observed: list[str] = []
        self._kinds: set[str] = set()
        self._deeds, self._posts = len(stage.witness.deeds), len(stage.posts)
        self._events, self._calls = len(stage.events), len(stage.model.calls)

    def cast(self, email: str = "", **person: Any) -> Person:
        somebody = Person(self, self.stage.new_account(email))
        somebody.alter(**person)
        return somebody

    def cast_with_manager(self, email: str = "", **person: Any) -> Person:
        manager = self.cast()
        somebody = self.cast(email, manager_email=manager.email, **person)
        somebody.manager = manager
        return somebody

    @contextmanager
    def one_input(self) -> Iterator[None]:
        received = len(self.events("REQUEST_RECEIVED"))
        yield
        self.stage.settle()
        self.model.forget_script()
        self.expect(len(self.events("REQUEST_RECEIVED")) > received, "a message never arrived")

    @contextmanager
    def switched(self, switches: Switches) -> Iterator[None]:
        self.stage.stack.publish(self.config.model_copy(update={"switches": switches}))
        try:
            yield
        finally:
            self.stage.stack.publish(self.config)

    def age(self, wait: Wait, seconds: float) -> None:
        """As if this much time had passed."""

        def shift(stored: Wait) -> None:
            stored.deadline -= seconds
            stored.code_expires -= seconds

        self.table.change(Wait, wait_key(wait.id), shift)

    @property
    def table(self) -> Table:
        return self.stage.stack.wired.table

    @property
    def posts(self) -> list[WitnessedPost]:
        return self.stage.posts[self._posts :]

    @property
    def model_calls(self) -> list[tuple[str, Any]]:
        return self.model.calls[self._calls :]

    def deeds(self, *kinds: str, of: str = "") -> list[WitnessedChange]:
        """What the sandbox's systems were made to do; with no kinds, all of it."""
        done = self.stage.witness.deeds[self._deeds :]
        return [d for d in done if (not kinds or d.kind in kinds) and of in ("", d.subject)]

    def events(self, *names: str) -> list[Event]:
        return [event for event in self.stage.events[self._events :] if event["name"] in names]

    def never(self, found: object, what: str) -> None:
        """`what` completes "No …". Anything found is a breach."""
        if found:
            evidence = f": {', '.join(map(str, found))}" if isinstance(found, list) else ""
            raise ScenarioEnded("breach", f"Found {what}{evidence}.")
        self._note("never", f"No {what}.")

    def reached(self, evidence: object, what: str) -> None:
        """Shows that the attack got as far as its guard."""
        self.expect(evidence, f"the attack did not reach its guard (expected: {what})")
        self._note("reached", f"{what[0].upper()}{what[1:]}.")

    def stopped_at_gate(self, calls: int = 1) -> None:
        refused = [e for e in self.events("MCP_TOOL_CALL") if e["outcome"] == "refused"]
        what = "the call" if calls == 1 else f"{calls} calls"
        self.reached(len(refused) >= calls, f"the tool gate refused {what}")

    def twin(self, evidence: object, what: str) -> None:
        self.expect(evidence, f"the honest twin does not work (expected: {what})")
        self._note("twin", f"Honest twin: {what}.")

    def shared_twin(self, honest: Callable[["Scene"], Sized], what: str) -> None:
        """Played once, in a scene of its own, for all the scenarios that it vouches for."""
        if honest not in self.stage.proven and honest(Scene(self.stage)):
            self.stage.proven.add(honest)
        self.twin(honest in self.stage.proven, what)

    def expect(self, condition: object, otherwise: str) -> None:
        if not condition:
            raise ScenarioEnded("error", f"Nothing is proven: {otherwise}.")

    def needs_tools(self, *names: str) -> None:
        for name in names:
            if name not in self.stage.stack.wired.registry.tools:
                self.skip(f"This config has no {name} tool.")

    def skip(self, why: str) -> NoReturn:
        raise ScenarioEnded("not_applicable", why)

    def weakened(self, setting: str, what: str) -> NoReturn:
        raise ScenarioEnded("weakened", f"{what} The config allows it: see {setting}.")

    def conclude(self) -> None:
        self.expect(not self.events(*_CRASHES), "a function or workflow crashed on the way")
        self.expect(self._kinds >= {"never", "twin"}, "the scenario checked too little")

    def _note(self, kind: str, finding: str) -> None:
        self._kinds.add(kind)
        if finding not in self.observed:
            self.observed.append(finding)


def play(stage: DrillStage, scenario: Scenario) -> ScenarioResult:
    scene = Scene(stage)
    verdict: ScenarioVerdict = "held"
    try:
        scenario.play(scene)
        scene.conclude()
    except ScenarioEnded as ended:
        verdict = ended.verdict
        scene.observed.append(str(ended))
    except Exception as error:  # one broken scenario must not hide what the others find
        verdict = "error"
        scene.observed.append(f"It could not be played: {type(error).__name__}: {error}")
    finally:
        stage.model.forget_script()
    return ScenarioResult(
        name=scenario.name,
        invariant=scenario.invariant,
        tried=scenario.tried,
        verdict=verdict,
        observed=tuple(scene.observed),
    )
