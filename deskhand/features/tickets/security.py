"""A security report goes to a person at once, and is followed by the documents' first aid."""

from deskhand.domain.decisions import Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import saying
from deskhand.features.tickets import handing_off
from deskhand.features.tickets.handing_off import reset_offer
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
    if reset := reset_offer(conversation):
        replies.append(saying(texts("security.reset"), reset))
    return replies
