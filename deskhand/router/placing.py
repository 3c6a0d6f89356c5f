"""Which matter a request belongs to. A model proposes it; the limits here hold whatever it says."""

from collections.abc import Sequence

from deskhand.domain.awaited import AwaitsChoice, AwaitsDetails, AwaitsField
from deskhand.domain.decisions import TO_TICKET, Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Offer
from deskhand.features.tickets.intake import CREATE_TICKET
from deskhand.router.conversation import Conversation, Replies
from deskhand.store import attachments
from deskhand.text.plain import headline

ASKED_WHICH = AwaitsChoice(stage="which")
MOVE_WORDS = "move"  # the button that moves only their last message, and not the whole matter
# Buttons that only lead to another question, so that a model may take a message to mean one.
STEERING = ("separate", "for_me", "perhaps")
_JOINING = ("reply", "human", "cancel", *TO_TICKET)
_PERSONAL_STORY = ("knowledge", "out_of_scope", "human", *TO_TICKET)


def distinct(requests: Sequence[Request]) -> list[Request]:
    """The same words lead to one ticket, however many a model finds in them."""

    def identity(request: Request) -> tuple[str, ...]:
        if request.route in ("human", *TO_TICKET) or request.target == CREATE_TICKET:
            return ("ticket", request.matter, request.words)
        searched = request.text if request.route == "knowledge" else ""
        asked = (request.route, request.target, request.matter, request.privacy)
        return (*asked, searched, str(request.args))

    kept: dict[tuple[str, ...], Request] = {}
    for request in requests:
        first = kept.setdefault(identity(request), request)
        if request.words not in first.words:
            words = f"{first.words} {request.words}"
            kept[identity(request)] = first.model_copy(update={"words": words})
    return list(kept.values())


def place(conversation: Conversation, request: Request) -> tuple[Matter, Request]:
    """Adds the request's words to the matter that it continues, or to a new one."""
    matters = conversation.matters
    parent = matters.find(request.matter)
    if not parent and request.route == "human" and not request.subject:
        parent = matters.recently_confidential
    if not parent and request.privacy in ("unclear", "confidential"):
        parent = _unsent_and_personal(conversation, request)
    if parent and parent.personal and parent.words and request.route == "knowledge":
        # No model is shown its words, so none could put its topic into the search.
        request = request.model_copy(update={"topic": parent.words[0]})
    matter = parent if parent and _continues(conversation, parent, request) else matters.begin()
    if parent and matter is not parent:
        if parent.confidential and request.route in ("knowledge", *_JOINING):
            matter.privacy = "confidential"
        if request.route == "reply" and request.privacy == "open":  # its matter is full
            request = request.model_copy(update={"route": "request", "matter": ""})
    before = matters.find(request.follows) if request.follows else None
    if before and before.words and not parent and not before.confidential:
        if not before.personal or _goes_to_people(request):
            matter.hear(before.words[0], "unclear" if before.personal else "open")
    elif before and before.words and not before.personal and matter.ticket and not before.ticket:
        # A draft that was only more about it.
        merge(conversation, before, matter)
        matter.hear("\n".join(before.words))
    join(conversation, matter, request)
    return matter, request


def _goes_to_people(request: Request) -> bool:
    """They are then asked who should see what may be personal."""
    return request.route in ("human", *TO_TICKET) or request.otherwise in TO_TICKET


def _unsent_and_personal(conversation: Conversation, request: Request) -> Matter | None:
    """One personal message after another tells one story, and HR would need all of it."""
    latest = conversation.matters.current[:1] if request.route in _PERSONAL_STORY else ()
    unsent = (m for m in latest if m.personal and m.outcome in ("open", "answered", "unanswered"))
    return next((matter for matter in unsent if not (matter.ticket or matter.wait)), None)


def join(conversation: Conversation, matter: Matter, request: Request) -> None:
    if matter.words[-1:] != [request.words] or matter.touched < conversation.at:
        matter.hear(request.words, request.privacy, request.route)
    matter.touched = conversation.at
    if (not matter.route or matter.awaits == ASKED_WHICH) and request.route != "reply":
        matter.route, matter.target = request.route, request.target
    surer = (
        request.sure
        or not matter.subject
        or (matter.route == "knowledge" and request.route != "reply")
    )
    if request.subject and not matter.ticket and surer:
        matter.subject = request.subject
    if request.route not in ("reply", "cancel") and not matter.wait:
        matter.stop_waiting()


def merge(conversation: Conversation, source: Matter, into: Matter) -> None:
    """Ends `source`, and moves its files. The caller moves its words."""
    source.outcome = "merged"
    source.stop_waiting()
    attachments.assign(conversation.services.table, conversation.address, into.id, source.id)


def offer_for(conversation: Conversation, request: Request, name: str) -> Offer:
    offer = conversation.offer_of(request, name)
    if request.route == "reply" and (parent := conversation.matters.find(request.matter)):
        title = conversation.texts("matter.yours", title=conversation.title_of(parent))
        subject = not parent.personal and parent.subject and f"“{headline(parent.subject, 40)}”"
        about = parent.ticket or subject or title
        return offer.model_copy(update={"label": conversation.texts("choice.about", about=about)})
    return offer


def as_more_about(request: Request) -> Request:
    """The same words, for the other matter that they may be for."""
    words, other = request.words, request.perhaps_about
    return Request(route="reply", text="", words=words, matter=other, sure=False)


def with_way_to_move(
    conversation: Conversation, matter: Matter, request: Request, replies: Replies
) -> Replies:
    """Words whose place is a guess get a button to the other matter that they may be for."""
    other = request.perhaps_about and conversation.matters.find(request.perhaps_about)
    movable = matter.outcome in ("open", "answered", "unanswered") and not matter.ticket
    if not (other and movable and replies) or (matter.personal and not other.confidential):
        return replies
    more = as_more_about(request).model_copy(update={"sure": True})  # the button names it
    name = MOVE_WORDS if request.matter == matter.id else "about"
    return [*replies[:-1], replies[-1].also_offering(offer_for(conversation, more, name))]


def _continues(conversation: Conversation, matter: Matter, request: Request) -> bool:
    if not matter.has_room_for(request.words):
        return False
    if matter.personal and matter.outcome == "dropped":
        return False  # they took those words back, and only their button brings them out again
    under_way = matter.ticket or matter.wait or isinstance(matter.awaits, AwaitsField)
    if request.privacy in ("unclear", "confidential") and under_way and not matter.personal:
        return False  # others can already read that matter
    if request.route in ("knowledge", "out_of_scope"):
        # A question about a draft often tells more of it, and only people may know the answer.
        draft = matter.personal or (matter.route in TO_TICKET and not request.sure)
        return not matter.needs_them or (draft and not under_way)
    if request.route == "security":
        return matter.route == "security" or not under_way
    if request.route in _JOINING or request.target in (CREATE_TICKET, matter.target):
        return True
    unsettled = isinstance(matter.awaits, AwaitsDetails) or matter.awaits == ASKED_WHICH
    if unsettled and not (matter.ticket or matter.personal):
        return True  # it has turned out to be something that the desk can do
    intent = conversation.desk.intent_of(request)
    return any(field.kind == "ticket" for field in (intent and intent.fields) or ())
