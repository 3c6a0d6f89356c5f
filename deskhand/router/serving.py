"""Gives each request of a message to its matter, and serves it."""

from collections.abc import Sequence
from contextlib import suppress

from deskhand.domain.awaited import AwaitsDetails, AwaitsField, AwaitsStep
from deskhand.domain.decisions import (
    MAX_REQUESTS,
    TO_TICKET,
    WITHOUT_EFFECT,
    Request,
    RouterDecision,
)
from deskhand.domain.errors import RefusedError
from deskhand.domain.inbound import digest
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import (
    Action,
    AdminCommand,
    Advance,
    Call,
    Feedback,
    Forwarded,
    NotTheOutage,
    Outgoing,
    Resume,
    Serve,
    TellCorrection,
    Walk,
    Withdraw,
    saying,
)
from deskhand.features.corrections import review
from deskhand.features.guides import walkthrough
from deskhand.features.outages import reports
from deskhand.features.services import routing as services
from deskhand.features.tickets import intake, security
from deskhand.router import (
    actions,
    admin,
    answers,
    checking,
    leftovers,
    open_waits,
    placing,
    unfinished,
    withdrawing,
    workflows,
)
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import events
from deskhand.store import attachments
from deskhand.store.outbox import send


def serve(conversation: Conversation, decision: RouterDecision) -> Replies:
    texts, requests = conversation.texts, placing.distinct(decision.requests)
    if decision.unsure:
        return _ask_which(conversation, requests)
    replies = []
    if sum(not request.left_over for request in requests) == MAX_REQUESTS:
        replies.append(saying(texts("router.at_most", count=MAX_REQUESTS), personal=False))
    if not (requests := [request for request in requests if request.route != "smalltalk"]):
        key = f"smalltalk.{decision.requests[0].target}"
        key = key if texts.template(key) else "smalltalk.other"
        if key == "smalltalk.other" and any(m.needs_them for m in conversation.matters.current[:1]):
            key = "smalltalk.meanwhile"
        return [saying(texts(key), personal=False)]
    shares: dict[str, tuple[Matter, list[Request]]] = {}
    starting: set[str] = set()
    for request in workflows.with_first_aid(conversation, [r for r in requests if not r.left_over]):
        matter, request = placing.place(conversation, request)
        # Two workflows at once would ask their questions over each other.
        if request.route == "workflow" and starting - {request.target}:
            later = conversation.offer_of(request, "later")
            replies += _of(matter, [saying(texts("router.put_off"), later)])
            continue
        starting |= {request.target} if request.route == "workflow" else set()
        shares.setdefault(matter.id, (matter, []))[1].append(request)

    _give_files(conversation, [matter for matter, _ in shares.values()])

    def serve_share(share: tuple[Matter, list[Request]]) -> Replies:
        matter, its = share
        things = [Serve(request=request) for request in its]
        said = carry_out(conversation, matter, things, engine=decision.engine)
        if (perhaps := its[0].perhaps) and matter.outcome == "unanswered" and said:
            said[-1] = said[-1].also_offering(conversation.offer_of(perhaps, "perhaps"))
        return placing.with_way_to_move(conversation, matter, its[0], said)

    served = events.in_parallel(serve_share, shares.values())
    for said, (matter, its) in zip(served, shares.values(), strict=True):
        if not said and its[0].otherwise == "reply":  # afterwards, as it changes another matter
            said += _fall_back(conversation, matter, its[0], decision.engine)
    for request in (each for each in requests if each.left_over):
        replies += leftovers.offer(conversation, request, [o for said in served for o in said])
    # Whatever needs an answer comes last, so that their next message is about it.
    served.sort(key=lambda said: max(map(_expects_words, said), default=0))
    return replies + [outgoing for said in served for outgoing in said]


def _fall_back(
    conversation: Conversation, searched: Matter, request: Request, engine: actions.Chooser
) -> Replies:
    """The documents have no sure answer, so the words go to the matter that was in hand."""
    lead = saying(conversation.texts("answer.not_in_documents"), personal=False)
    if not request.perhaps_about:  # another part of the message has taken them there
        searched.outcome = "merged"
        return [lead]
    matter, more = placing.place(conversation, placing.as_more_about(request))
    placing.merge(conversation, searched, matter)
    return _of(matter, [lead]) + carry_out(conversation, matter, [Serve(request=more)], engine)


def take_over(conversation: Conversation, item: Forwarded) -> Replies:
    matters = conversation.matters
    matter = matters.adopt(item.matter) if item.matter else matters.begin()
    return carry_out(conversation, matter, item.actions, engine=item.engine)


def run_command(conversation: Conversation, command: str) -> Replies:
    return carry_out(conversation, conversation.matters.begin(), [AdminCommand(command=command)])


def carry_out(
    conversation: Conversation,
    matter: Matter,
    things: Sequence[Action],
    engine: actions.Chooser = "desk",
) -> Replies:
    """`engine` is who chose them: "desk" means the person, by a button."""
    matter.touched = conversation.at
    replies: Replies = []
    for thing in things:
        reported = thing.request if isinstance(thing, Serve) and engine != "desk" else None
        if reported and (told := reports.explain(conversation, matter, reported)):
            replies += told
        elif conversation.address.private or _is_public(thing, matter):
            replies += _do(conversation, matter, thing, engine)
        else:
            replies += _forward(conversation, matter, thing, engine)
    return _of(matter, replies)


def _do(
    conversation: Conversation, matter: Matter, thing: Action, engine: actions.Chooser
) -> Replies:
    match thing:
        case Serve():
            return _serve(conversation, matter, thing.request, engine)
        case Call():
            return intake.go_on(conversation, matter, actions.press(conversation, matter, thing))
        case Advance():
            return intake.advance(conversation, matter, thing.move)
        case Feedback():
            return answers.take_feedback(conversation, matter, thing)
        case Walk():
            return walkthrough.walk(conversation, matter, thing)
        case Withdraw():
            return open_waits.decide(conversation, thing.wait, "withdraw")
        case Resume():
            return unfinished.resume(conversation, matter)
        case NotTheOutage():
            reports.leave(conversation, thing)
            return _serve(conversation, matter, thing.request, "local")
        case AdminCommand():
            return admin.run(conversation, thing.command)
        case TellCorrection():
            return review.tell(conversation, thing)


def _serve(
    conversation: Conversation, matter: Matter, request: Request, engine: actions.Chooser
) -> Replies:
    pressed = engine == "desk"
    if request.for_other:
        request = services.for_colleague(conversation, request) or request
    if doubt := checking.doubt_about(conversation, matter, request):
        return doubt
    if not pressed and (locked := checking.locked_out(conversation, matter, request)):
        return locked
    request = services.taken_by_service(conversation, matter, request) or request
    match request.route:
        case "reply":
            asked = conversation.first_asking(matter) if unfinished.is_form(matter) else None
            said = _carry_on(conversation, matter, request, engine)
            return [o for each in said for o in unfinished.owning_up(conversation, asked, each)]
        case "knowledge" | "out_of_scope" if request.otherwise == "reply":
            return answers.if_found(conversation, matter, request)
        case "out_of_scope" if request.otherwise == "knowledge":
            question = request.model_copy(update={"route": "knowledge", "otherwise": None})
            return _serve(conversation, matter, question, engine)
        case "knowledge" | "out_of_scope" if _is_unsent(matter):
            found = answers.if_found(conversation, matter, request)
            lead = "" if found else conversation.texts("intake.unanswered")
            return found + intake.preview(conversation, matter, lead)
        case "knowledge" if matter.route == "security" and matter.ticket and not request.sure:
            # They were promised that it goes to the security queue, and a near page could harm.
            found = answers.if_found(conversation, matter, request)
            passed_on = saying(conversation.texts("answer.not_in_documents"))
            return found or [passed_on, *intake.carry_on(conversation, matter, request)]
        case "knowledge" | "out_of_scope" if matter.confidential and request.otherwise:
            # What the documents do not surely answer is for HR, and not for the nearest page.
            found = answers.if_found(conversation, matter, request)
            return found or intake.begin(
                conversation, matter, request.model_copy(update={"sure": False})
            )
        case "knowledge" | "out_of_scope" if request.otherwise:
            work = request.model_copy(update={"route": request.otherwise})
            return answers.if_found(conversation, matter, request) or intake.begin(
                conversation, matter, work
            )
        case "knowledge" | "out_of_scope" | "smalltalk":
            answered = answers.answer(conversation, matter, request)
            return answered or intake.begin(conversation, matter, Request(route="human", text=""))
        case "security":
            return security.report(conversation, matter, request)
        case "cancel":
            return withdrawing.cancel(conversation, matter, request)
        case "approvals" if not pressed and open_waits.only_waits_for_others(conversation):
            return _serve(conversation, matter, open_waits.OWN_REQUESTS, engine)
        case "approvals":
            return open_waits.list_approvals(conversation, matter)
        case "outage_status":
            return reports.none_known(conversation, matter, request)
        case "workflow":
            return workflows.start(conversation, matter, request, pressed=pressed)
        case "action" if request.target != intake.CREATE_TICKET:
            receipts = actions.act(conversation, matter, request, engine)
            said = intake.go_on(conversation, matter, receipts, request)
            return withdrawing.earlier_one_stands(conversation, matter, request) + said
        case _:
            return intake.begin(conversation, matter, request, pressed=pressed)


def _carry_on(
    conversation: Conversation, matter: Matter, request: Request, engine: actions.Chooser
) -> Replies:
    """More about an open matter: what that means depends on what it waits for."""
    if matter.wait:
        return open_waits.answer(conversation, matter, request)
    if request.choice in placing.STEERING and (asked := conversation.first_asking(matter)):
        return _steer(conversation, matter, asked, request.choice)
    match matter.awaits:
        case AwaitsField(name="") if matter.ticket and request.urgent:
            return intake.carry_on(conversation, matter, request)  # a note has become a plea
        case AwaitsField() as awaits:
            receipts = actions.fill(conversation, matter, awaits, request, engine)
            return intake.go_on(conversation, matter, receipts, request)
        case AwaitsStep() as place:
            return walkthrough.carry_on(conversation, matter, place, request)
        case AwaitsDetails(stage="read_back") if not (matter.personal or request.choice):
            return workflows.read_back_again(conversation, matter)
        case AwaitsDetails():
            return intake.carry_on(conversation, matter, request)
    if matter.ticket or matter.personal or matter.route != "knowledge":
        return intake.carry_on(conversation, matter, request)
    if request.choice:
        feedback = Feedback(helped=request.choice == "fixed", about=matter.request_id)
        return answers.take_feedback(conversation, matter, feedback)
    return _serve(conversation, matter, request.model_copy(update={"route": "knowledge"}), engine)


def _steer(conversation: Conversation, matter: Matter, asked: Outgoing, name: str) -> Replies:
    """As if they had pressed that button, except that whatever it leads to is still a guess."""
    things = [offer.action for offer in asked.offers if offer.id == name]
    guesses = [
        Serve(request=thing.request.model_copy(update={"sure": False}))
        if isinstance(thing, Serve)
        else thing
        for thing in things
    ]
    return [said for guess in guesses for said in _do(conversation, matter, guess, "local")]


def _ask_which(conversation: Conversation, options: list[Request]) -> Replies:
    """Looking something up is harmless, so that is tried before anybody is asked anything."""
    texts, latest = conversation.texts, conversation.matters.current[:1]
    matter, _ = placing.place(conversation, options[0].model_copy(update={"matter": ""}))
    _give_files(conversation, [matter])
    if latest and latest[0] in open_waits.to_approve(conversation):
        return _of(matter, open_waits.list_approvals(conversation, matter))  # likeliest a verdict
    if told := reports.explain(conversation, matter, options[0]):
        return _of(matter, told)
    for option in options:
        if locked := checking.locked_out(conversation, matter, option):
            return _of(matter, locked)
    doable = [request for request in options if request.route not in WITHOUT_EFFECT]
    if not doable:
        return carry_out(conversation, matter, [Serve(request=options[0])], "local")
    offers = [
        placing.offer_for(conversation, request, f"option{number}")
        for number, request in enumerate(doable)
    ]
    if len(doable) == 2 and [request.route == "reply" for request in doable] == [True, False]:
        offers[1] = offers[1].model_copy(update={"label": texts("choice.new_request")})
    lookup = next((request for request in options if request.route == "knowledge"), None)
    if lookup and (found := answers.if_found(conversation, matter, lookup, *offers)):
        return _of(matter, found)
    if not any(request.route in ("human", *TO_TICKET) for request in doable):
        offers.append(conversation.person_offer)
    return _of(
        matter,
        [
            saying(
                texts("router.unsure"),
                *offers,
                personal=matter.personal,
                awaits=placing.ASKED_WHICH,
            )
        ],
    )


def _expects_words(outgoing: Outgoing) -> int:
    """Not at all, at most a yes or a detail, or an answer."""
    confirms = any(offer.id == "confirm" for offer in outgoing.offers)
    return 0 if not outgoing.awaits else 1 if confirms else 2


def _is_unsent(matter: Matter) -> bool:
    """A draft that was about to be sent when they asked something about it."""
    pending = matter.outcome == "open" and not matter.ticket
    return (matter.personal or matter.route in TO_TICKET) and pending and len(matter.words) > 1


def _give_files(conversation: Conversation, matters: list[Matter]) -> None:
    """Files that came with several requests stay with the most personal of them."""
    if conversation.loose_files and matters:
        matter = max(matters, key=lambda each: each.personal)
        attachments.assign(conversation.services.table, conversation.private_address, matter.id)


def _is_public(thing: Action, matter: Matter) -> bool:
    if isinstance(thing, Serve):
        harmless = thing.request.route in (*WITHOUT_EFFECT, "outage_status")
        return harmless and not matter.personal
    return isinstance(thing, Feedback | TellCorrection)


def _forward(
    conversation: Conversation, matter: Matter, thing: Action, engine: actions.Chooser
) -> Replies:
    """Where others can read, the matter moves to the person's own conversation."""
    key = "turn.write_directly"
    with suppress(RefusedError):
        send(
            Forwarded(
                id=digest(conversation.turn_id, matter.id, thing.model_dump_json()),
                address=conversation.private_address,
                email=conversation.person.email,
                request_id=events.current().request_id,
                actions=(thing,),
                matter=matter,
                engine=engine,
            )
        )
        key, matter.outcome = "turn.see_direct", "moved"
    return [saying(conversation.texts(key), personal=False)]


def _of(matter: Matter, replies: Replies) -> Replies:
    return [
        outgoing if outgoing.matter else outgoing.model_copy(update={"matter": matter.id})
        for outgoing in replies
        if outgoing.reply.text
    ]
