"""Reads a message as something for the desk to do, which may lean on the matter in hand."""

import re

from deskhand.domain.decisions import TO_TICKET
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import (
    TOUCHES_ON,
    VERDICTS,
    awaits,
    first_words,
    listens,
)
from deskhand.engines.local.in_view import (
    FIRM,
    STANDS_ALONE,
    InView,
    Placed,
    Utterance,
    choices_in,
)
from deskhand.engines.local.menu import REPORTS_TROUBLE, is_carrier


def one_more(view: InView, said: Utterance) -> Placed | None:
    """After asking for one app, "and Docker too, for the tests" asks for another."""
    intent = view.latest and view.intents.get(view.latest.target)
    other_work = said.route == "fault" or (said.reading.acts and said.reading.intent is not intent)
    if not intent or said.asks or other_work or len(grammar.sentences(said.text)) > 1:
        return None
    joined = grammar.opens_with_and(said.text)
    added = (c.text for c in grammar.clauses(said.text) if c.is_addition or joined)
    earlier = choices_in(first_words(view.matters[0]), intent)
    another = any(set(choices_in(text, intent)) - set(earlier) for text in added)
    return Placed(intent, said.text) if another else None


def do_it(view: InView, said: Utterance) -> Placed | None:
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


def order(view: InView, said: Utterance) -> Placed | None:
    """A plain order for something that the desk can do is no answer to the matter in hand. If it
    is what a draft was about, it takes that draft's place."""
    latest, clauses = view.latest, grammar.clauses(said.text)
    if not latest or not clauses or not grammar.is_demand(clauses[-1].text):
        return None
    last = view.alone(clauses[-1].text)
    intent = last.reading.intent
    same = (intent.target or intent.route) in (latest.target, latest.route)
    if not last.reading.doable or same or last.reading.score < STANDS_ALONE or last.stance.leans:
        return None
    told = grammar.sentences(first_words(latest))
    asked_before = any(view.read(sentence).intent is intent for sentence in told)
    if not (asked_before or view.continuations.closest(last.text, [latest], TOUCHES_ON)):
        corrects = awaits(latest) == "field" and choices_in(said.text, intent)
        return None if corrects or len(clauses) > 1 else Placed(intent, said.text)
    if latest.ticket and len(clauses) == 1:
        return Placed(intent, said.text)
    drafted = awaits(latest) == "details" and latest.route in TO_TICKET and not latest.confidential
    if not drafted or clauses[-1].is_addition or said.stance.moves_on:
        return None
    whole = grammar.joined(first_words(latest), said.text)
    return Placed(intent, said.text, latest, query=whole)


def action(view: InView, said: Utterance) -> Placed | None:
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
    # Trouble with their own device or account is seldom more of a complaint to HR.
    firm = firm or (latest.confidential and intent.own_account and intent.route == "workflow")
    described = latest.subject or latest.confidential  # whose subject no engine sees
    if asks_itself or not firm or (view.describing and not (said.demands or described)):
        return None
    expected = intent.from_file or awaits(latest) == "agent"
    if expected and not (view.stands_alone(said) or stance.moves_on):
        return None
    # It takes a draft's place only if it is that same wish, or carries its words on.
    mends = intent.route == "workflow" and not grammar.asks_to_have(
        grammar.sentences(said.text)[-1]
    )
    instead = mends or latest.route != "fault" or intent.target in REPORTS_TROUBLE
    apart = stance.moves_on or latest.confidential
    unfiled = [latest] if awaits(latest) == "details" and instead and not apart else []
    answers = latest.awaits and latest.awaits.about == "question" and not said.demands
    draft = latest if unfiled and answers else view.continuations.closest(said.text, unfiled)
    whole = grammar.joined(first_words(draft), said.text) if draft else ""
    return Placed(intent, said.text, draft, query=whole)


def same_app(view: InView, said: Utterance) -> Placed | None:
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
