"""Places the requests of a message against the matters that are open.

A list of readings is tried in order, from the plainest. Whatever none of them takes is new.
"""

from dataclasses import replace
from itertools import takewhile

from deskhand.domain.decisions import MAX_REQUESTS, TO_TICKET, WITHOUT_EFFECT, OpenMatter
from deskhand.engines.local import asking, carriers, doing, grammar, replying, steering
from deskhand.engines.local.continuing import (
    JUST_FILED,
    VERDICTS,
    awaits,
    first_words,
    in_mind,
    is_for_people,
    listens,
)
from deskhand.engines.local.in_view import (
    FIRM,
    REPLY,
    STANDS_ALONE,
    InView,
    Placed,
    Utterance,
)
from deskhand.engines.local.menu import Reading, is_carrier

_CLAUSES = 6  # within which a reply must have ended for the rest to be a request of its own


def place(
    view: InView, whole: Reading, parts: list[Placed], *, unsure: bool
) -> tuple[list[Placed], bool]:
    """The requests, and whether they are alternatives."""
    placed, unsure = _place(view, whole, parts, unsure=unsure)
    placed = [carriers.with_its_beginning(view, each, whole.text) for each in placed]
    if unsure:
        return placed, True
    answered = view.describing and placed[0].intent is REPLY
    beside = answered and not any(clause.is_addition for clause in grammar.clauses(whole.text))
    placed = [_with_its_topic(view, each, beside_reply=beside) for each in placed]
    placed += _trouble_beside_a_verdict(view, placed)
    taken = [each.matter for each in placed]
    return [replace(each, perhaps_about=_runner_up(view, each, taken)) for each in placed], False


def _trouble_beside_a_verdict(view: InView, placed: list[Placed]) -> list[Placed]:
    """In "I'm in, but the share is empty", a later "yes, it's fixed" would bury the rest."""
    [reply, *more], fault = placed, view.menu.fault
    if more or reply.choice or not (fault and reply.intent is REPLY and reply.matter):
        return []
    rest = (
        replying.reservation(view, reply.words)
        if replying.asks_if_fixed(view, reply.matter)
        else ""
    )
    if not rest or awaits(reply.matter) != "question":
        return []
    same = view.continuations.stance(rest).kind == "not_fixed" or grammar.lacks_subject(rest)
    return [] if same else [Placed(fault, reply.words, focus=rest, left_over=True)]


def _with_its_topic(view: InView, placed: Placed, *, beside_reply: bool) -> Placed:
    """Whoever reads "can I have a new one?" needs to know what came before it."""
    latest, route = view.latest, placed.intent.route
    stance = view.continuations.stance(placed.words)
    if latest and latest.route == route == "knowledge" and stance.leans and not placed.matter:
        return replace(placed, matter=latest)
    if unread := _unread_beginning(view, placed):
        return replace(placed, follows=unread)
    no_ticket = is_carrier(placed.intent) and route == "action" and not view.ticketed
    read = route in (*TO_TICKET, "workflow") or no_ticket or grammar.asks_to_have(placed.words)
    if placed.matter or not read or not latest or latest.ticket or not first_words(latest):
        return placed
    still = stance.kind == "not_fixed" or (
        latest.route == "outage_status" and (route == "fault" or no_ticket)
    )
    # Beside an answer, or while an approval is awaited, a vague request is seldom unrelated.
    waiting = awaits(latest) == "approval" and view.read(placed.words).score < FIRM
    beside = beside_reply and route in ("request", "workflow")
    leans = stance.leans or still or waiting or beside or grammar.lacks_object(placed.words)
    return replace(placed, follows=latest) if leans and not stance.moves_on else placed


def _unread_beginning(view: InView, placed: Placed) -> OpenMatter | None:
    """Where only the documents were asked at first, people would not see those words."""
    orders = grammar.holds_demand(placed.words)
    route = placed.intent.route
    for_people = route in (*TO_TICKET, "human") or (orders and route not in ("reply", "cancel"))
    if placed.matter or not for_people or view.continuations.stance(placed.words).moves_on:
        return None
    unread = [
        matter
        for matter in takewhile(lambda each: each.route in WITHOUT_EFFECT, view.matters)
        if in_mind(matter) and not (matter.ticket or matter.ended or matter.confidential)
    ]
    # Straight after the documents, a plea that says little by itself is about the same thing.
    vague = route == "human" or view.read(placed.words).score < FIRM
    just_asked = [m for m in unread[:1] if vague and m.minutes_ago <= JUST_FILED]
    return view.continuations.closest(placed.words, unread) or next(iter(just_asked), None)


def _runner_up(view: InView, placed: Placed, taken: list[OpenMatter | None]) -> OpenMatter | None:
    """The draft or ticket that words may be about, though they were taken for something else."""
    candidates = [m for m in view.matters if m not in taken and is_for_people(m) and in_mind(m)]
    if placed.matter and awaits(placed.matter) == "details":  # of two drafts, either is a guess
        return next((matter for matter in candidates if awaits(matter) == "details"), None)
    if not candidates or placed.intent is REPLY or (placed.matter and listens(placed.matter)):
        return None
    stance, latest = view.continuations.stance(placed.words), view.latest
    likely = stance.depends or not (stance.moves_on or grammar.holds_question(placed.words))
    in_hand = latest if latest in candidates and latest and listens(latest) and likely else None
    waiting = next((m for m in candidates if awaits(m) == "agent" and not stance.moves_on), None)
    return view.continuations.closest(placed.words, candidates) or waiting or in_hand


def _place(
    view: InView, whole: Reading, parts: list[Placed], *, unsure: bool
) -> tuple[list[Placed], bool]:
    if not unsure and _only_sounds_alarming(view, whole, parts[0]):
        parts = [Placed(whole.intent, whole.text)]
    if not unsure and (calling_off := _calls_off_instead(view, whole, parts)):
        return calling_off, True
    said = view.said(whole, None if unsure else parts[0].intent)
    plain = (
        steering.button,
        replying.to_the_form_named,
        steering.other_work,
        doing.one_more,
        doing.order,
        carriers.revival,
        replying.objection,
    )
    if beside := next(filter(None, (reading(view, said) for reading in plain)), None):
        return [beside], False
    if replying.fills_a_form(view, whole):
        return [Placed(REPLY, whole.text, view.latest)], False
    if (cut := _reply_and_more(view, whole.text)) and (first := _sure_place(view, cut[0])):
        more = cut[1]
        return [first, _read(view, more) or Placed(more.reading.intent, more.text)], False
    told_of = [p for p in parts if p.intent.route == "security"]
    if told_of and said.asks and not unsure and not view.after_report:
        return parts, False
    answering = view.describing or (view.latest and awaits(view.latest) == "agent")
    apart = not (said.stance.depends or answering or (said.asks and view.after_report))
    if not unsure and (chasing := carriers.chasing(view, said, parts)):
        return [chasing], False
    if len(parts) > 1 and not unsure and apart:
        pieces = (view.said(view.read(p.words), p.intent) for p in parts)
        return [carriers.carrier(view, s) or p for s, p in zip(pieces, parts, strict=True)], False
    if placed := _read(view, said):
        return [placed], False
    alone = view.stands_alone(said)
    link = view.continuations.link(said.text, said.stance, view.matters, stands_alone=alone)
    if replies := [replying.reply(view, said, matter) for matter in link.matters]:
        new = [] if link.sure else [replace(parts[0], words=said.text)]
        return replies + new, len(replies + new) > 1
    if clarified := replying.clarification(view, said, alone=alone):
        return [clarified], False
    if said.stance.kind == "fixed" and (thanks := view.intents.get("thanks")):
        return [Placed(thanks, said.text)], False
    if unsure:  # whichever they pick, a person or a report is still about the matter in hand
        options = (carriers.carrier(view, replace(said, intent=p.intent)) or p for p in parts)
        kept = [new if new.intent is p.intent else p for new, p in zip(options, parts, strict=True)]
        in_hand = [m for m in view.matters[:1] if is_for_people(m) and listens(m)]
        added = [Placed(REPLY, said.text, matter) for matter in in_hand]
        return [*kept[: MAX_REQUESTS - len(added)], *added], True
    if refined := asking.refinement(view, said):
        return [refined], False
    known = said.route in TO_TICKET and view.continuations.same_as(said.text, view.ticketed)
    return ([replace(parts[0], words=said.text, matter=known)], False) if known else (parts, unsure)


def _calls_off_instead(view: InView, whole: Reading, parts: list[Placed]) -> list[Placed]:
    """A report is filed with no press. Beside a cancellation, they are asked which they mean."""
    report, cancel = parts[0].intent, view.intents.get("cancel")
    if report.route != "security" or not cancel or view.after_report:
        return []
    orders = (view.read(c.text) for c in grammar.clauses(whole.text) if grammar.is_demand(c.text))
    calls_off = any(reading.intent is cancel and reading.sure for reading in orders)
    return [Placed(cancel, whole.text, view.in_hand), Placed(report, whole.text)] * calls_off


def _only_sounds_alarming(view: InView, whole: Reading, first: Placed) -> bool:
    """One clause reads as a report, in a message that is about the matter in hand."""
    if first.intent.route != "security" or whole.intent is first.intent or not view.in_hand:
        return False
    return view.continuations.stance(whole.text).leans and whole.support_for(first.intent) < FIRM


def _read(view: InView, said: Utterance) -> Placed | None:
    readings = (
        replying.answer,
        replying.agreement,
        replying.acceptance,
        replying.description,
        replying.more_of_a_report,
        replying.correction,
        asking.other_platform,
        _courtesy,
        carriers.status,
        carriers.urgency,
        carriers.closing,
        asking.question,
        doing.same_app,
        carriers.carrier,
        doing.do_it,
        doing.action,
        asking.elliptical,
    )
    return next(filter(None, (reading(view, said) for reading in readings)), None)


def _sure_place(view: InView, said: Utterance) -> Placed | None:
    link = view.continuations.link(said.text, said.stance, view.matters, stands_alone=False)
    matters = link.matters or [m for m in view.matters[:1] if awaits(m) == "agent"]
    only = replying.reply(view, said, matters[0]) if len(matters) == 1 else None
    declined = carriers.carrier(view, said) if said.stance.kind == "decline" else None
    return replying.answer(view, said) or _courtesy(view, said) or declined or only


def _reply_and_more(view: InView, text: str) -> tuple[Utterance, Utterance] | None:
    """As in "it works now. Can I also get Figma?"."""
    clauses, start = grammar.clauses(text), 0
    for number, clause in enumerate(clauses[:_CLAUSES] if view.latest else ()):
        start = text.index(clause.text, start)
        asks = clause.text.endswith("?") or grammar.is_wish(clause.text)
        substance = len(grammar.content_words(text[start:])) + asks
        asked_later = any(_asks_for(each.text) for each in clauses[number + 1 :])
        background = asked_later and not (_asks_for(clause.text) or clause.is_addition)
        turns_later = not clause.is_addition and any(c.is_addition for c in clauses[number + 1 :])
        if not number or substance < 2 or background or (turns_later and not asks):
            continue
        cut = start - len(clause.joint)
        more = view.alone(text[cut:].lstrip(" ,.;!?-\n"))
        still_replying = view.continuations.stance(clause.text).kind in VERDICTS
        if (still_replying and clauses[number + 1 :]) or not _is_another_request(view, more):
            continue
        first = view.alone(text[:cut].strip())
        answers = first.stance.kind in (*VERDICTS, "thanks") or replying.answer(view, first)
        # "I don't want a ticket, just reset it" turns one thing down for another.
        instead = first.stance.kind == "decline" and grammar.is_refusal(first.text)
        if first.stance.kind == "decline" and not (
            instead and (more.reading.acts or more.reading.doable or more.asks)
        ):
            continue
        wishes = grammar.asks_to_have(more.text) and awaits(view.matters[0]) == "question"
        orders = more.reading.acts and (more.demands or grammar.asks_to_have(more.text))
        listening = view.describing or awaits(view.matters[0]) == "agent"
        aside = awaits(view.matters[0]) == "field" and more.asks and not more.stance.leans
        adds = listening and (clause.is_addition or more.stance.moves_on or orders or aside)
        if answers or instead or wishes or adds or (first.stance.depends and more.stance.moves_on):
            return first, more
    return None


def _asks_for(text: str) -> bool:
    return grammar.asks_to_have(text) or grammar.is_wish(text)


def _is_another_request(view: InView, said: Utterance) -> bool:
    reading, stance = said.reading, said.stance
    ordered = said.demands and reading.doable and reading.score >= FIRM
    same = view.latest and reading.intent.target and reading.intent.target == view.latest.target
    if (ordered or grammar.asks_to_have(said.text)) and not (stance.leans or same):
        return True
    chases = stance.kind == "status" and not (view.latest and awaits(view.latest) == "question")
    if grammar.holds_question(said.text) and not chases and not reading.acts:
        return True
    if same or stance.leans or stance.kind not in ("", "do_it") or is_carrier(reading.intent):
        return False
    if said.route in TO_TICKET and view.continuations.closest(said.text, view.matters[:1]):
        return False
    firm = reading.acts and reading.score >= FIRM
    return firm or stance.moves_on or said.asks or said.demands


def _courtesy(view: InView, said: Utterance) -> Placed | None:
    if view.latest and awaits(view.latest) in ("agent", "step"):
        return None
    if said.stance.kind == "thanks" and not said.asks and (thanks := view.intents.get("thanks")):
        return Placed(thanks, said.text)
    plain = said.reading.score >= STANDS_ALONE and not said.stance.clear
    chat = said.reading.intent.route == "smalltalk" and (plain or not said.stance.kind)
    follows = (said.asks and said.stance.leans) or (
        view.latest and view.latest.route == "knowledge"
    )
    expected = view.latest and (listens(view.latest) or follows)
    idle = said.reading.intent.target != "other" or not expected or said.reading.score >= FIRM
    return Placed(said.reading.intent, said.text) if chat and idle else None
