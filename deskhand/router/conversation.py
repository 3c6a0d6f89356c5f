"""One turn with a known employee. Whatever serves it returns its replies, and changes only the
matter that it was given."""

from dataclasses import dataclass

from deskhand.config.texts import Texts
from deskhand.domain.decisions import Profile, Request
from deskhand.domain.inbound import Address
from deskhand.domain.matters import Matter, Post
from deskhand.domain.outgoing import Offer, Outgoing, Serve, person_offer
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker
from deskhand.router.desk import Desk
from deskhand.router.early_search import EarlySearch
from deskhand.router.matters import Matters
from deskhand.runtime.services import Services
from deskhand.store.threads import Delivery, Turn, turn_key
from deskhand.text.plain import headline

type Replies = list[Outgoing]


@dataclass(frozen=True)
class Conversation:
    desk: Desk
    person: Employee
    address: Address
    turn_id: str
    at: float
    matters: Matters
    platform: str = ""  # of their computer, as far as they have said
    loose_files: bool = False  # some that they sent belong to no matter yet
    language: str = ""  # that they last wrote in
    early_search: EarlySearch | None = None

    @property
    def services(self) -> Services:
        return self.desk.services

    @property
    def texts(self) -> Texts:
        return self.services.texts.in_language(self.language)

    @property
    def private_address(self) -> Address:
        if self.address.private:
            return self.address
        return self.desk.channel(self.address).direct(self.person.email)

    @property
    def profile(self) -> Profile:
        return self.services.config.profile_of(self.person, self.at, self.platform)

    @property
    def person_offer(self) -> Offer:
        return person_offer(self.texts("choice.person"))

    def asker(self, matter: Matter) -> Asker:
        return Asker(
            person=self.person,
            address=self.address,
            matter=matter.id,
            text="\n".join(matter.unsent),
            shown=tuple(matter.shown),
            privacy=matter.privacy,
            language=self.language,
        )

    def offer_of(self, request: Request, name: str) -> Offer:
        """A button that says what serving the request would do."""
        intent = self.desk.intent_of(request)
        label = self.texts.translated(intent.label if intent else "") or self.texts("choice.yes")
        return Offer(id=name, label=label, action=Serve(request=request))

    def posted(self, post: Post) -> Delivery | None:
        turn = self.services.table.get(Turn, turn_key(post.turn))
        return turn.deliveries[post.number] if turn and turn.deliveries[post.number :] else None

    def first_asking(self, matter: Matter) -> Outgoing | None:
        posted = self.posted(matter.asked_in[0]) if matter.asked_in else None
        return posted.outgoing if posted else None

    def ask_again(self, matter: Matter, preface: str) -> Replies:
        """The words come from the first asking, so that prefaces do not pile up."""
        if not (outgoing := self.first_asking(matter)):
            return []
        text = self.texts(preface, title=self.title_of(matter), text=outgoing.reply.text)
        reply = outgoing.reply.model_copy(update={"text": text})
        return [outgoing.model_copy(update={"reply": reply, "repeats": True, "matter": matter.id})]

    def title_of(self, matter: Matter) -> str:
        """As in "your Figma request"."""
        if matter.title:
            return matter.title
        if wait := matter.wait:
            return self.services.config.title_of(wait.workflow)
        if matter.personal or not matter.subject:
            return self.texts("matter.untitled")
        return self.texts("matter.about", subject=headline(matter.subject, 50))
