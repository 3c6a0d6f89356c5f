"""Who is asking for a tool, and what code says came of it."""

from typing import Literal

from deskhand.domain.base import Frozen
from deskhand.domain.decisions import ToolCall
from deskhand.domain.inbound import Address
from deskhand.domain.outgoing import Offer, Outgoing
from deskhand.domain.people import Employee
from deskhand.domain.replies import Link, Reply, Source

type Outcome = Literal[
    "done",  # something was changed
    "checked",  # nothing needed changing, or it was only a look
    "refused",
    "failed",
    "dry_run",
    "confirming",  # sent, but not yet known to have happened
    "waiting",  # on a person
]


class Asker(Frozen):
    person: Employee  # from the verified channel and the directory, never from a model
    address: Address
    text: str = ""  # their request
    said_before: tuple[str, ...] = ()  # by them, oldest first


class Receipt(Frozen):
    outcome: Outcome
    text: str  # empty when a workflow has taken over and will speak for itself
    # Ids, choices and numbers only: these enter Step Functions' history and the audit trail.
    facts: dict[str, str | bool | float] = {}
    sources: tuple[Source, ...] = ()
    links: tuple[Link, ...] = ()
    offers: tuple[Offer, ...] = ()
    completes: tuple[ToolCall, str] | None = None
    relays: str = ""
    observation: bool = False  # the model may want to act on it
    try_documents: bool = False  # the tool did not fit, so an answer from the documents is better
    for_model: str = ""  # what the model reads, where that is more than the person needs
    for_agent: str = ""  # likewise for whoever picks up the ticket

    @property
    def outgoing(self) -> Outgoing:
        reply = Reply(text=self.text, sources=self.sources, links=self.links)
        return Outgoing(
            reply=reply, offers=self.offers, completes=self.completes, relays=self.relays
        )
