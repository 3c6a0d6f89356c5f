"""Takes a fault or a request to its end: the documents' fixes, two questions at most, and a
ticket that the person sees before it is filed."""

from collections.abc import Sequence

from deskhand.config.texts import Texts, quoted
from deskhand.domain.awaited import AwaitsDetails
from deskhand.domain.decisions import MAX_QUESTIONS, TO_TICKET, Question, Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Advance, Move, Offer, Walk, saying
from deskhand.domain.receipts import Receipt
from deskhand.features.tickets import handing_off, questions, queues, screenshots, urgency
from deskhand.router import answers
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import events
from deskhand.store import attachments

CREATE_TICKET = "create_ticket"
AT_PREVIEW = AwaitsDetails(stage="preview")
AT_READ_BACK = AwaitsDetails(stage="read_back")

_AT_QUESTION = AwaitsDetails(stage="question")
_MAX_FIXES = 2
_PREVIEWED_CHARACTERS = 600


def begin(
    conversation: Conversation, matter: Matter, request: Request, *, pressed: bool = False
) -> Replies:
    """They report a fault, ask for something to be done, or ask for a ticket or a person."""
    if matter.ticket:
        return handing_off.add_to_ticket(conversation, matter, request, pressed=pressed)
    _take_in(matter, request)
    if request.route in TO_TICKET and not matter.personal:
        matter.route, matter.target = request.route, request.target
        return _next_step(conversation, matter)
    matter.plan.person |= request.route == "human"
    # While a confidential matter is recent, only a press sends words anywhere else.
    doubted = conversation.matters.recently_confidential not in (None, matter)
    asked = request.route not in TO_TICKET and matter.privacy != "unclear"
    described = bool(matter.subject) or matter.plan.person or matter.confidential
    if asked and described and (pressed or (request.sure and not doubted)):
        return handing_off.file(conversation, matter)
    if not matter.subject and not matter.personal and len(matter.words) < 2:
        return _ask_subject(conversation, matter)
    return preview(conversation, matter)


def carry_on(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """They have written more: an answer, a detail, or how a fix went."""
    if matter.ticket:
        return handing_off.add_to_ticket(conversation, matter, request)
    stage = matter.awaits.stage if isinstance(matter.awaits, AwaitsDetails) else None
    if request.choice == "fixed":
        return advance(conversation, matter, "fixed")
    if stage == "read_back" and not matter.personal:
        return conversation.ask_again(matter, "wait.noted")
    _take_in(matter, request)
    if matter.personal or stage in ("subject", "preview"):
        added = "" if matter.personal else conversation.texts("intake.added")
        return screenshots.offer(conversation, matter) or preview(conversation, matter, added)
    if not stage:  # whatever was done before has not helped
        matter.route = matter.route if matter.route in TO_TICKET else "fault"
    if stage == "question" and not matter.plan.passages:
        matter.plan.searched = False  # an error's own words may find what the first ones did not
    return _next_step(conversation, matter)


def take_files(conversation: Conversation, matter: Matter, names: Sequence[str]) -> Replies:
    """Files that came with no words."""
    matter.touched = conversation.at
    if not matter.ticket:
        return _before_filing(conversation, matter)
    matter.hear(conversation.texts("intake.sent_files", names=", ".join(names)))
    guess = Request(route="reply", text="", sure=False)
    return handing_off.add_to_ticket(conversation, matter, guess)


def go_on(
    conversation: Conversation,
    matter: Matter,
    receipts: Sequence[Receipt],
    request: Request | None = None,
) -> Replies:
    """Shows what the tools did. What they could not settle goes on towards a ticket."""
    route = next((r.goes_on_as for r in receipts if r.goes_on_as), None) if receipts else "request"
    if not route:
        return [receipt.outgoing for receipt in receipts]
    request = (request or Request(route=route, text="")).model_copy(update={"route": route})
    found = [saying(receipt.text) for receipt in receipts if not receipt.quiet]
    matter.title = ""
    return found + begin(conversation, matter, request)


def advance(conversation: Conversation, matter: Matter, move: Move) -> Replies:
    texts, plan = conversation.texts, matter.plan
    match move:
        case "keep":
            return [saying(texts("cancel.kept"), personal=False)]
        case "drop" | "fixed":
            return end(conversation, matter, move)
        case "separate":
            return _separate(conversation, matter)
        case "send_to_hr" if matter.ticket and matter.unsent and not matter.confidential:
            return _separate(conversation, matter, personal=True)  # a button of an old preview
        case _ if matter.ticket:
            asked = Request(route="human", text="")
            return handing_off.add_to_ticket(conversation, matter, asked, pressed=True)
        case "show_draft":
            return preview(conversation, matter)
        case "not_fixed":
            matter.shown.append(texts("intake.did_not_help"))
        case "blocked" | "skip":
            plan.urgent = move == "blocked"
            matter.shown.append(texts(f"intake.{move}"))
        case "read":
            return screenshots.read(conversation, matter) + _next_step(conversation, matter)
        case "urgent":
            plan.urgent, plan.questions, plan.searched = True, [], True
            return questions.ask(conversation, matter, Question(topic="urgency"))
        case "send_to_hr":
            matter.privacy = "confidential"
            return handing_off.file(conversation, matter)
        case "send_to_help_desk" | "confirm":
            matter.privacy = "cleared"
            config = conversation.services.config
            if move == "send_to_help_desk" and config.is_for_hr(queues.queue_of(matter)):
                plan.queue = "general"
            return handing_off.file(conversation, matter, "security" * (matter.route == "security"))
        case "file":
            return (
                preview(conversation, matter)
                if matter.personal
                else handing_off.file(conversation, matter)
            )
    return _next_step(conversation, matter)


def file_as_agreed(
    conversation: Conversation, matter: Matter, shown: Matter, replies: Replies
) -> Replies:
    """Their message said to file the draft, so that takes the place of showing it once more."""
    own = [outgoing for outgoing in replies if outgoing.matter == matter.id]
    awaits = own[-1].awaits if own else matter.awaits
    drafted = awaits in (AT_PREVIEW, _AT_QUESTION) and not matter.ticket
    if not drafted or matter.privacy != shown.privacy:
        return replies
    matter.plan.queue = shown.plan.queue or matter.plan.queue  # the team that they agreed to
    filed = advance(conversation, matter, "send_to_hr" if matter.confidential else "confirm")
    others = [outgoing for outgoing in replies if outgoing not in own[-1:]]
    return [outgoing.model_copy(update={"matter": matter.id}) for outgoing in filed] + others


def preview(conversation: Conversation, matter: Matter, lead: str = "", *more: Offer) -> Replies:
    texts, plan = conversation.texts, matter.plan
    matter.outcome, matter.title = "open", ""
    words = quoted(_latest("\n".join(matter.words)))
    if files := attachments.of_matter(conversation.services.table, conversation.address, matter.id):
        words += "\n" + texts("intake.files", names=attachments.names_of(files))
    if matter.personal:
        key = "intake.confidential" if matter.confidential else "intake.unclear"
        again = matter.confidential and len(matter.words) > 1
        text = texts("intake.confidential_again" if again else key, words=words)
        first = "confirm" if matter.confidential else "send_to_hr"
        to_hr = move_offer(texts, "send_to_hr").model_copy(update={"id": first, "style": "primary"})
        doable = () if matter.confidential else questions.runner_up(conversation, matter)
        offers = [to_hr, move_offer(texts, "send_to_help_desk", lapses=True), *(more or doable)]
    else:
        may_raise = urgency.may_raise(conversation.services, conversation.person.email)
        plan.urgent &= may_raise
        config, queue = conversation.services.config, queues.queue_of(matter)
        text = texts(
            "intake.preview",
            subject=handing_off.subject_of(conversation, matter),
            queue=config.team_of(queue, conversation.language),
            urgency=texts("urgency.urgent" if plan.urgent else "urgency.normal"),
            words=words,
        )
        confirm = move_offer(texts, "confirm", lapses=True).model_copy(update={"style": "primary"})
        offers = [confirm, *(more or questions.runner_up(conversation, matter))]
        if may_raise and not more:
            offers.append(move_offer(texts, "skip" if plan.urgent else "urgent"))
        if config.is_for_hr(queue):
            offers.append(move_offer(texts, "send_to_help_desk", lapses=True))
        to_hr = move_offer(texts, "send_to_hr")
        offers.append(to_hr.model_copy(update={"label": texts("choice.personal")}))
    return [saying(f"{lead} {text}".strip(), *offers, drop_offer(texts), awaits=AT_PREVIEW)]


def move_offer(texts: Texts, move: Move, *, lapses: bool = False) -> Offer:
    return Offer(id=move, label=texts(f"choice.{move}"), action=Advance(move=move), lapses=lapses)


def drop_offer(texts: Texts) -> Offer:
    return move_offer(texts, "drop")


def _before_filing(conversation: Conversation, matter: Matter) -> Replies:
    """A file may be the answer to a question, and changes a ticket that has been shown."""
    texts, awaits = conversation.texts, matter.awaits
    if not (isinstance(awaits, AwaitsDetails) and conversation.address.private):
        return [saying(texts("message.file_kept"), personal=False)]
    if consent := screenshots.offer(conversation, matter):
        return consent
    if awaits.stage == "preview":
        return preview(conversation, matter, "" if matter.personal else texts("intake.added"))
    if awaits.stage == "question":
        return [saying(texts("intake.file_added")), *_next_step(conversation, matter)]
    return conversation.ask_again(matter, "intake.file_added_before")


def _take_in(matter: Matter, request: Request) -> None:
    plan = matter.plan
    matter.query = request.text or matter.query or "\n".join(matter.words)
    plan.suggested_queue = request.queue or plan.suggested_queue
    plan.urgent = (plan.urgent or request.urgent) and not request.can_wait
    plan.perhaps = request.perhaps or plan.perhaps
    if request.words:  # each message is read afresh for what is still missing
        plan.questions = [each for each in request.questions if each not in plan.asked]
    elif not plan.asked:
        plan.questions = plan.questions or list(request.questions)


def _next_step(conversation: Conversation, matter: Matter) -> Replies:
    plan = matter.plan
    matter.outcome, matter.title = "open", ""
    if matter.personal:
        return preview(conversation, matter)
    if consent := screenshots.offer(conversation, matter):
        return consent
    if matter.route == "fault" and not plan.searched and len(plan.passages) < _MAX_FIXES:
        if fix := _offer_fix(conversation, matter):
            return fix
        plan.searched = True
    while plan.questions and len(plan.asked) < MAX_QUESTIONS:
        if asking := questions.ask(conversation, matter, plan.questions.pop(0)):
            return asking
    return preview(conversation, matter)


def _offer_fix(conversation: Conversation, matter: Matter) -> Replies:
    if not (found := answers.find(conversation, matter, matter.query, "fix")):
        return []
    texts, answer = conversation.texts, found.answer
    matter.plan.passages += [source.passage for source in answer.sources]
    text = texts("intake.fix_quoted" if answer.quoted else "intake.fix", answer=answer.text)
    offers = (move_offer(texts, move) for move in ("fixed", "not_fixed", "file"))
    shown = answers.show(conversation, matter, found, text, *offers)
    return [shown.model_copy(update={"awaits": AwaitsDetails(stage="fix")})]


def _separate(conversation: Conversation, matter: Matter, *, personal: bool = False) -> Replies:
    """The words that are not on the ticket begin a matter of their own."""
    own, words = conversation.matters.begin(), "\n".join(matter.unsent)
    for each in matter.unsent:
        own.hear(each, "unclear" if personal or matter.personal else "open", "request")
    own.plan.separate, own.plan.perhaps = True, matter.plan.perhaps
    matter.sent = len(matter.words)
    matter.stop_waiting()
    table, address = conversation.services.table, conversation.address
    attachments.assign(table, address, own.id, instead_of=matter.id)
    replies = begin(conversation, own, Request(route="fault", text=words))
    return [outgoing.model_copy(update={"matter": own.id}) for outgoing in replies]


def _ask_subject(conversation: Conversation, matter: Matter) -> Replies:
    texts, person = conversation.texts, matter.plan.person
    at_once = Offer(id="confirm", label=texts("choice.pass_on"), action=Advance(move="file"))
    offers = [at_once.model_copy(update={"style": "primary"})] if person else []
    text = texts("intake.person_about" if person else "ticket.ask_summary")
    return [saying(text, *offers, drop_offer(texts), awaits=AwaitsDetails(stage="subject"))]


def end(
    conversation: Conversation, matter: Matter, move: Move, *, guessed: bool = False
) -> Replies:
    texts, guide = conversation.texts, matter.plan.guide
    if matter.wait:
        return conversation.ask_again(matter, "wait.again")
    drafted, title = isinstance(matter.awaits, AwaitsDetails), conversation.title_of(matter)
    # They may have been misunderstood, and their words must not go with that.
    revivable = guessed or (drafted and matter.awaits != AT_READ_BACK)
    undo = [move_offer(texts, "show_draft")] if revivable else []
    matter.stop_waiting()
    if matter.ticket:
        matter.sent = len(matter.words)
        return [saying(texts("intake.not_added", ticket=matter.ticket))]
    matter.outcome = "solved" if move == "fixed" else "dropped"
    if move == "drop":
        return [saying(texts("cancel.dropped", title=title), *undo)]
    events.emit("FEEDBACK", helped=True, about=matter.request_id)
    if not guide:
        return [saying(texts("intake.solved" if undo else "workflow.resolved"), *undo)]
    back = Walk(path=guide.path, guide=guide.guide, step=guide.step)
    return [
        saying(texts("answer.glad"), Offer(id="confirm", label=texts("choice.resume"), action=back))
    ]


def _latest(words: str) -> str:
    """The end of a long text, which is what they have just added. The ticket gets all of it."""
    if len(words) <= _PREVIEWED_CHARACTERS:
        return words
    return "…" + words[-_PREVIEWED_CHARACTERS:].partition(" ")[2]
