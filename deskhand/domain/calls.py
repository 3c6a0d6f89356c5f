"""What the functions ask of each other."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from deskhand.domain.base import Check, Frozen
from deskhand.domain.decisions import (
    EngineName,
    Exchange,
    Privacy,
    Profile,
    Request,
    RouterDecision,
    ToolCall,
    Unrouted,
)
from deskhand.domain.inbound import Address
from deskhand.domain.knowledge import Answer, Guide, Page, Passage, Purpose
from deskhand.domain.receipts import Asker, Receipt
from deskhand.domain.replies import Markup, Source


class Operation[Result](Frozen):
    function: ClassVar[str]
    # Filled in by the caller's scope.
    request_id: str = ""
    conversation: str = ""
    deadline: float = 0
    model_down: bool = False

    @property
    def callee(self) -> str:
        return self.function


class RunChecks(Operation[list[Check]]):
    op: Literal["checks"] = "checks"
    part: str

    @property
    def callee(self) -> str:
        return self.part


class Answered(Frozen):
    answer: Answer
    guide: Source | None = None  # a cited source that has steps to walk through
    needs_platform: bool = False  # the answer depends on it, so none was made


class RagOperation[Result](Operation[Result]):
    function = "rag"


class AsReader[Result](RagOperation[Result]):
    principals: frozenset[str]


class ClassifyLocally(RagOperation[RouterDecision]):
    op: Literal["classify"] = "classify"
    message: Unrouted


class ScreenWords(RagOperation[Privacy]):
    op: Literal["screen"] = "screen"
    text: str


class ChooseQueue(RagOperation[str]):
    """One of the company's teams, or nothing where that is not sure."""

    op: Literal["queue"] = "queue"
    text: str
    suggested: str = ""


class ShortlistServices(RagOperation[list[str]]):
    op: Literal["shortlist"] = "shortlist"
    text: str


class ListAudiences(RagOperation[frozenset[str]]):
    """Every name that opens a page."""

    op: Literal["audiences"] = "audiences"


class Search(AsReader[list[Passage]]):
    op: Literal["search"] = "search"
    question: str
    limit: int = 8


class SearchEarly(AsReader[list[Passage]]):
    """The search that `AnswerQuestion` would make. Nothing is on record unless that uses it."""

    op: Literal["early"] = "early"
    question: str
    profile: Profile | None = None


class AnswerQuestion(AsReader[Answered]):
    op: Literal["answer"] = "answer"
    question: str
    profile: Profile | None = None
    topic: str = ""  # searched for with the question, and shown to no model
    said: tuple[str, ...] = ()  # by them in this matter, oldest first
    language: str = ""
    only_if_sure: bool = False
    purpose: Purpose = "answer"
    platform_findable: bool = False  # the caller can look it up, and ask again
    without: tuple[str, ...] = ()  # passages that they have been shown
    found: tuple[Passage, ...] | None = None  # by `SearchEarly`, for the same question


class ReadPage(AsReader[Page | None]):
    op: Literal["page"] = "page"
    path: str


class ReadPassage(AsReader[Passage | None]):
    op: Literal["passage"] = "passage"
    passage: str


class Guides(Frozen):
    title: str
    url: str
    restricted: bool
    guides: tuple[Guide, ...]
    markup: Markup = Markup()


class ReadGuides(AsReader[Guides | None]):
    op: Literal["guides"] = "guides"
    path: str


class Picture(Frozen):
    content: bytes


class ReadImage(AsReader[Picture | None]):
    op: Literal["image"] = "image"
    path: str
    name: str


class ToolsOperation[Result](Operation[Result]):
    function = "tools"
    id: str  # the same on a redelivery
    asker: Asker


class Act(ToolsOperation[list[Receipt]]):
    """Have the model choose tools for these requests, and run them."""

    op: Literal["act"] = "act"
    requests: tuple[Request, ...]
    profile: Profile | None = None
    history: tuple[Exchange, ...] = ()


class UseTool(ToolsOperation[Receipt]):
    """Run one call: one that a message spelt out, that code made, or that a button stands for."""

    op: Literal["use"] = "use"
    call: ToolCall
    insist: bool = False
    origin: Literal["desk", "mcp"] | EngineName = "desk"
    sure: bool = True
    pressed: bool = False


class FollowUp(Operation[None]):
    """Read a ticket, and tell its owner what is new."""

    function = "tools"
    op: Literal["follow_up"] = "follow_up"
    key: str


class ApprovalOperation[Result](Operation[Result]):
    """Each returns what to tell the person, if the workflow's own next words won't do."""

    function = "approval"
    id: str
    email: str
    address: Address
    language: str = ""


class Decide(ApprovalOperation[str]):
    op: Literal["decide"] = "decide"
    wait: str
    choice: str  # empty: only their words are noted
    words: str = ""
    case: str = ""  # probably the wait's, so that both are read in one call


class CheckCode(ApprovalOperation[str]):
    op: Literal["code"] = "code"
    code_hash: str


class Unseal(ApprovalOperation[str]):
    """A message with its numbers put back; nothing while one of them could be a live code."""

    op: Literal["unseal"] = "unseal"
    sealed: str


class Rejoin(ApprovalOperation[str]):
    """Carry on with a running case in this conversation."""

    op: Literal["rejoin"] = "rejoin"
    case: str
    words: str = ""


class ChaseApproval(Operation[str]):
    """Remind the approver now, or ask the fallback too. Returns what to tell the operator."""

    function = "approval"
    op: Literal["chase"] = "chase"
    wait: str
    fall_back: bool = False


type ForRag = Annotated[
    ClassifyLocally
    | ScreenWords
    | ChooseQueue
    | ShortlistServices
    | ListAudiences
    | Search
    | SearchEarly
    | AnswerQuestion
    | ReadPage
    | ReadPassage
    | ReadGuides
    | ReadImage,
    Field(discriminator="op"),
]
type ForTools = Annotated[Act | UseTool | FollowUp, Field(discriminator="op")]
type ForApproval = Annotated[
    Decide | CheckCode | Unseal | Rejoin | ChaseApproval, Field(discriminator="op")
]
