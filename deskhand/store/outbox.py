"""How everything but the turn speaks: by leaving a note on the conversation's queue."""

from dataclasses import dataclass

from deskhand.config.schema import Config
from deskhand.domain.inbound import Address, digest
from deskhand.domain.outgoing import Note, Outgoing, Queued, saying
from deskhand.domain.tickets import Queue
from deskhand.runtime import events, inbox
from deskhand.store.table import afterwards

PERSON = "person"  # in an address's route: the turn looks up their direct conversation


def send(*items: Queued) -> None:
    """Inside `Table.together`, they go once its writes are stored."""
    bodies = [(item.address, item.id, item.model_dump(mode="json")) for item in items]
    afterwards(lambda: inbox.enqueue_all(bodies))


def note_id(about: str, address: Address) -> str:
    return digest(about, address.key)


def note(
    about: str,
    address: Address,
    email: str,
    what: Outgoing | str,
    *,
    subject: str = "",
    **marks: str,
) -> Note:
    """Two notes with the same `about` and address are one note: it is posted once.

    `marks` are fields of `Outgoing`, such as the matter that it belongs to.
    """
    outgoing = saying(what) if isinstance(what, str) else what
    return Note(
        id=note_id(about, address),
        address=address,
        email=email,
        request_id=events.current().request_id,
        outgoing=outgoing.model_copy(update=marks),
        mail_subject=subject,
    )


@dataclass(frozen=True)
class Outbox:
    config: Config

    def address_of(self, email: str, near: Address | None = None) -> Address:
        """Where to reach somebody who has not written: a chat app where the company has one."""
        apps = [name for name in ("slack", "teams") if getattr(self.config, name)]
        channel = near.channel if near else "web" if self.config.web else "terminal"
        if apps and channel not in apps:
            channel = apps[0]
        return Address(channel, f"{PERSON}:{email}", route={PERSON: email})

    def pass_on(
        self, about: str, email: str, what: Outgoing | str, near: Address, subject: str = ""
    ) -> None:
        """Tell somebody of a colleague's request. Models and their own tickets never get it."""
        address, in_history = self.address_of(email, near), self.config.texts("history.colleague")
        send(note(about, address, email, what, subject=subject, remembered_as=in_history))

    def contact_for(self, queue: Queue) -> str:
        company = self.config.company
        return (
            company.hr_contact if self.config.is_for_hr(queue) else None
        ) or company.help_contact

    def alert_contact(
        self, about: str, what: Outgoing | str, near: Address, queue: Queue = "general"
    ) -> None:
        subject = self.config.texts("hand_off.alert_subject")
        self.pass_on(f"alert:{about}", self.contact_for(queue), what, near, subject)
