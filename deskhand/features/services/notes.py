"""What somebody wrote at a form that no field holds. It reaches a reader, or they are told not."""

from dataclasses import dataclass
from typing import Literal

from deskhand.config.service_templates import names_in
from deskhand.config.texts import quoted
from deskhand.domain.decisions import Request
from deskhand.domain.forms import NOTE, FormLine
from deskhand.domain.inbound import digest
from deskhand.domain.outgoing import Offer, Serve
from deskhand.domain.receipts import Receipt
from deskhand.features.tickets import screening
from deskhand.store.orders import Order
from deskhand.text.plain import clip, one_line
from deskhand.tools.tool import Context, amend

_HELD = "$note_held"  # a note that was read back as personal stays so, whatever a later look says
_CLEARED = "$note_cleared"  # the digest of the note that they have said is not personal
_MOST_CHARACTERS = 2_000
_SHOWN = 200  # characters, of one that is left out
WITHOUT_NOTE = {NOTE: "", _HELD: ""}


@dataclass(frozen=True)
class Note:
    text: str
    fate: Literal["passed", "unread", "personal", "long"]
    context: Context

    @classmethod
    def on(cls, order: Order, context: Context) -> "Note":
        args, privacy = context.invocation.call.args, context.invocation.asker.privacy
        text = one_line("; ".join(str(args.get(NOTE) or "").splitlines()))
        if not text:
            return cls("", "passed", context)
        doubted = args.get(_HELD) or (
            privacy != "cleared" and (privacy != "open" or screening.privacy_of(text) != "open")
        )
        if doubted and args.get(_CLEARED) != digest(text):
            return cls(text, "personal", context)
        if len(text) > _MOST_CHARACTERS:
            return cls(text, "long", context)
        actions = (a for a in order.service.actions if a.applies(order.values, in_doubt=False))
        read = order.approvals or any(
            action.ticket or "request" in names_in([action.body, action.args]) for action in actions
        )
        return cls(text, "passed" if read else "unread", context)

    @property
    def arguments(self) -> dict[str, str]:
        return {_HELD: "yes"} if self.fate == "personal" else {}

    @property
    def as_cleared(self) -> dict[str, str]:
        return {_HELD: "", _CLEARED: digest(self.text)}

    @property
    def lines(self) -> list[FormLine]:
        texts, passed = self.context.texts, self.fate == "passed"
        value = (
            self.text
            if passed
            else texts(f"service.note_{self.fate}", note=clip(self.text, _SHOWN))
        )
        return [FormLine(label=texts("service.note"), value=value)] if self.text else []

    @property
    def for_readers(self) -> str:
        return "".join(f"- {n.label}: {n.value}" for n in self.lines if self.fate == "passed")

    def owned_up(self, receipt: Receipt, *, sent: bool) -> Receipt:
        """Once the request has gone without it, the note is offered to a person."""
        if not self.text or (sent and self.fate == "passed"):
            return receipt
        texts, personal = self.context.texts, self.fate == "personal"
        request = Request(
            route="human" if personal else "request",
            text=self.text,
            words=self.text,
            subject="" if personal else self.text,
            follows=self.context.invocation.asker.matter,
            sure=False,
            privacy="unclear" if personal else "open",
        )
        label = texts("choice.person" if personal else "choice.ask_help_desk")
        offer = Offer(id=NOTE, label=label, action=Serve(request=request))
        lines = (receipt.text, texts("service.note_not_sent"), quoted(clip(self.text, _SHOWN)))
        text = "\n".join(lines).strip()
        return amend(receipt, text=text, offers=(*receipt.offers, offer))
