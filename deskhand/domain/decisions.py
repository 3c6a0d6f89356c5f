"""What a model is asked, and what it may decide. Nothing here is trusted."""

from typing import Any, Literal

from pydantic import Field

from deskhand.domain.base import Frozen

type Route = Literal[
    "knowledge", "action", "workflow", "human", "security", "cancel", "smalltalk", "out_of_scope"
]
MAX_REQUESTS = 4
WITHOUT_EFFECT: tuple[Route, ...] = ("knowledge", "smalltalk", "out_of_scope")


class Intent(Frozen):
    """Something that this desk can do, as offered to the router."""

    route: Route
    target: str = ""  # a tool, a workflow, or a kind of hand-off or small talk
    when: str  # for Claude
    label: str = ""  # for a "did you mean" button
    examples: tuple[str, ...] = ()  # for the local engine


class Exchange(Frozen):
    role: Literal["employee", "desk"]
    text: str
    route: Route | None = None  # what an employee's message turned out to be


class OpenQuestion(Frozen):
    text: str
    choices: dict[str, str]  # id to label


class Unrouted(Frozen):
    text: str
    history: tuple[Exchange, ...] = ()  # oldest first
    open_question: OpenQuestion | None = None  # never a request for consent


class Request(Frozen):
    route: Route
    target: str = ""
    text: str  # rewritten to stand alone


class RouterDecision(Frozen):
    requests: tuple[Request, ...] = Field(default=(), max_length=MAX_REQUESTS)
    unsure: bool = False  # the requests are alternatives: ask which one is meant
    answer: str = ""  # the choice of the open question that the message gives
    engine: Literal["claude", "local"] = "claude"


class Justification(Frozen):
    app: str
    standard: str
    reason: str


class ToolSpec(Frozen):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolCall(Frozen):
    id: str = ""
    name: str
    args: dict[str, Any] = {}


class Plan(Frozen):
    """One step of the tool loop. The model's own words are never part of it."""

    calls: tuple[ToolCall, ...] = ()
    engine: Literal["claude", "local"] = "claude"
    transcript: str = ""  # opaque to all but the model adapter, which replays it


class ToolResult(Frozen):
    text: str
    failed: bool = False


class Round(Frozen):
    plan: Plan
    results: tuple[ToolResult, ...]  # one for each call, in order


class ToolTask(Frozen):
    requests: tuple[Request, ...]
    history: tuple[Exchange, ...] = ()
    policy: tuple[str, ...] = ()  # passages retrieved for the requests
    tools: tuple[ToolSpec, ...]
    rounds: tuple[Round, ...] = ()
