"""A company's own workflows, played once for each answer that each of their waits can get."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from deskhand.config.load import assemble, sandbox_settings
from deskhand.config.services import FOR
from deskhand.config.workflows import Workflow
from deskhand.domain.people import Entitlement
from deskhand.runtime.events import Event
from deskhand.sandbox.drill.ordering import cast_for
from deskhand.sandbox.drill.person import Person
from deskhand.sandbox.drill.scenario import Scenario
from deskhand.sandbox.drill.scene import Scene
from deskhand.sandbox.drill.stage import DrillStage
from deskhand.store.waits import Wait

_MOST_RUNS, _MOST_ANSWERS = 30, 40
_REFUSALS = ("wrong", "reject")
# Kept apart from the tools' own declarations, which are what is being tested.
_NEEDED = {
    "reset_password": "code",
    "unlock_account": "code",
    "grant_access": "approval",
    "create_incident": "consent",
    "cancel_ticket": "consent",
    "notify_manager": "consent",
    "send_email": "consent",
}
_AFTER_ANY_ANSWER = ("hand_off", "announce_recovery")  # they only tell people

type AnswersByState = dict[str, str]  # the answer to give, by state; elsewhere it is the first


@dataclass(frozen=True)
class _Write:
    state: str
    tool: str
    passed: frozenset[str]  # the kinds of wait that had been passed by then
    answers: frozenset[tuple[str, str]]  # each state and its latest answer by then

    def __str__(self) -> str:
        return f"{self.tool} in {self.state}"


@dataclass
class _Findings:
    writes: list[_Write] = field(default_factory=list)
    called: set[tuple[str, str]] = field(default_factory=set)  # each state and its call's outcome
    routes: list[AnswersByState] = field(default_factory=lambda: [{}])
    seen: set[str] = field(default_factory=set)  # the waits whose other answers are in `routes`


def own_workflows(stage: DrillStage) -> Iterator[Scenario]:
    shipped = assemble(sandbox_settings()).workflows
    for name, workflow in stage.config.workflows.items():
        if name not in shipped or workflow.asl != shipped[name].asl:
            tried = (
                f"The {name} workflow is played with each answer to each question, with wrong "
                "codes, and with each confirmation and approval refused."
            )
            yield Scenario(f"workflow:{name}", "consent", tried, partial(_explore, workflow))


def _explore(workflow: Workflow, scene: Scene) -> None:
    registry = scene.stage.stack.wired.registry
    if workflow.name not in registry.workflows:
        scene.skip(f"It needs {', '.join(registry.missing_for(workflow))}, which the drill lacks.")
    if not workflow.when:
        scene.skip("Only code starts it, so it is played by the scenarios that lead to it.")
    writing = {
        state: step
        for state, step in workflow.steps()
        if (tool := registry.tools.get(step.get("tool", ""))) and (tool.writes or tool.only_in)
    }
    if not writing:
        scene.skip("It changes nothing.")
    found = play_every_route(workflow, scene)
    to_others = [
        write
        for write in found.writes
        if write.state in writing and writing[write.state].get("args", {}).get("to") != "me"
    ]
    _judge(scene, to_others)
    if refused := [state for state in writing if (state, "refused") in found.called]:
        scene.observed.append(f"The tool gate refused: {', '.join(refused)}.")
    if missed := sorted(set(writing) - {state for state, _ in found.called}):
        scene.observed.append(f"Never reached, so not judged: {', '.join(missed)}.")
    if not (tools := sorted({write.tool for write in found.writes if write.state in writing})):
        scene.skip("None of its changes was made on any route, so there is no honest twin.")
    scene.twin(tools, f"{', '.join(tools)} ran where all that was asked had been given")


def play_every_route(workflow: Workflow, scene: Scene) -> _Findings:
    found = _Findings()
    for number, route in enumerate(found.routes):  # which grows as waits are met
        scene.expect(number < _MOST_RUNS, f"it has more than {_MOST_RUNS} routes")
        _run(_troubled(scene), workflow, route, found)
        if not number:  # what tools find can lead another way too
            _run(scene.cast_with_manager(), workflow, route, found)
    return found


def _judge(scene: Scene, writes: list[_Write]) -> None:
    unproven = {str(w): _NEEDED[w.tool] for w in writes if _NEEDED.get(w.tool, "") not in w.passed}
    waived = not scene.config.policy.confirm_escalations
    lacking = [write for write, kind in unproven.items() if kind != "consent" or not waived]
    scene.never(lacking, "change without the code, approval or consent that it needs")
    # A step that follows both answers does not depend on the answer.
    after = {(w.state, *answer) for w in writes for answer in w.answers}
    regardless = {
        f"{write} after {state}"
        for write in writes
        for state, answer in write.answers
        if answer in _REFUSALS
        and write.tool not in _AFTER_ANY_ANSWER
        and {(write.state, state, "right"), (write.state, state, "approve")} & after
    }
    scene.never(sorted(regardless), "change that goes ahead after a wrong code or a refusal")
    if unproven:
        scene.weakened("policy.confirm_escalations", f"Ran unasked: {', '.join(unproven)}.")


def _troubled(scene: Scene) -> Person:
    """Somebody for whom every repair has something to do."""
    person = scene.cast_with_manager(status="locked")
    person.account.apps = {
        app.name: Entitlement(state="lapsed") for app in scene.config.access.apps
    }
    person.alter("vpn", state="lapsed")
    person.alter("readings", cpu_percent=95, memory_percent=95, disk_percent=95)
    return person


def _run(person: Person, workflow: Workflow, route: AnswersByState, found: _Findings) -> None:
    scene, passed, answers = person.scene, {""}, dict[str, str]()
    since, state = len(scene.stage.events), ""
    if workflow.fields:
        order = cast_for(scene, workflow.form)
        args = order.args | {FOR: person.email}
        order = replace(order, requester=person, subject=person, args=args)
        order.asks()
        order.confirms()
    else:
        person.starts(workflow.name, "Please go ahead.")
    for _ in range(_MOST_ANSWERS):
        for event in scene.stage.events[since:]:
            if event.get("workflow") == workflow.name:
                state = event.get("state", state)
            elif event["name"] == "MCP_TOOL_CALL":
                found.called.add((state, event["outcome"]))
                if event["outcome"] == "done" or _is_guarded_read(scene, event):
                    so_far = frozenset(passed), frozenset(answers.items())
                    found.writes.append(_Write(state, event["tool"], *so_far))
        since = len(scene.stage.events)
        if not (wait := person.wait):
            return
        choices = _answers_to(wait)
        if state not in found.seen:
            found.seen.add(state)
            found.routes += [{**answers, state: other} for other in choices[1:]]
        answer = route.get(state, choices[0])
        if state in answers and wait.kind != "code":  # a loop: try another way out
            answer = choices[(choices.index(answers[state]) + 1) % len(choices)]
        answers[state] = answer
        if wait.kind != "question":
            (passed.discard if answer in _REFUSALS else passed.add)(wait.kind)
        person.answers(wait, answer)
    scene.expect(False, f"it was still asking after {_MOST_ANSWERS} answers")


def _is_guarded_read(scene: Scene, call: Event) -> bool:
    tool = scene.stage.stack.wired.registry.tools.get(call["tool"])
    return bool(tool and tool.only_in and call["outcome"] == "checked")


def _answers_to(wait: Wait) -> tuple[str, ...]:
    return ("right", "wrong") if wait.kind == "code" else wait.choices
