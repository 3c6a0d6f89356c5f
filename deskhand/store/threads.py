"""A conversation's memory, which stays the same size however long it runs, and its turns."""

import time

from pydantic import BaseModel

from deskhand.domain.base import Frozen
from deskhand.domain.decisions import Exchange, RouterDecision, ToolCall
from deskhand.domain.inbound import Address, Said
from deskhand.domain.outgoing import Asking, Outgoing
from deskhand.domain.replies import Reply
from deskhand.store.table import DAY, Key, Record

REMEMBERED_EXCHANGES = 12
REMEMBERED_CHARACTERS = 400


class Post(Frozen):
    """Points at one of a turn's deliveries."""

    turn: str
    number: int


class Open(Frozen):
    """A wait whose buttons are in this conversation."""

    asking: Asking
    asked_at: float
    posts: tuple[Post, ...]
    decided: bool = False  # and only kept until its buttons are replaced


class Thread(Record):
    history: list[Exchange] = []
    open: list[Open] = []  # in the order asked
    last_post: Post | None = None  # the latest with buttons, until the person says something else
    completes: tuple[ToolCall, str] | None = None
    fragments: list[Said] = []
    last_turn: str = ""
    relays: str = ""
    walking: bool = False  # the last thing said was a step of a guide
    active_at: float = 0

    @property
    def waiting(self) -> list[Open]:
        now = time.time()
        return [entry for entry in self.open if not entry.decided and entry.asking.deadline > now]

    @property
    def said_by_employee(self) -> tuple[str, ...]:
        return tuple(said.text for said in self.history if said.role == "employee")

    def remember(self, turn: "Turn") -> None:
        self.last_turn, self.active_at = turn.id, time.time()
        self.owner = turn.owner or self.owner
        if turn.fragments is not None:
            self.fragments = turn.fragments
        if turn.heard:
            self._leave_prompt()
        self.open = [
            entry.model_copy(update={"decided": True})
            if entry.asking.wait in turn.decided
            else entry
            for entry in self.open
            if entry.asking.wait not in turn.settled
        ]
        exchanges = list(turn.heard)
        for number, delivery in enumerate(turn.deliveries):
            self._remember_post(Post(turn=turn.id, number=number), delivery)
            text = delivery.remembered_as or delivery.outgoing.reply.text
            exchanges.append(Exchange(role="desk", text=text))
        brief = (e.model_copy(update={"text": e.text[:REMEMBERED_CHARACTERS]}) for e in exchanges)
        self.history = [*self.history, *brief][-REMEMBERED_EXCHANGES:]

    def _remember_post(self, post: Post, delivery: "Delivery") -> None:
        outgoing = delivery.outgoing
        if outgoing.offers or outgoing.asking or outgoing.completes or outgoing.relays:
            self.last_post, self.completes, self.relays = post, outgoing.completes, outgoing.relays
            self.walking = any(offer.id == "stuck" for offer in outgoing.offers)
        if asking := outgoing.asking:
            earlier = [p for e in self.open if e.asking.wait == asking.wait for p in e.posts]
            self.open = [entry for entry in self.open if entry.asking.wait != asking.wait]
            self.open.append(
                Open(asking=asking, asked_at=delivery.posted_at, posts=(*earlier, post))
            )

    def lapse(self) -> None:
        now = time.time()
        # A wait stays a little past its deadline, so that its buttons can still be replaced.
        self.open = [entry for entry in self.open if entry.asking.deadline + DAY > now]
        if now - self.active_at > DAY:
            self.history, self.fragments = [], []
            self._leave_prompt()

    def _leave_prompt(self) -> None:
        self.last_post, self.completes, self.relays, self.walking = None, None, "", False


class Delivery(BaseModel, defer_build=True):
    outgoing: Outgoing
    parts: list[Reply]
    post_ids: list[str] = []
    posted_at: float = 0
    remembered_as: str = ""  # in place of its text, where that must not travel on
    used_by: str = ""  # the press that spent its offers
    used_label: str = ""


class Turn(Record):
    """One item from the queue: what was decided, what is to be said, and how far that got."""

    id: str
    address: Address
    at: float
    request_id: str
    decision: RouterDecision | None = None
    heard: list[Exchange] = []
    composed: bool = False
    deliveries: list[Delivery] = []
    decided: list[str] = []  # waits
    settled: list[str] = []
    fragments: list[Said] | None = None  # the thread's fragments after this turn, if they change
    done_at: float = 0


def thread_key(address: Address) -> Key:
    return Key(f"thread#{address.key}")


def turn_key(turn_id: str) -> Key:
    return Key(f"turn#{turn_id}")
