"""What is to be said in a conversation, and what its buttons stand for."""

from typing import Literal

from deskhand.domain.awaited import Awaited
from deskhand.domain.base import Frozen
from deskhand.domain.decisions import EngineName, Request, ToolCall
from deskhand.domain.inbound import Address
from deskhand.domain.matters import Matter
from deskhand.domain.replies import Input, Reply

type Move = Literal[
    "fixed",
    "not_fixed",
    "blocked",  # it stops them working
    "skip",  # it does not
    "urgent",
    "read",  # their screenshots, by a model
    "unread",
    "file",  # with no more questions
    "confirm",  # the ticket as it was shown
    "send_to_hr",
    "send_to_help_desk",
    "separate",  # their last words were not about its ticket
    "drop",
    "show_draft",  # of a ticket, after all
    "keep",
]


class Serve(Frozen):
    kind: Literal["serve"] = "serve"
    request: Request


class Call(Frozen):
    kind: Literal["call"] = "call"
    call: ToolCall
    insist: bool = False  # they have been told that it looks like a duplicate
    sure: bool = True  # false if it only fills in a form that is still to be read back
    cleared: bool = False  # they chose the ordinary help desk for it


class Advance(Frozen):
    """A move on the way from a fault or a request to its ticket."""

    kind: Literal["advance"] = "advance"
    move: Move


class Feedback(Frozen):
    kind: Literal["feedback"] = "feedback"
    helped: bool
    about: str  # the request that was answered


class Walk(Frozen):
    """A place in a page's numbered procedure."""

    kind: Literal["walk"] = "walk"
    path: str
    section: str = ""
    guide: str = ""  # a digest of its steps, once one is chosen
    step: int = 0
    stuck: bool = False


class Withdraw(Frozen):
    kind: Literal["withdraw"] = "withdraw"
    wait: str


class Resume(Frozen):
    """Back to a matter that was left unfinished."""

    kind: Literal["resume"] = "resume"
    matter: str


class NotTheOutage(Frozen):
    """Their trouble is not the known outage."""

    kind: Literal["different"] = "different"
    service: str
    request: Request


class AdminCommand(Frozen):
    kind: Literal["admin"] = "admin"
    command: str


class TellCorrection(Frozen):
    """An approved correction of something that they were told."""

    kind: Literal["correct"] = "correct"
    passage: str
    path: str
    title: str
    new_text: str
    was_open: bool


type Action = (
    Serve
    | Call
    | Advance
    | Feedback
    | Walk
    | Withdraw
    | Resume
    | NotTheOutage
    | AdminCommand
    | TellCorrection
)


class Offer(Frozen):
    """A button that nothing waits for. It works once, and only for the person who got it."""

    id: str  # also names the words that choose it in a typed reply
    label: str
    action: Action
    style: Literal["plain", "primary", "danger"] = "plain"
    lapses: bool = False  # it confirms what was shown, so it stops working once that changes


class InputForm(Frozen):
    """Several questions at once. Where the channel has forms, it is shown in place of the first."""

    text: str
    inputs: tuple[Input, ...]
    submit: Offer  # a call, which is given what was entered
    replaces: tuple[str, ...] = ()  # the offers that answer the first question


class Outgoing(Frozen):
    reply: Reply
    offers: tuple[Offer, ...] = ()
    form: InputForm | None = None
    awaits: Awaited | None = None
    matter: str = ""  # the one that it belongs to, and its buttons with it
    ticket: str = ""  # the one that it is about
    confidential: bool = False  # that is an HR ticket
    closes: bool = False  # it tells of that ticket's end
    outside_text: bool = False  # it quotes a ticket or another system
    remembered_as: str = ""  # in place of its text, where that must not travel on
    repeats: bool = False  # it puts the awaited question again

    @property
    def buttons(self) -> tuple[Offer, ...]:
        """All that can have been shown."""
        return (self.form.submit, *self.offers) if self.form else self.offers

    def also_offering(self, offer: Offer) -> "Outgoing":
        """A way out, such as "Never mind", stays last."""
        out = [each for each in self.offers if each.action == Advance(move="drop")]
        rest = [each for each in self.offers if each not in out]
        return self.model_copy(update={"offers": (*rest, offer, *out)})


def saying(
    text: str, *offers: Offer, personal: bool = True, awaits: Awaited | None = None
) -> Outgoing:
    return Outgoing(reply=Reply(text=text, personal=personal), offers=offers, awaits=awaits)


def person_offer(label: str) -> Offer:
    return Offer(id="person", label=label, action=Serve(request=Request(route="human", text="")))


class Queued(Frozen):
    """Something that another function, or another conversation, leaves for the turn."""

    id: str
    address: Address
    email: str  # the person who will read it
    request_id: str = ""


class Note(Queued):
    kind: Literal["note"] = "note"
    outgoing: Outgoing
    mail_subject: str = ""  # if set, it goes by e-mail when chat cannot reach them
    if_unreachable: "Note | None" = None


class Settled(Queued):
    kind: Literal["settled"] = "settled"
    wait: str
    outcome: str  # shown in place of the buttons
    # Where the turn will probably look, so that it reads everything in one call.
    matter: str = ""
    asked_in: tuple[str, ...] = ()


class Forwarded(Queued):
    """Work that began elsewhere: a request made where others can read, or a correction."""

    kind: Literal["moved"] = "moved"
    actions: tuple[Action, ...]
    matter: Matter | None = None
    engine: EngineName | Literal["desk"] = "desk"  # who chose them


class Pause(Queued):
    """Follows a fragment. If nothing came in between, the person has finished typing."""

    kind: Literal["pause"] = "pause"
    after: str
