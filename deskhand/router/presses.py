"""Buttons, pressed or plainly typed. No model sees them."""

from deskhand.domain.awaited import AwaitsChoice, AwaitsDetails, AwaitsField, AwaitsWorkflow
from deskhand.domain.decisions import Request
from deskhand.domain.forms import NOTE
from deskhand.domain.inbound import Said
from deskhand.domain.matters import Matter, Post
from deskhand.domain.outgoing import Call, InputForm, Offer, Resume, Serve, saying
from deskhand.features.tickets import intake
from deskhand.router import delivery, open_waits, placing, serving, unfinished
from deskhand.router.conversation import Conversation, Replies
from deskhand.store.threads import Turn, turn_key
from deskhand.text import phrases

# The words that also choose a button, besides its label and those under its own name.
_ALSO = {
    "confirm": ("yes",),
    "drop": ("withdraw", "consent_reject"),
    "fixed": ("yes", "resolved_yes"),
    "not_fixed": ("no", "resolved_no"),
    "read": ("yes", "consent_approve"),
    "unread": ("no", "consent_reject"),
}
_CONSENT = {"approve": ("yes", "consent_approve", "confirm"), "reject": ("no", "consent_reject")}


def press(conversation: Conversation, choice: str, entered: dict[str, str]) -> Replies:
    match choice.split(":"):
        case ["w", wait, answer] if wait and answer:
            replies = open_waits.decide(conversation, wait, answer)
        case ["o", turn, number, offer] if turn and number.isascii() and number.isdigit():
            replies = _take_offer(conversation, Post(turn=turn, number=int(number)), offer, entered)
        case _:
            return [saying(conversation.texts("wait.forgotten"), personal=False)]
    return unfinished.bring_back(conversation, replies)


def typed(conversation: Conversation, said: Said) -> Replies | None:
    """None unless the message is plainly a button of the latest matter, or of an open wait."""
    current = [matter for matter in conversation.matters.current if matter.asked_at <= said.at]
    if both := _both_confirmed(conversation, current, said.text):
        taken = [o for m in both for o in _take_offer(conversation, m.asked_in[-1], "confirm")]
        return unfinished.bring_back(conversation, taken)
    for matter in current[:1]:
        if matter.asked_in and not isinstance(matter.awaits, AwaitsWorkflow):
            if choice := _choice_in(conversation, matter, said.text):
                taken = _take_offer(conversation, matter.asked_in[-1], choice)
                return unfinished.bring_back(conversation, taken)
            if matter.needs_them:
                return None  # "yes" and "no" are then answers to its own question
    for matter in current:
        latest = matter is current[0]
        # Waiting for somebody else's approval puts no question to this person.
        if (wait := matter.wait) and (latest or not (wait.kind == "approval" and wait.own)):
            return _answer_wait(conversation, matter, wait, said.text, latest=latest)
    return None


def draft_agreed_to(conversation: Conversation, text: str, at: float) -> Matter | None:
    """The ticket in hand, if they plainly say to file it before or after saying more. People read
    those other words, so nothing hangs on the desk having understood them."""
    texts = conversation.texts
    for matter in conversation.matters.current[:1]:
        if not isinstance(matter.awaits, AwaitsDetails) or matter.asked_at > at:
            continue
        options, shown = _options(conversation, matter), matter.awaits == intake.AT_PREVIEW
        if shown and phrases.agrees(text, options, texts):
            return matter
        # At a question, a yes is its answer. There, and beside a question, it takes "file it".
        offered = (shown or "file" in options) and not matter.personal
        if offered and phrases.has_sentence(text, texts.words("file"), texts):
            return matter
    return None


def _both_confirmed(conversation: Conversation, current: list[Matter], text: str) -> list[Matter]:
    """As in "yes to both", where exactly two things have been shown and need only a yes."""
    texts, open_ones = conversation.texts, [matter for matter in current if matter.needs_them]
    shown = all(_only_needs_a_choice(m) and "confirm" in m.choices for m in open_ones)
    words = phrases.words_of(text)
    rest = [word for word in words if word not in texts.words("both")]
    if len(open_ones) != 2 or not shown or len(rest) == len(words):
        return []
    readings = (
        phrases.read_reply(" ".join(rest), _options(conversation, m), texts) for m in open_ones
    )
    agreed = all(each == phrases.ReplyReading("confirm", plain=True) for each in readings)
    return open_ones[::-1] if agreed else []


def _choice_in(conversation: Conversation, matter: Matter, text: str) -> str:
    texts, options = conversation.texts, _options(conversation, matter)
    # Where its question came back after another reply, "ok" may only be meant for that reply.
    acknowledging = phrases.read_reply(text, {"ok": texts.words("acknowledging")}, texts)
    if len(matter.asked_in) > 1 and acknowledging.plain and acknowledging.choice:
        return ""
    reading = phrases.read_reply(text, options, texts)
    if reading.plain and reading.choice:
        return reading.choice
    asked = next((said.text for said in reversed(matter.history) if said.role == "desk"), "")
    if phrases.echoes(text, reading.choice, asked, matter.choices, texts):
        return reading.choice
    if "confirm" in matter.choices and text.casefold().strip(" .!") in texts.words("please"):
        return "confirm"
    named = phrases.names_one(text, matter.choices, texts)
    if _only_needs_a_choice(matter):
        return named
    # Buttons that could be left alone need their verb: "reset it", and not just "password".
    verb = named and phrases.words_of(matter.choices[named])[0] in phrases.words_of(text)
    return named if verb and isinstance(matter.awaits, AwaitsChoice) else ""


def _only_needs_a_choice(matter: Matter) -> bool:
    read_back = isinstance(matter.awaits, AwaitsField) and not matter.awaits.name
    return read_back or matter.awaits in (intake.AT_PREVIEW, intake.AT_READ_BACK)


def _options(conversation: Conversation, matter: Matter) -> phrases.Options:
    texts, choices = conversation.texts, matter.choices
    also: dict[str, tuple[str, ...]] = dict(_ALSO)
    if matter.awaits == intake.AT_PREVIEW:
        also["confirm"] += ("file", "consent_approve", *["send_to_hr"] * matter.confidential)
    elif isinstance(matter.awaits, AwaitsField):
        also["confirm"] += ("consent_approve",)
    if "pick0" in choices and "pick1" not in choices:  # the one answer that was suggested
        also["pick0"] = ("yes",)
    if "person" in choices and set(choices) <= {"person", "helped", "perhaps", "about"}:
        also["person"] = ("yes",)
    if "confirm" in choices or isinstance(matter.awaits, AwaitsField):
        also["drop"] += ("no",)
    if isinstance(matter.awaits, AwaitsField) and matter.awaits.name:
        asking = Request(route="action", target=matter.awaits.call.name, text="")
        if (intent := conversation.desk.intent_of(asking)) and intent.from_file:
            also["drop"] = ("withdraw",)  # a service can ask anything, and "no" may be the answer
    return {
        name: [label, *(word for key in (name, *also.get(name, ())) for word in texts.words(key))]
        for name, label in choices.items()
    }


def _answer_wait(
    conversation: Conversation, matter: Matter, wait: AwaitsWorkflow, text: str, *, latest: bool
) -> Replies | None:
    texts = conversation.texts.within(wait.workflow)
    options = {
        name: [label, *texts.words(name), *texts.words(f"{wait.question}_{name}")]
        for name, label in matter.choices.items()
    }
    if latest and wait.own:
        options.setdefault("withdraw", texts.words("withdraw"))
        for name, keys in _CONSENT.items() if wait.kind == "consent" else ():
            options.setdefault(name, []).extend(word for key in keys for word in texts.words(key))
    elif wait.own:
        options.pop("withdraw", None)  # it could as well be about what they asked since
    reading = phrases.read_reply(text, options, texts)
    if not reading.plain or (wait.kind == "approval" and wait.own and not reading.choice):
        return None
    if not wait.own and len(open_waits.to_approve(conversation)) > 1:
        return [saying(texts("wait.several"))]
    if not reading.choice:
        return conversation.ask_again(matter, "wait.unclear")
    words = text if wait.kind == "question" and len(text.split()) > 1 else ""
    return open_waits.decide(conversation, wait.wait, reading.choice, words)


def _take_offer(
    conversation: Conversation, post: Post, offer_id: str, entered: dict[str, str] | None = None
) -> Replies:
    def spend(turn: Turn) -> None:
        posted = turn.deliveries[post.number]
        if not posted.used_by:
            posted.used_by, posted.used_label = conversation.turn_id, offer.label

    table, key, texts = conversation.services.table, turn_key(post.turn), conversation.texts
    turn = table.get(Turn, key)
    posted = turn.deliveries[post.number : post.number + 1] if turn else []
    offers = [offer for one in posted for offer in one.outgoing.buttons if offer.id == offer_id]
    if not turn or not offers:
        return [saying(texts("wait.forgotten"), personal=False)]
    if turn.owner != conversation.person.email:
        return [saying(texts("wait.not_yours"), personal=False)]
    offer = offers[0]
    about = offer.action.matter if isinstance(offer.action, Resume) else posted[0].outgoing.matter
    matter = conversation.matters.find(about)
    if offer.lapses and not posted[0].used_by and not (matter and post in matter.asked_in):
        again = (
            conversation.ask_again(matter, "wait.changed") if matter and matter.needs_them else []
        )
        return again or [saying(texts("wait.forgotten"), personal=False)]
    spent = (table.change(Turn, key, spend) or turn).deliveries[post.number]
    outcome = texts("outcome.answered", choice=spent.used_label)
    if spent.used_by != conversation.turn_id:
        return [saying(texts("wait.already", outcome=outcome), personal=False)]
    delivery.show_outcome(conversation.desk, post, outcome)
    matter = matter or _matter_of_old_button(conversation, turn, post, offer)
    action, form = offer.action, posted[0].outgoing.form
    if form and offer == form.submit and isinstance(action, Call):
        action = _filled_in(action, form, entered or {}, matter)
    if offer.id == placing.MOVE_WORDS and isinstance(action, Serve):
        return _move_words(conversation, matter, action.request)
    return serving.carry_out(conversation, _matter_for(conversation, matter, offer), [action])


def _move_words(conversation: Conversation, source: Matter, request: Request) -> Replies:
    """The matter that they leave is shown again without them."""
    kept = [each for each in source.history if each.text != request.words]
    left: Replies = []
    if source.needs_them and not source.ticket and any(each.role == "employee" for each in kept):
        source.history = kept
        again = Serve(request=Request(route="reply", text="", matter=source.id))
        left = serving.carry_out(conversation, source, [again])
    matter, request = placing.place(conversation, request)
    return left + serving.carry_out(conversation, matter, [Serve(request=request)])


def _filled_in(call: Call, form: InputForm, entered: dict[str, str], matter: Matter) -> Call:
    """Only the boxes that were shown count. What they wrote there is part of the matter."""
    values = {box.name: entered.get(box.name, "").strip() for box in form.inputs}
    for box in form.inputs:
        matter.hear(values[box.name] if box.kind in ("text", "line") else "")
    return call.model_copy(update={"call": call.call.given(**values)})


def _matter_of_old_button(
    conversation: Conversation, turn: Turn, post: Post, offer: Offer
) -> Matter:
    """The button is older than any record of its matter."""
    matters = conversation.matters
    matter = next((each for each in matters if post in each.asked_in), None) or matters.begin()
    matter.stop_waiting()
    carried = offer.action.request.words if isinstance(offer.action, Serve) else ""
    words = carried or " ".join(exchange.text for exchange in turn.heard)
    if words not in matter.words:
        matter.hear(words)
    return matter


def _matter_for(conversation: Conversation, matter: Matter, offer: Offer) -> Matter:
    """Words that were held while we asked what they were about now join the matter they chose."""
    if not isinstance(offer.action, Serve):
        return matter
    request = offer.action.request
    if offer.id == NOTE:  # what a form could not take is a matter of its own
        return placing.place(conversation, request)[0]
    if request.privacy == "cleared":
        matter.privacy = "cleared"
    chosen = conversation.matters.find(request.matter)
    if not chosen or chosen is matter:
        return matter
    placing.merge(conversation, matter, chosen)
    words = "\n".join(matter.words)
    placing.join(conversation, chosen, request.model_copy(update={"words": words}))
    return chosen
