"""A security report goes to a person at once, and is followed by the documents' first aid."""

from deskhand.domain.decisions import Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import saying
from deskhand.features.recovery.requests import RESET
from deskhand.features.tickets import handing_off
from deskhand.router import answers
from deskhand.router.conversation import Conversation, Replies


def report(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    if matter.ticket:
        return handing_off.add_to_ticket(conversation, matter, request)
    texts = conversation.texts
    matter.route, matter.target = "security", ""
    replies = handing_off.file(conversation, matter, "security")
    if found := answers.find(conversation, matter, request.text, "first_aid"):
        advice = texts("security.first_aid", answer=found.answer.text)
        replies.append(answers.show(conversation, matter, found, advice))
    if conversation.desk.intent_of(RESET):
        # An unlock would leave the password that somebody else may know.
        reset = RESET.model_copy(update={"args": {"forgotten": "yes"}})
        replies.append(saying(texts("security.reset"), conversation.offer_of(reset, "reset")))
    return replies
