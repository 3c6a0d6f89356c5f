"""Starts a workflow, or reads back the guess that one is wanted."""

from deskhand.config.access import names_of
from deskhand.config.texts import quoted
from deskhand.config.workflows import Workflow
from deskhand.domain.calls import Rejoin
from deskhand.domain.decisions import Request
from deskhand.domain.inbound import digest
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Offer, Serve, saying
from deskhand.features.recovery.requests import RESET
from deskhand.features.tickets import intake
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import events, remote
from deskhand.store.cases import running_key
from deskhand.store.stops import stop_key
from deskhand.text.phrases import gist, named_in


def with_first_aid(conversation: Conversation, requests: list[Request]) -> list[Request]:
    """Among several fixes, a workflow's quick fix runs with the others, with no questions."""
    fixes = [request for request in requests if request.route in ("action", "workflow")]

    def quick(request: Request) -> Request:
        among_others = request.route == "workflow" and len(fixes) > 1
        workflow = _startable(conversation, request) if among_others else None
        if not workflow or not workflow.first_aid:
            return request
        service = request.service or workflow.service
        update = {"route": "action", "target": workflow.first_aid, "args": {}, "service": service}
        return request.model_copy(update=update)

    return [quick(request) for request in requests]


def start(
    conversation: Conversation, matter: Matter, request: Request, *, pressed: bool
) -> Replies:
    services, texts = conversation.services, conversation.texts
    asker = conversation.asker(matter)
    subject = _subject(conversation, request, asker.text)
    running = running_key(asker.person.email, request.target, subject)
    services.table.read_ahead(stop_key(request.target), running)
    if not (workflow := _startable(conversation, request)):
        return [saying(texts("tool.stopped"), conversation.person_offer)]
    harmless = workflow.diagnoses and conversation.desk.sandboxed
    another = workflow.name == RESET.target and names_another_account(conversation, matter)
    clear = request.sure and not another
    if not (pressed or harmless or clear):
        return _read_back(conversation, matter, request, workflow)
    case, joined = services.cases.start(
        conversation.turn_id,
        workflow.name,
        asker,
        subject=subject,
        values=_already_said(conversation, request),
    )
    matter.route, matter.target = "workflow", workflow.name
    matter.case, matter.outcome = case.id, "running"
    if not matter.wait:
        matter.stop_waiting()
    if not joined:
        events.emit("WORKFLOW_STATE_CHANGE", workflow=workflow.name, case=case.id, state="Start")
        return []
    rejoin = Rejoin(
        id=conversation.turn_id,
        email=case.owner,
        address=conversation.address,
        language=conversation.language,
        case=case.id,
        words=asker.text,
    )
    return [saying(remote.call(rejoin))]


def read_back_again(conversation: Conversation, matter: Matter) -> Replies:
    """With the words that they have added, which go on with the request."""
    asked = conversation.first_asking(matter)
    action = asked.offers[0].action if asked else None
    if not isinstance(action, Serve):
        return conversation.ask_again(matter, "wait.noted")
    guess = action.request.model_copy(update={"sure": False})
    return start(conversation, matter, guess, pressed=False)


def _subject(conversation: Conversation, request: Request, words: str) -> str:
    """A request joins their running case that has the same."""
    workflow = conversation.desk.workflows.get(request.target)
    by_words = workflow and workflow.join == "same_words"
    return digest(*sorted(gist(words, conversation.texts) if by_words else ()))


def _startable(conversation: Conversation, request: Request) -> Workflow | None:
    stopped = conversation.services.is_stopped(request.target)
    return None if stopped else conversation.desk.workflows.get(request.target)


def names_another_account(conversation: Conversation, matter: Matter) -> bool:
    apps = [app for app in conversation.services.config.access.apps if app.own_sign_in]
    return bool(named_in("\n".join(matter.words), names_of(apps)))


def _already_said(conversation: Conversation, request: Request) -> dict[str, str]:
    intent, said = conversation.desk.intent_of(request), request.args or {}
    fields = (intent and intent.fields) or ()
    lasting = {"platform": conversation.platform}
    known = {f.name: said.get(f.name) or (f.lasting and lasting.get(f.name)) for f in fields}
    return {f.name: str(known[f.name]) for f in fields if str(known[f.name]) in f.choices}


def _read_back(
    conversation: Conversation, matter: Matter, request: Request, workflow: Workflow
) -> Replies:
    texts, person = conversation.texts.within(workflow.name), conversation.person
    confirm = conversation.offer_of(request, "confirm")
    label = texts("choice.start") if texts.template("choice.start") else confirm.label
    instead = Request(route=workflow.instead, text=request.text, questions=request.questions)
    for_other = request.model_copy(update={"for_other": True})
    matter.title = workflow.title
    return [
        saying(
            texts(
                "workflow.read_back",
                title=workflow.title,
                name=person.name,
                email=person.email,
                words=quoted(conversation.asker(matter).text),
            ),
            confirm.model_copy(update={"label": label, "style": "primary", "lapses": True}),
            Offer(id="instead", label=texts("choice.instead"), action=Serve(request=instead)),
            Offer(id="for_other", label=texts("choice.for_other"), action=Serve(request=for_other)),
            intake.drop_offer(texts),
            awaits=intake.AT_READ_BACK,
        )
    ]
