"""Checked before a request is served: who may see it, whom it is for, and a locked account."""

from deskhand.domain.decisions import TO_TICKET, Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Advance, Offer, Serve, saying
from deskhand.features.recovery.requests import RESET
from deskhand.features.services import routing as services
from deskhand.features.tickets import intake
from deskhand.router import placing, workflows
from deskhand.router.conversation import Conversation, Replies


def doubt_about(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    intent = conversation.desk.intent_of(request)
    if request.for_other and (request.route == "app_account" or (intent and intent.own_account)):
        return _for_somebody_else(conversation, matter, request)
    if matter.personal and _would_show_others(conversation, matter, request):
        return _ask_who_sees(conversation, request)
    return []


def locked_out(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """Trouble signing in, from somebody whose company account the directory says is shut."""
    status, texts = conversation.person.status, conversation.texts
    if status not in ("locked", "password_expired") or not conversation.desk.intent_of(RESET):
        return []
    finding = texts(f"intake.found_{status}")
    perhaps = request.perhaps and request.perhaps.target == RESET.target
    drafting = request.route in TO_TICKET or matter.route in TO_TICKET
    signing_in = request.route == "app_account" or (perhaps and drafting)
    settled = finding in matter.shown or matter.ticket or matter.personal or request.for_other
    if not signing_in or settled or workflows.names_another_account(conversation, matter):
        return []
    matter.shown.append(finding)
    guess = RESET.model_copy(update={"text": request.text, "sure": False})
    told = saying(texts(f"intake.is_{status}"))
    return [told, *workflows.start(conversation, matter, guess, pressed=False)]


def _would_show_others(conversation: Conversation, matter: Matter, request: Request) -> bool:
    """A ticket asks this for itself, and the tools on an HR ticket keep to that queue."""
    if request.route == "reply":
        return request.matter != matter.id
    if request.route == "workflow":
        workflow = conversation.desk.workflows.get(request.target)
        return matter.confidential or not (workflow and workflow.diagnoses)
    if request.route != "action" or request.target == intake.CREATE_TICKET:
        return request.route == "security"
    if (service := conversation.desk.catalog.get(request.target)) and service.hidden:
        return False  # it passes none of their words on
    if matter.confidential:
        return not matter.ticket
    intent = conversation.desk.intent_of(request)
    if not intent or intent.fields is None or request.args is None:
        return True
    return any(field.kind in ("text", "subject") for field in intent.fields)


def _ask_who_sees(conversation: Conversation, request: Request) -> Replies:
    texts = conversation.texts
    to_hr = Offer(
        id="send_to_hr",
        label=texts("choice.send_to_hr"),
        action=Advance(move="send_to_hr"),
        style="primary",
    )
    cleared = request.model_copy(update={"privacy": "cleared"})
    if request.route == "reply":  # the button names the ticket, so nothing is left to read back
        cleared = cleared.model_copy(update={"sure": True})
    as_asked = placing.offer_for(conversation, cleared, "as_asked")
    offers = (to_hr, as_asked.model_copy(update={"lapses": True}), intake.drop_offer(texts))
    return [saying(texts("intake.who_sees"), *offers, awaits=intake.AT_PREVIEW)]


def _for_somebody_else(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    own = Serve(request=request.model_copy(update={"for_other": False}))
    for_me = Offer(id="for_me", label=conversation.texts("choice.for_me"), action=own)
    offers, texts = [for_me], conversation.texts
    if theirs := services.for_unnamed_colleague(conversation, request):
        offers.append(
            Offer(id="my_team", label=texts("service.on_my_team"), action=Serve(request=theirs))
        )
    matter.route, matter.target, matter.plan.questions = "request", "", []
    lead = texts("intake.for_team" if theirs else "intake.for_other")
    return intake.preview(conversation, matter, lead, *offers)
