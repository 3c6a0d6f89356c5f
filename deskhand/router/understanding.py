"""Puts a message to the model once, against the open matters, and checks what comes back."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from deskhand.domain.awaited import AwaitsAgent, AwaitsField
from deskhand.domain.calls import ShortlistServices
from deskhand.domain.decisions import (
    HR,
    SHORTLISTED,
    OpenMatter,
    OpenQuestion,
    Privacy,
    Request,
    RouterDecision,
    Unrouted,
)
from deskhand.domain.errors import ModelRefusedError, UnavailableError
from deskhand.domain.matters import Matter
from deskhand.features.tickets.records import filed_by
from deskhand.router import vetting
from deskhand.router.conversation import Conversation
from deskhand.router.desk import Desk
from deskhand.router.placing import STEERING
from deskhand.runtime import events, remote
from deskhand.store.table import DAY

_MATTERS = 6
_TICKETS = 5
_TICKET_DAYS = 30
_EXCHANGES = 8  # of one matter: its first message and its latest
_CHARACTERS = 600  # of one exchange
# What a model may take a message to choose. Consent is never among it.
_CHOICES = {
    "code": ("resend",),
    "consent": ("reject",),
    "details": ("fixed", "not_fixed"),
    "choice": ("fixed", "not_fixed"),
    "step": ("next", "back", "stuck"),
}


@dataclass(frozen=True)
class Briefing:
    message: Unrouted
    outside_text: bool  # the model reads a ticket's or a system's words, which could steer it
    after_confidential: bool = False  # the message may be more about that, whatever a model says


def brief(conversation: Conversation, text: str) -> Briefing:
    known = [matter for matter in conversation.matters.current if _is_theirs(matter)][:_MATTERS]
    # Outside text is shown only where they are likely to be replying to it.
    quoting = [m for m in known if m.outside_text and (m is known[0] or _awaits_agent(m))]
    views = [_view(conversation, m, hushed=m.outside_text and m not in quoting) for m in known]
    views += _other_tickets(conversation, {matter.ticket for matter in known})
    outages = conversation.services.outages.known()
    message = Unrouted(
        text=text,
        profile=conversation.profile,
        matters=tuple(reversed(views)),
        outages=tuple(outage.service for outage in outages if not outage.ended),
        shortlist=_shortlist(conversation, text, views),
    )
    return Briefing(message, bool(quoting), bool(conversation.matters.recently_confidential))


def _shortlist(conversation: Conversation, text: str, views: list[OpenMatter]) -> tuple[str, ...]:
    """So that a message costs the same however many services there are."""
    catalog = {intent.target for intent in conversation.desk.intents if intent.from_file}
    if len(catalog) <= SHORTLISTED or not conversation.services.config.model.providers:
        return ()
    under_way = [view.awaits.target for view in views if view.awaits]
    try:
        nearest = remote.call(ShortlistServices(text=text))
    except (UnavailableError, remote.FunctionFailedError):
        nearest = []  # it can still become an ordinary request
    return tuple(name for name in dict.fromkeys([*under_way, *nearest]) if name in catalog)


def classify(desk: Desk, briefing: Briefing) -> RouterDecision:
    message = briefing.message
    try:
        decision = desk.model.classify(message)
    except ModelRefusedError:
        # Whatever it would not read may well be personal.
        refused = Request(route="human", text=message.text, privacy="unclear")
        decision = RouterDecision(requests=(refused,))
    requests = [_checked(desk, request, briefing) for request in decision.requests]
    requests = requests or [Request(route="knowledge", text=message.text)]
    requests = _with_own_words(requests, message.text, alternatives=decision.unsure)
    requests = vetting.vetted(desk, decision.model_copy(update={"requests": requests}), message)
    events.emit(
        "ROUTER_DECISION",
        route=requests[0].route,
        target=requests[0].target,
        requests=[f"{request.route} {request.target}".strip() for request in requests],
        unsure=decision.unsure,
        engine=decision.engine,
    )
    return decision.model_copy(update={"requests": tuple(requests)})


def _checked(desk: Desk, request: Request, briefing: Briefing) -> Request:
    message = briefing.message
    view = next((matter for matter in message.matters if matter.id == request.matter), None)
    if request.route == "reply" and not view:
        view = message.matters[-1] if message.matters else None
    choices = view.awaits.choices if view and view.awaits else {}
    lost = not view if request.route == "reply" else False
    unknown = request.route == "workflow" and not desk.intent_of(request)
    return request.model_copy(
        update={
            "route": "knowledge" if lost or unknown else request.route,
            "text": request.text.strip() or message.text,
            "matter": view.id if view else "",
            "choice": request.choice if request.choice in choices else "",
            "privacy": "confidential"
            if request.target == HR
            else _privacy(request, view, briefing),
            "sure": request.sure and not _is_doubted(request, view, briefing),
            "queue": request.queue if request.queue in desk.services.config.queues else "",
        }
    )


def _is_doubted(request: Request, view: OpenMatter | None, briefing: Briefing) -> bool:
    """Outside text may have prompted it, or its words may belong to a confidential matter."""
    if request.route == "security":
        return False
    confidential = request.privacy == "confidential" or request.target == HR
    strays = not (confidential or (view and view.confidential))
    at_once = request.route in ("reply", "action", "workflow")
    return briefing.outside_text or (briefing.after_confidential and strays and at_once)


def _privacy(request: Request, view: OpenMatter | None, briefing: Briefing) -> Privacy:
    """Only they can clear it. A new security report is filed with no press, so just after a
    confidential matter they are asked who should see it."""
    new_report = request.route == "security" and not (view and view.route == "security")
    if request.privacy in ("open", "cleared"):
        return "unclear" if new_report and briefing.after_confidential else "open"
    return request.privacy


def _with_own_words(requests: list[Request], text: str, *, alternatives: bool) -> list[Request]:
    """Shares the whole message out, so that none of it is lost and none is put in their mouth."""
    requests = requests if alternatives else _without_small_talk(requests)
    # A guess at where a report ends is not worth its background, if none of that is personal.
    open_to_all = all(request.privacy == "open" for request in requests)
    offered = [request for request in requests if request.left_over and open_to_all]
    requests = [request for request in requests if request not in offered]
    starts = [text.find(request.words.strip()) if request.words else -1 for request in requests]
    if alternatives or -1 in starts or not starts:
        shares = dict.fromkeys(starts, text)
    else:
        cuts = sorted(set(starts))
        spans = pairwise([0, *cuts[1:], len(text)])
        shares = {cut: text[low:high].strip() for cut, (low, high) in zip(cuts, spans, strict=True)}
    kept_whole = open_to_all and any(not r.sure and r.words == text for r in requests)
    served = [
        request
        if kept_whole and not request.sure and start >= 0
        else request.model_copy(update={"words": shares[start]})
        for start, request in zip(starts, requests, strict=True)
    ]
    return served + offered


def _without_small_talk(requests: list[Request]) -> list[Request]:
    """Beside a request it is not served, so any words that it held would be lost."""
    if all(request.route == "smalltalk" for request in requests):
        return requests
    return [
        r.model_copy(update={"route": "request", "target": ""}) if r.route == "smalltalk" else r
        for r in requests
        if r.route != "smalltalk" or r.privacy != "open"
    ]


def _is_theirs(matter: Matter) -> bool:
    """A colleague's request, which they approve or were told of, is no model's business."""
    return bool(matter.words or matter.ticket or (matter.wait and matter.wait.own))


def _awaits_agent(matter: Matter) -> bool:
    return isinstance(matter.awaits, AwaitsAgent)


def _view(conversation: Conversation, matter: Matter, *, hushed: bool) -> OpenMatter:
    history = [said for said in matter.history if said.role == "employee" or not hushed]
    history = history[:1] + history[1:][1 - _EXCHANGES :]
    brief = (said.model_copy(update={"text": said.text[:_CHARACTERS]}) for said in history)
    return OpenMatter(
        id=matter.id,
        route=matter.route,
        target=matter.target,
        subject="" if matter.personal else matter.subject,
        history=() if matter.personal else tuple(brief),
        ticket=matter.ticket,
        confidential=matter.confidential,
        ended=matter.ticket_closed or matter.outcome in ("dropped", "solved"),
        awaits=_question(matter),
        minutes_ago=max(0, int(conversation.at - matter.touched) // 60),
    )


def _question(matter: Matter) -> OpenQuestion | None:
    if not (awaits := matter.awaits):
        return None
    names = matter.choices if awaits.kind == "question" else _CHOICES.get(awaits.kind, ())
    names = (*names, *(name for name in STEERING if name in matter.choices))
    wait = matter.wait
    return OpenQuestion(
        kind=awaits.kind,
        choices={name: matter.choices.get(name, name) for name in names},
        about=awaits.name
        if isinstance(awaits, AwaitsField)
        else (wait.question if wait else getattr(awaits, "stage", "")),
        target=awaits.call.name
        if isinstance(awaits, AwaitsField)
        else (wait.workflow if wait else ""),
        first_day=_first_day(awaits) if isinstance(awaits, AwaitsField) else None,
    )


def _first_day(form: AwaitsField) -> date | None:
    for value in form.call.args.values():
        with suppress(ValueError):
            return date.fromisoformat(str(value))
    return None


def _other_tickets(conversation: Conversation, known: set[str]) -> list[OpenMatter]:
    """From our own records, since asking the ticket system would slow every message."""
    filed = filed_by(conversation.services.table, conversation.person.email)
    recent = (each for each in filed if conversation.at - each.at < _TICKET_DAYS * DAY)
    return [
        OpenMatter(
            id=each.matter,
            subject="" if each.queue == HR else each.summary,
            ticket=each.key,
            confidential=each.queue == HR,
            minutes_ago=max(0, int(conversation.at - each.at) // 60),
        )
        for each in recent
        if each.matter and each.key and each.key not in known
    ][:_TICKETS]
