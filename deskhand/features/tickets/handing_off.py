"""Turns a matter into its one ticket, and adds to that ticket afterwards."""

from deskhand.config.texts import quoted
from deskhand.domain.decisions import HR, Request, ToolCall
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Offer, saying
from deskhand.domain.tickets import SUMMARY_CHARACTERS
from deskhand.features.recovery.requests import RESET
from deskhand.features.tickets import queues
from deskhand.router import actions
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import remote
from deskhand.text.plain import headline


def subject_of(conversation: Conversation, matter: Matter) -> str:
    if matter.subject:
        return headline(matter.subject, SUMMARY_CHARACTERS)
    if matter.route in (None, "human", "cancel") or not matter.words:
        return conversation.texts("hand_off.no_subject", name=conversation.person.name)
    return headline(matter.words[0], SUMMARY_CHARACTERS)


def file(conversation: Conversation, matter: Matter, queue: str = "") -> Replies:
    """Somebody who asked for a person also has the help contact told."""
    texts, plan, summary = conversation.texts, matter.plan, subject_of(conversation, matter)
    if matter.confidential:
        queue, summary = HR, texts("hand_off.hr_summary")
    elif queue == "security":
        summary = texts("hand_off.security_summary", request=summary)
    alerts = queue or plan.person or not conversation.services.connectors.tickets
    queue = queue or queues.queue_of(matter)
    alerts = alerts or not conversation.services.config.has_place_for(queue)
    args = {"summary": summary, "queue": queue, "urgent": plan.urgent}
    call = ToolCall(name="hand_off" if alerts else "create_ticket", args=args)
    try:
        return [actions.use(conversation, matter, call, insist=plan.separate).outgoing]
    except remote.FunctionFailedError:
        # A person stays one step away even when the tools function is down.
        person, outbox = conversation.person, conversation.services.outbox
        alert = texts("hand_off.alert_without_ticket", name=person.name, email=person.email)
        about = "" if queue == HR else f"\n{quoted(summary)}"
        outbox.alert_contact(conversation.turn_id, alert + about, conversation.address, queue)
        matter.stop_waiting()
        matter.outcome = "handed_off"
        return [saying(texts("hand_off.contact_told", contact=outbox.contact_for(queue)))]


def add_to_ticket(
    conversation: Conversation, matter: Matter, request: Request, *, pressed: bool = False
) -> Replies:
    """A second ask joins the first. More about a security report never waits for a press."""
    if not (words := "\n".join(matter.unsent)):
        return [saying(conversation.texts("ticket.with_people", ticket=matter.ticket))]
    matter.plan.perhaps = request.perhaps  # in case they make these words a matter of their own
    call = ToolCall(name="update_ticket", args={"key": matter.ticket, "comment": words})
    if request.urgent and matter.route != "security":
        call = ToolCall(name="escalate_ticket", args={"key": matter.ticket, "reason": words})
    # A new report that only resembles an open ticket may be about something else.
    same = request.sure and request.route in ("reply", "human")
    sure = pressed or same or matter.route == "security"
    receipt = actions.use(conversation, matter, call, sure=sure)
    if request.route != "reply" and receipt.outcome == "waiting":
        lead = conversation.texts("ticket.with_people", ticket=matter.ticket)
        receipt = receipt.model_copy(update={"text": f"{lead} {receipt.text}"})
    if matter.route == "security" and not receipt.offers and (reset := reset_offer(conversation)):
        return [receipt.outgoing.also_offering(reset)]
    return [receipt.outgoing]


def reset_offer(conversation: Conversation) -> Offer | None:
    """After a security report, until they take it."""
    begun = any(matter.target == RESET.target for matter in conversation.matters.current)
    offered = conversation.desk.intent_of(RESET) and not begun
    return conversation.offer_of(RESET, "reset") if offered else None
