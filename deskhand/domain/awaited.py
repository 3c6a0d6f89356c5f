"""The one thing that a matter waits for."""

from typing import Annotated, Literal

from pydantic import Field

from deskhand.domain.base import Frozen
from deskhand.domain.decisions import ToolCall

WaitKind = Literal["question", "code", "consent", "approval"]


class AwaitsChoice(Frozen):
    """Buttons that can as well be left alone."""

    kind: Literal["choice"] = "choice"
    stage: Literal["", "which"] = ""  # "which": they were asked what they meant


class AwaitsField(Frozen):
    """A missing argument of a call or, with no name, the confirmation of its read-back."""

    kind: Literal["field"] = "field"
    call: ToolCall
    name: str = ""
    insist: bool = False  # they have been told that it looks like a duplicate


class AwaitsDetails(Frozen):
    """More about something that is on its way to a ticket."""

    kind: Literal["details"] = "details"
    stage: Literal["subject", "screenshot", "fix", "question", "preview", "read_back"]


class AwaitsStep(Frozen):
    """A place in a page's numbered procedure."""

    kind: Literal["step"] = "step"
    path: str
    guide: str
    step: int


class AwaitsAgent(Frozen):
    """An agent has written on the ticket, so the next message is likely to be for them."""

    kind: Literal["agent"] = "agent"
    ticket: str


class AwaitsWorkflow(Frozen):
    """A workflow's question, code, consent or approval."""

    kind: WaitKind
    wait: str
    case: str = ""
    workflow: str
    question: str = ""
    deadline: float
    own: bool = True  # false on an approver's copy


type Awaited = Annotated[
    AwaitsChoice | AwaitsField | AwaitsDetails | AwaitsStep | AwaitsAgent | AwaitsWorkflow,
    Field(discriminator="kind"),
]
