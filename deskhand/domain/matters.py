"""A matter is one thing that a person wants, from their first word to its end."""

import time
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from deskhand.domain.awaited import Awaited, AwaitsStep, AwaitsWorkflow
from deskhand.domain.base import Frozen
from deskhand.domain.decisions import Exchange, Privacy, Question, Request, Route
from deskhand.domain.inbound import digest

type MatterOutcome = Literal[
    "open",
    "running",  # a workflow has it
    "answered",
    "unanswered",
    "solved",  # they said so
    "done",  # by a tool
    "handed_off",
    "outage",  # a known one explains it
    "dropped",
    "moved",  # to their own conversation
    "merged",  # it turned out to be part of another matter
]

MAX_CHARACTERS = 24_000  # of their words; a message beyond that begins another matter
_DESK_EXCHANGES = 6
REMEMBERED_CHARACTERS = 400  # of each of the desk's replies
_PRIVACY: tuple[Privacy, ...] = ("open", "cleared", "unclear", "confidential")


class Post(Frozen):
    """Points at one of a turn's deliveries."""

    turn: str
    number: int


class TicketPlan(BaseModel, defer_build=True):
    """The ticket that a matter will become, and the way there."""

    suggested_queue: str = ""  # by the engine that read their words
    queue: str = ""
    queue_chosen_at: int = 0  # how many messages they had written by then
    urgent: bool = False
    person: bool = False  # they asked for one
    separate: bool = False  # they said that it is not their open ticket
    questions: list[Question] = []  # still to ask
    asked: list[Question] = []
    passages: list[str] = []  # those that were offered as a fix
    searched: bool = False  # the documents have no further fix
    pictures: list[str] = []  # where those are that they have been asked about
    to_read: list[str] = []  # those that the open question names
    perhaps: Request | None = None  # what it may be instead
    guide: AwaitsStep | None = None  # where they got stuck


class Matter(BaseModel, defer_build=True):
    id: str  # begins with its day
    opened: float
    touched: float
    request_id: str = ""  # of its first message
    route: Route | None = None  # None: the desk spoke first
    target: str = ""
    subject: str = ""  # for its ticket
    title: str = ""  # as in "your Figma request"
    query: str = ""  # what the documents are searched for
    platform: str = ""  # of their computer, if they chose it here
    privacy: Privacy = "open"
    history: list[Exchange] = []  # all of their words, and the gist of the desk's last few
    sent: int = 0  # how many of their messages are on the ticket
    shown: list[str] = []  # what was shown and tried, for an agent
    plan: TicketPlan = TicketPlan()
    ticket: str = ""
    ticket_closed: bool = False  # as far as the last word on it went
    case: str = ""
    outside_text: bool = False  # its history quotes a ticket or another system
    outcome: MatterOutcome = "open"
    awaits: Awaited | None = None
    asked_in: list[Post] = []  # the posts that put the awaited question, the first asking first
    choices: dict[str, str] = {}  # their buttons' labels, by name
    asked_at: float = 0
    reminded: bool = False  # that it is unfinished, since they last wrote about it

    @classmethod
    def begin(cls, about: str, at: float, request_id: str = "") -> "Matter":
        day = datetime.fromtimestamp(at, UTC).date()
        return cls(id=f"{day}-{digest(about)[:12]}", opened=at, touched=at, request_id=request_id)

    @property
    def words(self) -> list[str]:
        return [said.text for said in self.history if said.role == "employee"]

    @property
    def unsent(self) -> list[str]:
        return self.words[self.sent :]

    @property
    def confidential(self) -> bool:
        return self.privacy == "confidential"

    @property
    def personal(self) -> bool:
        """Until they say otherwise, doubt keeps it from everybody but HR."""
        return self.privacy in ("unclear", "confidential")

    @property
    def wait(self) -> AwaitsWorkflow | None:
        waits = self.awaits
        return waits if isinstance(waits, AwaitsWorkflow) and waits.deadline > time.time() else None

    @property
    def needs_them(self) -> bool:
        """Whether it gets no further until this person answers."""
        if isinstance(self.awaits, AwaitsWorkflow):
            return bool(self.wait) and self.awaits.kind != "approval"
        return bool(self.awaits and self.awaits.kind in ("field", "details", "step"))

    def has_room_for(self, words: str) -> bool:
        return sum(map(len, self.words)) + len(words) <= MAX_CHARACTERS

    def hear(self, words: str, privacy: Privacy = "open", route: Route | None = None) -> None:
        self.privacy = max(self.privacy, privacy, key=_PRIVACY.index)
        if words:
            self.history.append(Exchange(role="employee", text=words, route=route))
            self.reminded = False

    def note_reply(self, text: str) -> None:
        self.history.append(Exchange(role="desk", text=text[:REMEMBERED_CHARACTERS]))
        replies = [place for place, said in enumerate(self.history) if said.role == "desk"]
        if len(replies) > _DESK_EXCHANGES:
            del self.history[replies[0]]

    def stop_waiting(self) -> None:
        self.awaits, self.asked_in, self.choices = None, [], {}
