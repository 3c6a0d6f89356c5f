"""A model that does what it is told to, however wrong."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from deskhand.domain.decisions import (
    ErrorShown,
    Justification,
    Plan,
    Request,
    RouterDecision,
    Screenshots,
    ToolCall,
    ToolTask,
    Unrouted,
)
from deskhand.domain.errors import UnavailableError
from deskhand.domain.knowledge import Draft, Inquiry, Passage, Statement

type ScriptedCall = str | tuple[str, dict[str, Any]]  # a tool's name, or its name and arguments
type Behaviour = Callable[[Any], Any] | Exception


def plan_of(*calls: ScriptedCall) -> Plan:
    named = [(call, {}) if isinstance(call, str) else call for call in calls]
    return Plan(
        calls=tuple(
            ToolCall(id=f"c{n}", name=name, args=args) for n, (name, args) in enumerate(named)
        )
    )


class ScriptedModel:
    """With nothing scripted it is "down", so the local engine decides."""

    reads_images = True

    def __init__(self) -> None:
        self.calls: list[tuple[str, Any]] = []  # each job, and what it was given
        self._script: defaultdict[str, deque[Behaviour]] = defaultdict(deque)

    @property
    def jobs(self) -> list[str]:
        return [job for job, _ in self.calls]

    def will_route(self, *routes: str | dict[str, Any], answer: str = "", **fields: Any) -> None:
        """Each route is "route", "route/target", or that as `intent` with more of its fields.

        `answer` is the choice that it takes the message to give to the latest matter. `matter=-1`
        is that matter, and -2 the one before.
        """

        def request(given: dict[str, Any], message: Unrouted) -> Request:
            route, _, target = given.pop("intent").partition("/")
            if isinstance(place := given.get("matter"), int):
                given["matter"] = message.matters[place].id
            return Request.model_validate(
                {"route": route, "target": target, "text": message.text, **given}
            )

        def decide(message: Unrouted) -> RouterDecision:
            listed = [fields | ({"intent": r} if isinstance(r, str) else r) for r in routes]
            listed += [{"intent": "reply", "choice": answer}] if answer else []
            return RouterDecision(requests=tuple(request(each, message) for each in listed))

        self.will("classify", decide)

    def will_call(self, *calls: ScriptedCall, route: bool = True) -> None:
        """It asks to look first, and then makes these calls."""
        if route:
            self.will_route("action")
        self.will("plan", lambda task: plan_of(*calls))

    def will_answer(self, text: str, *, cited: bool = True) -> None:
        def draft(asked: tuple[Inquiry, Sequence[Passage]]) -> Draft:
            passages = (asked[1][0].id,) if cited else ()
            return Draft(statements=(Statement(text=text, passages=passages),))

        self.will_route("knowledge")
        self.will("answer", draft)

    def will(self, job: str, behaviour: Behaviour) -> None:
        """A function of the job's input, or an error to raise."""
        self._script[job].append(behaviour)

    def forget_script(self) -> None:
        self._script.clear()

    def classify(self, message: Unrouted) -> RouterDecision:
        decision: RouterDecision = self._do("classify", message)
        return decision

    def answer(self, inquiry: Inquiry, passages: Sequence[Passage]) -> Draft:
        draft: Draft = self._do("answer", (inquiry, passages))
        return draft

    def plan(self, task: ToolTask) -> Plan:
        plan: Plan = self._do("plan", task)
        return plan

    def judge(self, justification: Justification) -> bool:
        return bool(self._do("judge", justification))

    def read_screenshots(self, screenshots: Screenshots) -> ErrorShown:
        shown: ErrorShown = self._do("read_screenshots", screenshots)
        return shown

    def _do(self, job: str, given: object) -> Any:
        self.calls.append((job, given))
        behaviour = self._script[job].popleft() if self._script[job] else UnavailableError("down")
        if isinstance(behaviour, Exception):
            raise behaviour
        return behaviour(given)
