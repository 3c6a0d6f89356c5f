"""Offers what a message may ask for besides. Only after serving it is it known who reads what."""

from deskhand.domain.awaited import AwaitsDetails
from deskhand.domain.decisions import Request
from deskhand.domain.outgoing import Outgoing, saying
from deskhand.router import placing
from deskhand.router.conversation import Conversation, Replies
from deskhand.text.plain import one_line


def offer(conversation: Conversation, request: Request, served: Replies) -> Replies:
    texts, button = conversation.texts, conversation.offer_of(request, "later")
    doable = request.target or request.route not in ("fault", "request")
    if not doable and any(_is_on_a_draft(conversation, request, said) for said in served):
        return []
    matter, request = placing.place(conversation, request)
    if not doable:
        button = button.model_copy(update={"label": texts("choice.ask_help_desk")})
    key = "router.left_over_doable" if doable else "router.left_over"
    said = saying(texts(key, words=request.subject or one_line(request.words)), button)
    return [said.model_copy(update={"matter": matter.id})]


def _is_on_a_draft(conversation: Conversation, request: Request, said: Outgoing) -> bool:
    """A fix or a workflow can still end its matter before anybody has read it."""
    drafted = isinstance(said.awaits, AwaitsDetails) and said.awaits.stage in (
        "question",
        "preview",
    )
    matter = conversation.matters.find(said.matter) if drafted else None
    return bool(matter and request.words in " ".join(matter.words))
