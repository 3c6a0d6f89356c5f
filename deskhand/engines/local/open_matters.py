"""Places the requests of a message against the matters that are open.

A list of readings is tried in order, from the plainest. Whatever none of them takes is new.
"""

import re
from dataclasses import replace

from deskhand.domain.decisions import TO_TICKET, OpenMatter
from deskhand.engines.local import carriers, grammar, replying
from deskhand.engines.local.continuing import (
    VERDICTS,
    awaits,
    first_words,
    in_mind,
    is_for_people,
    listens,
)
from deskhand.engines.local.follow_ups import follow_up
from deskhand.engines.local.in_view import (
    FIRM,
    REPLY,
    STANDS_ALONE,
    InView,
    Placed,
    Utterance,
    choices_in,
)
from deskhand.engines.local.menu import REPORTS_TROUBLE, Reading, is_carrier
from deskhand.text.applicability import named_in

_SAME_TOPIC = 0.35  # the cosine between a question and the one before
_WORDS_OF_A_REFINEMENT = 8
_CLAUSES = 6  # within which a reply must have ended for the rest to be a request of its own


def place(
    view: InView, whole: Reading, parts: list[Placed], *, unsure: bool
) -> tuple[list[Placed], bool]:
    """The requests, and whether they are alternatives."""
    placed, unsure = _place(view, whole, parts, unsure=unsure)
    placed = [carriers.with_its_draft(view, each, whole.text) for each in placed]
    if unsure:
        return placed, True
    placed = [_with_its_topic(view, each) for each in placed]
    taken = [each.matter for each in placed]
    return [replace(each, perhaps_about=_runner_up(view, each, taken)) for each in placed], False


def _with_its_topic(view: InView, placed: Placed) -> Placed:
    """Whoever reads "can I have a new one?" needs to know what came before it."""
    latest, route = view.latest, placed.intent.route
    stance = view.continuations.stance(placed.words)
    if latest and latest.route == route == "knowledge" and stance.leans and not placed.matter:
        return replace(placed, matter=latest)
    read = route in (*TO_TICKET, "workflow") or grammar.asks_to_have(placed.words)
    if placed.matter or not read or not latest or latest.ticket or not first_words(latest):
        return placed
    still = stance.kind == "not_fixed" or (latest.route, route) == ("outage_status", "fault")
    leans = stance.leans or still or grammar.lacks_object(placed.words)
    return replace(placed, follows=latest) if leans and not stance.moves_on else placed


def _same_app(view: InView, said: Utterance) -> Placed | None:
    """After a word about one app, "it says I have no access" is about that app."""
    latest, access = view.latest, view.intents.get("request_access")
    if not (latest and access) or latest.ticket or awaits(latest) or said.stance.moves_on:
        return None
    apps = choices_in(first_words(latest), access)
    if len(apps) != 1 or choices_in(said.text, access) or said.asks or latest.route == "knowledge":
        return None
    whole = f"{said.text.rstrip('.!')} ({apps[0]})"
    meant = view.read(whole)
    restores = meant.intent.target == "enable_tool_access" != latest.target and meant.acts
    password = latest.target == "app_account" and said.reading.intent.target == "password_reset"
    if not (restores or password):
        return None
    intent = meant.intent if restores else said.reading.intent
    return Placed(intent, said.text, query=whole, follows=latest)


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
    return view.continuations.closest(placed.words, candidates) or in_hand


def _place(
    view: InView, whole: Reading, parts: list[Placed], *, unsure: bool
) -> tuple[list[Placed], bool]:
    said = view.said(whole, None if unsure else parts[0].intent)
    if beside := _one_more(view, said) or replying.objection(view, said):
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
        return [
            new if new.intent is p.intent else p for new, p in zip(options, parts, strict=True)
        ], True
    if refined := _refinement(view, said):
        return [refined], False
    known = said.route in TO_TICKET and view.continuations.same_as(said.text, view.ticketed)
    return ([replace(parts[0], words=said.text, matter=known)], False) if known else (parts, unsure)


def _read(view: InView, said: Utterance) -> Placed | None:
    readings = (
        replying.answer,
        replying.agreement,
        replying.acceptance,
        replying.more_of_a_report,
        replying.correction,
        _other_platform,
        _courtesy,
        carriers.status,
        carriers.urgency,
        carriers.closing,
        _question,
        _same_app,
        carriers.carrier,
        _do_it,
        _action,
        _elliptical,
    )
    return next(filter(None, (reading(view, said) for reading in readings)), None)


def _sure_place(view: InView, said: Utterance) -> Placed | None:
    link = view.continuations.link(said.text, said.stance, view.matters, stands_alone=False)
    only = replying.reply(view, said, link.matters[0]) if len(link.matters) == 1 else None
    declined = carriers.carrier(view, said) if said.stance.kind == "decline" else None
    return replying.answer(view, said) or _courtesy(view, said) or declined or only


def _reply_and_more(view: InView, text: str) -> tuple[Utterance, Utterance] | None:
    """As in "it works now. Can I also get Figma?"."""
    clauses, start = grammar.clauses(text), 0
    for number, clause in enumerate(clauses[:_CLAUSES] if view.latest else ()):
        start = text.index(clause.text, start)
        asks = clause.text.endswith("?") or grammar.is_wish(clause.text)
        substance = len(grammar.content_words(text[start:])) + asks
        if not number or substance < 2:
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
        if first.stance.kind == "decline" and not (instead and more.reading.acts):
            continue
        wishes = grammar.asks_to_have(more.text) and awaits(view.matters[0]) == "question"
        orders = more.reading.acts and more.demands
        adds = view.describing and (clause.is_addition or more.stance.moves_on or orders)
        if answers or instead or wishes or adds or (first.stance.depends and more.stance.moves_on):
            return first, more
    return None


def _is_another_request(view: InView, said: Utterance) -> bool:
    reading, stance = said.reading, said.stance
    ordered = (
        said.demands and reading.acts and reading.score >= FIRM and not is_carrier(reading.intent)
    )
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
    chat = said.reading.intent.route == "smalltalk" and not said.stance.kind
    follows = (said.asks and said.stance.leans) or (
        view.latest and view.latest.route == "knowledge"
    )
    expected = view.latest and (listens(view.latest) or follows)
    idle = said.reading.intent.target != "other" or not expected or said.reading.score >= FIRM
    return Placed(said.reading.intent, said.text) if chat and idle else None


def _question(view: InView, said: Utterance) -> Placed | None:
    latest, leans, search = view.latest, said.stance.leans, view.menu.knowledge
    # After a security report, "should I change my password?" asks for advice.
    about_it = said.route in ("workflow", "security") or grammar.asks_what_to_do(said.text)
    advice = view.after_report and about_it and not said.stance.moves_on
    asks = said.asks or (view.describing and grammar.is_open_question(said.text))
    if not asks or not search or (said.reading.acts and not advice):
        return None
    if latest and awaits(latest) == "agent" and leans:
        return Placed(REPLY, said.text, latest)
    if said.route in ("approvals", "outage_status", *TO_TICKET) and not leans:
        return Placed(said.reading.intent, said.text)
    sensitive = latest and (latest.confidential or latest.route == "security")
    worry = latest and latest.confidential and said.reading.score < STANDS_ALONE
    if sensitive and (advice or leans or worry or grammar.points_back(said.text)):
        query = (
            grammar.joined(first_words(latest), said.text)
            if latest and leans and not latest.confidential
            else ""
        )
        return Placed(search, said.text, latest, query=query)
    drafted = latest and awaits(latest) == "details" and latest.route in TO_TICKET
    if latest and drafted and (leans or view.continuations.closest(said.text, [latest])):
        return Placed(search, said.text, latest, topic=latest.subject)
    if completed := _elliptical(view, said):
        return completed
    asked = [latest] if latest and latest.route == "knowledge" else []
    if said.route == "out_of_scope" and (
        not (asked or leans or (latest and awaits(latest))) or said.reading.score >= STANDS_ALONE
    ):
        return Placed(said.reading.intent, said.text)
    if asked and grammar.points_back(said.text):
        return Placed(search, said.text, latest)
    return Placed(search, said.text, view.continuations.closest(said.text, asked, _SAME_TOPIC))


def _refinement(view: InView, said: Utterance) -> Placed | None:
    """After an answer, "I work part time" asks the same question again."""
    latest, search = view.latest, view.menu.knowledge
    if not (latest and search and latest.route == "knowledge") or said.stance.moves_on:
        return None
    idle = said.route == "out_of_scope" or said.reading.intent.target == "other"
    brief = len(said.text.split()) <= _WORDS_OF_A_REFINEMENT
    if not brief or said.asks or said.demands:
        return None
    if not (idle and said.reading.score < STANDS_ALONE) and not _names_a_platform(said):
        return None
    asked = first_words(latest)  # their platform reaches the search through their profile
    query = asked if _names_a_platform(said) else grammar.joined(asked, said.text)
    return Placed(search, said.text, latest, query=query)


def _names_a_platform(said: Utterance) -> bool:
    return bool(named_in(said.text).platforms) and said.route != "fault"


def _other_platform(view: InView, said: Utterance) -> Placed | None:
    """Saying which computer they have is no verdict on the answer."""
    return _refinement(view, said) if _names_a_platform(said) else None


def _do_it(view: InView, said: Utterance) -> Placed | None:
    """In "can you restore it?" and "please arrange one", the object is the matter in hand."""
    latest = view.latest
    if not latest or latest.ticket or latest.confidential or awaits(latest) not in ("", "details"):
        return None
    vague = said.stance.leans or (latest.route == "knowledge" and not said.reading.acts)
    order = (
        said.demands
        and vague
        and not said.stance.moves_on
        and not (said.stance.kind or awaits(latest))
    )
    if said.stance.kind != "do_it" and not order:
        return None
    earlier, access = first_words(latest), view.intents.get("request_access")
    apps = choices_in(earlier, access) if access else []
    whole = (
        re.sub(r"\b(?:it|that|one)\b", f"my {apps[0]} access", said.text)
        if apps
        else grammar.joined(earlier, said.text)
    )
    for reading in (view.read(whole), said.reading):
        if reading.acts and not is_carrier(reading.intent):
            return Placed(reading.intent, said.text, latest, query=whole)
    wanted = said.stance.kind or said.route == "approvals"
    wish = view.intents.get("request") if latest.route == "knowledge" else None
    return Placed(wish, said.text, latest, query=whole) if wish and wanted else None


def _one_more(view: InView, said: Utterance) -> Placed | None:
    """After asking for one app, "and Docker too, for the tests" asks for another."""
    intent = view.latest and view.intents.get(view.latest.target)
    other_work = said.route == "fault" or (said.reading.acts and said.reading.intent is not intent)
    if not intent or said.asks or other_work or len(grammar.sentences(said.text)) > 1:
        return None
    another = any(c.is_addition and choices_in(c.text, intent) for c in grammar.clauses(said.text))
    return Placed(intent, said.text) if another else None


def _action(view: InView, said: Utterance) -> Placed | None:
    """Something that the desk can do itself. A matter that is listening needs more of it."""
    latest, intent, stance = view.latest, said.reading.intent, said.stance
    if not said.reading.acts or is_carrier(intent) or stance.leans:
        return None
    same = view.continuations.same_as(said.text, view.ticketed)
    if same and same.target == intent.target and not stance.kind:
        return Placed(intent, said.text)  # asked again, it knows what became of the first time
    if not (latest and (awaits(latest) or not latest.target) and listens(latest)):
        return None if stance.kind in VERDICTS or same else Placed(intent, said.text)
    asks_itself = latest.awaits and latest.awaits.target == intent.target
    needed = FIRM if said.demands and not stance.kind else STANDS_ALONE
    firm = said.reading.score >= needed and (said.demands or not stance.kind)
    if asks_itself or not firm or (view.describing and not (said.demands or latest.subject)):
        return None
    # It takes a draft's place only if it is that same wish, or carries its words on.
    instead = (
        intent.route == "workflow" or latest.route != "fault" or intent.target in REPORTS_TROUBLE
    )
    unfiled = [latest] if awaits(latest) == "details" and instead and not stance.moves_on else []
    answers = latest.awaits and latest.awaits.about == "question" and not said.demands
    draft = latest if unfiled and answers else view.continuations.closest(said.text, unfiled)
    whole = grammar.joined(first_words(draft), said.text) if draft else ""
    return Placed(intent, said.text, draft, query=whole)


def _elliptical(view: InView, said: Utterance) -> Placed | None:
    """As in "and for contractors?"."""
    latest = view.latest
    if (
        not latest
        or awaits(latest)
        or (said.stance.kind and "?" not in said.text and not said.asks)
    ):
        return None
    if not (said.asks or latest.route in ("knowledge", "action")):
        return None
    if not (completed := follow_up(view.menu, said.reading, latest.history)):
        return None
    asks_more = completed.intent.route == "knowledge"
    matter = latest if asks_more else None
    return Placed(completed.intent, said.text, matter, query=completed.text, topic=completed.topic)
