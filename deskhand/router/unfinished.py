"""A matter that needs the person is never left behind in silence when they turn to another."""

from deskhand.domain.awaited import AwaitsField
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Offer, Outgoing, Resume, saying
from deskhand.features.tickets.intake import AT_READ_BACK
from deskhand.router.conversation import Conversation, Replies
from deskhand.text.plain import headline

_TIMES_ASKED = {"question": 3, "consent": 3, "field": 2, "details": 2, "step": 2}
_BROUGHT_BACK_WITHIN = 3600  # seconds; a workflow's question comes back for as long as it is open


def bring_back(conversation: Conversation, replies: Replies) -> Replies:
    """After serving something else, put the open question again, so that "yes" means one thing.
    Where it cannot be put now, they get a button that leads back to it."""
    spoken = {outgoing.matter for outgoing in replies}
    waiting = [
        m for m in conversation.matters.current if m.id not in spoken and _is_left(conversation, m)
    ]
    # A workflow that has just been set going may be about to ask something of its own.
    running = any(
        matter.outcome == "running" and matter.touched >= conversation.at and not matter.wait
        for matter in conversation.matters
    )
    if any(outgoing.awaits for outgoing in replies) or not (replies or running):
        return replies
    for matter in () if running else waiting:
        if matter.awaits and len(matter.asked_in) < _TIMES_ASKED.get(matter.awaits.kind, 0):
            return replies + conversation.ask_again(matter, "wait.back_to")
    return replies + [each for matter in waiting for each in _remind(conversation, matter)]


def resume(conversation: Conversation, matter: Matter) -> Replies:
    again = conversation.ask_again(matter, "wait.back_to") if matter.needs_them else []
    return again or [saying(conversation.texts("wait.forgotten"), personal=False)]


def is_form(matter: Matter) -> bool:
    return isinstance(matter.awaits, AwaitsField) or matter.awaits == AT_READ_BACK


def owning_up(conversation: Conversation, asked: Outgoing | None, outgoing: Outgoing) -> Replies:
    """The same question once more would let them think that their words had been taken in."""
    text = outgoing.reply.text
    if not asked or outgoing.repeats or not outgoing.awaits or asked.reply.text != text:
        return [outgoing]
    confirms = any(offer.id == "confirm" for offer in outgoing.offers)
    if not confirms and _filled_in(asked) != _filled_in(outgoing):
        return [outgoing]  # they put another field right
    lead = conversation.texts("wait.unchanged" if confirms else "wait.unclear", text="")
    return [saying(lead.strip()), outgoing]


def _filled_in(question: Outgoing) -> dict[str, object]:
    if not isinstance(field := question.awaits, AwaitsField):
        return {}
    return {name: value for name, value in field.call.args.items() if value and name != field.name}


def _is_left(conversation: Conversation, matter: Matter) -> bool:
    recent = matter.wait or conversation.at - matter.touched < _BROUGHT_BACK_WITHIN
    return matter.needs_them and bool(recent)


def _remind(conversation: Conversation, matter: Matter) -> Replies:
    """Once. A workflow tells of its own end, and a guide holds no request."""
    if matter.reminded or not matter.awaits or matter.awaits.kind not in ("field", "details"):
        return []
    matter.reminded, texts = True, conversation.texts
    back = Offer(id="resume", label=texts("choice.go_back_to"), action=Resume(matter=matter.id))
    title = conversation.title_of(matter)
    twin = any(m is not matter and m.title == title for m in conversation.matters.current)
    if twin and matter.words and not matter.personal:  # it must not be taken for the other
        title = texts("matter.about", subject=headline(matter.words[0], 50))
    return [saying(texts("wait.unfinished", title=title), back)]
