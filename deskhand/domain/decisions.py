"""What a model is asked, and what it may decide. Nothing here is trusted."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from pydantic import Field

from deskhand.domain.base import Frozen
from deskhand.domain.forms import FormField

type Route = Literal[
    "knowledge",
    "fault",
    "request",
    "app_account",
    "action",
    "workflow",
    "human",
    "security",
    "cancel",
    "approvals",
    "outage_status",
    "reply",  # more about an open matter, or the answer to its question
    "smalltalk",
    "out_of_scope",
]
# Who may see a matter. "cleared" is the person's own choice of the ordinary help desk.
type Privacy = Literal["cleared", "open", "unclear", "confidential"]
type EngineName = Literal["claude", "local"]

MAX_REQUESTS = 4
MAX_QUESTIONS = 2
SHORTLISTED = 12  # service files that Claude reads about for one message
WITHOUT_EFFECT: tuple[Route, ...] = ("knowledge", "smalltalk", "out_of_scope")
TO_TICKET: tuple[Route, ...] = ("fault", "request", "app_account")  # shown before it is filed
HR = "hr"  # the confidential queue, and the target of a request for it


class Intent(Frozen):
    """Something that this desk can do, as offered to the router."""

    route: Route
    target: str = ""  # a tool, a workflow, or a kind of hand-off or small talk
    when: str  # for Claude
    label: str = ""  # for a "did you mean" button
    examples: tuple[str, ...] = ()  # for the local engine
    own_examples: tuple[str, ...] = ()  # the company's, which Claude is shown too
    fields: tuple[FormField, ...] | None = ()  # None: only the tool's own server knows them
    instead: Route = "request"  # what it is likeliest to be, if a guess at it was wrong
    own_account: bool = False  # it acts on the account or the device of whoever is writing
    from_file: bool = False  # a service; there can be hundreds


class Exchange(Frozen):
    role: Literal["employee", "desk"]
    text: str
    route: Route | None = None  # what an employee's message turned out to be


class Profile(Frozen):
    """What a colleague at the desk would know about the person. Empty means unknown."""

    now: datetime  # in their time zone
    name: str = ""
    country: str = ""
    entity: str = ""
    platform: str = ""
    start_date: date | None = None


class OpenQuestion(Frozen):
    """What a matter waits for."""

    kind: str  # of the awaited thing; the history ends with the question itself
    target: str = ""  # the tool or workflow that asks
    about: str = ""  # the field, the workflow's question, or the stage on the way to a ticket
    choices: dict[str, str] = {}  # id to label; only those that a model may choose
    first_day: date | None = None  # of those in its form, which "the 18th" is near


class OpenMatter(Frozen):
    """A matter as an engine sees it. A confidential one shows none of its words."""

    id: str
    route: Route | None = None
    target: str = ""
    subject: str = ""
    history: tuple[Exchange, ...] = ()  # oldest first
    ticket: str = ""
    confidential: bool = False
    ended: bool = False  # they dropped it or said that it was solved, or its ticket is closed
    awaits: OpenQuestion | None = None
    minutes_ago: int = 0


class Unrouted(Frozen):
    text: str
    profile: Profile | None = None
    matters: tuple[OpenMatter, ...] = ()  # the latest is last
    outages: tuple[str, ...] = ()  # services that are known to be down
    shortlist: tuple[str, ...] = ()  # where there are many service files, those that may fit


class Question(Frozen):
    """Something that an agent would otherwise have to ask."""

    topic: str = ""  # one of the fixed questions
    text: str = ""  # or a model's own


class ToolCall(Frozen):
    id: str = ""
    name: str
    args: dict[str, Any] = {}

    def given(self, **more: Any) -> "ToolCall":
        return self.model_copy(update={"args": {**self.args, **more}})


class Request(Frozen):
    route: Route
    target: str = ""
    text: str  # made to stand alone, in the documents' language: what is searched for
    topic: str = ""  # a confidential matter's words: searched for too, and shown to no model
    words: str = ""  # their own, from this message
    matter: str = ""  # the open matter that it continues
    choice: str = ""  # its answer to that matter's question
    args: dict[str, Any] | None = None  # None: the tools must be planned
    sure: bool = True  # otherwise a guess, which changes nothing until it is confirmed
    # What it is, if the documents have no answer to it. "reply" is to `perhaps_about`.
    otherwise: Route | None = None
    privacy: Privacy = "open"
    perhaps: "Request | None" = None  # what it may be instead, to offer on a button
    perhaps_about: str = ""  # an open matter that it may be more about, to offer on a button
    follows: str = (
        ""  # a matter that a new one leans on for its topic, or a draft that joins a ticket
    )
    left_over: bool = False  # it may be only a remark on another request, so it is just offered
    for_other: bool = False  # it is for somebody else
    other: str = ""  # their name or address, if it was given
    service: str = ""  # it reports trouble with this, or asks whether it is down
    also_down: tuple[str, ...] = ()  # further services that it names, each with a known outage
    # For a ticket.
    subject: str = ""
    queue: str = ""
    urgent: bool = False
    can_wait: bool = False  # they say so, whatever they said before
    questions: tuple[Question, ...] = ()


class RouterDecision(Frozen):
    requests: tuple[Request, ...] = Field(default=(), max_length=MAX_REQUESTS)
    unsure: bool = False  # the requests are alternatives: ask which one is meant
    language: str = ""  # theirs, as an ISO 639-1 code
    platform: str = ""  # of their computer, if the message says
    engine: EngineName = "claude"


class Justification(Frozen):
    app: str
    standard: str
    reason: str


class Screenshots(NamedTuple):
    jpegs: tuple[bytes, ...]
    questions: tuple[str, ...]  # that would be asked next


class ErrorShown(Frozen):
    error: str = ""  # empty if they show none
    answered: tuple[int, ...] = ()  # places among the questions


class ToolSpec(Frozen):
    name: str
    description: str
    input_schema: dict[str, Any]


class Plan(Frozen):
    """One step of the tool loop. The model's own words are never part of it."""

    calls: tuple[ToolCall, ...] = ()
    sure: bool = True
    engine: EngineName = "claude"
    transcript: str = ""  # opaque to all but the model adapter, which replays it


class ToolResult(Frozen):
    text: str
    failed: bool = False


class Round(Frozen):
    plan: Plan
    results: tuple[ToolResult, ...]  # one for each call, in order


class ToolTask(Frozen):
    requests: tuple[Request, ...]
    profile: Profile | None = None
    history: tuple[Exchange, ...] = ()
    tools: tuple[ToolSpec, ...]
    rounds: tuple[Round, ...] = ()
