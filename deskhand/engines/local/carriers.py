"""Finds the matter that a request is about: to cancel it, chase it or take it to a person."""

from dataclasses import replace

from deskhand.domain.decisions import HR, TO_TICKET, WITHOUT_EFFECT
from deskhand.domain.tickets import TICKET_KEY
from deskhand.engines.local import grammar, replying
from deskhand.engines.local.continuing import (
    TOUCHES_ON,
    VERDICTS,
    Stance,
    awaits,
    first_words,
    in_mind,
    listens,
    words_of_theirs,
)
from deskhand.engines.local.fields import subject_in
from deskhand.engines.local.in_view import FIRM, REPLY, STANDS_ALONE, InView, Placed, Utterance
from deskhand.engines.local.menu import is_general
from deskhand.text import phrases

_BARE_WORDS = 2  # of substance, as in "never mind" or "forget it"
_CLAUSES = 6
_MAY_CANCEL = 0.33
_JUST_NOW = 10  # minutes
_ON_A_TICKET = ("get_ticket", "update_ticket", "escalate_ticket")


def carrier(view: InView, said: Utterance) -> Placed | None:
    """A request that is about a matter: for a person or a ticket, or to cancel it."""
    intent, latest, stance = said.intent, view.latest, said.stance
    calls_off = stance.kind == "decline" or said.route == "cancel"
    # "Don't tell him" sets a condition on a complaint, and must not end it.
    condition = latest and latest.confidential and _refuses_something_else(view, said.text)
    if (
        (calls_off or said.reading.intent.route == "cancel")
        and view.describing
        and (condition or grammar.still_wants(said.text) or _orders_it_after_all(view, said))
    ):
        return None
    plausible = said.reading.score >= _MAY_CANCEL or stance.kind == "decline"
    if said.reading.intent.route == "cancel" and plausible and _is_bare(view, said.text):
        intent = said.reading.intent
    # Dropping needs no press, so it takes more than a guess if they go on to say something.
    plainly = stance.clear or len(grammar.clauses(said.text)) < 3
    declines = (stance.kind == "decline" and plainly) or _declines_in_passing(view, said)
    if (
        declines
        and "?" not in said.text
        and latest
        and awaits(latest) not in ("", "agent")
        and "cancel" in view.intents
    ):
        return Placed(view.intents["cancel"], said.text, latest)
    moot = (
        latest
        and awaits(latest) in ("question", "code")
        and not replying.asks_if_fixed(view, latest)
    )
    if (
        moot
        and stance.kind == "fixed"
        and not (latest and latest.awaits and "yes" in latest.awaits.choices)
    ):
        return Placed(view.intents["cancel"], said.text, latest)
    if not intent or _only_tells(view, said):
        return None
    placed = Placed(intent, said.text)
    if intent.route == "security":
        if latest and latest.confidential and stance.depends:
            return None
        own = grammar.tells_of_oneself(said.text) or grammar.holds_question(said.text)
        if view.describing and not (own and said.reading.score >= STANDS_ALONE):
            return None  # an error's wording is often alarming
        report = next((m for m in view.matters if m.route == "security" and in_mind(m)), None)
        same = report and view.continuations.closest(said.text, [report], TOUCHES_ON)
        return replace(placed, matter=report if same or not stance.moves_on else None)
    if intent.route == "cancel":
        return _cancellation(view, placed, stance)
    if intent.target == "update_ticket" and stance.kind in ("detail", *VERDICTS):
        return None
    looks = said.asks or any(matter.ticket in said.text.upper() for matter in view.ticketed)
    if intent.target == "get_ticket" and latest and awaits(latest) == "agent" and not looks:
        return None  # an asset tag looks like a ticket's key
    unfiled = latest and awaits(latest) == "question" and not view.ticketed
    if intent.target in _ON_A_TICKET and unfiled and not TICKET_KEY.search(said.text):
        return None  # it has no ticket yet
    if intent.target in _ON_A_TICKET:
        return _about_a_ticket(view, placed, stance)
    if latest and awaits(latest) == "agent":
        return None  # an answer to an agent tends to read like a call for one
    if intent.route == "human" or intent.target == "create_ticket":
        detail = stance.kind == "detail" and intent.target == HR
        return None if detail else _for_a_person(view, placed)
    if intent.route == "approvals" and latest and awaits(latest) == "approval":
        return Placed(REPLY, said.text, latest)  # the one that they are waiting for
    looks_up = intent.route == "outage_status" or (intent.route == "approvals" and not said.demands)
    return placed if looks_up and not stance.kind else None


def with_its_beginning(view: InView, placed: Placed, text: str) -> Placed:
    """A security report can turn out to be what the draft or question in hand was all along."""
    draft = view.latest
    if placed.intent.route != "security" or placed.matter or not draft or draft.confidential:
        return placed
    stance = view.continuations.stance(text)
    if awaits(draft) not in ("details", "field") and draft.route not in WITHOUT_EFFECT:
        return placed
    related = (stance.depends or grammar.points_back(text)) and not stance.moves_on
    same = related or view.continuations.closest(text, [draft], TOUCHES_ON)
    if not same:
        return placed
    if awaits(draft) == "field":
        return replace(placed, follows=draft)
    return replace(placed, matter=draft)


def revival(view: InView, said: Utterance) -> Placed | None:
    """Straight after a draft was dropped, "no, I do need it" objects to that."""
    latest = view.latest
    if not latest or not latest.ended or latest.ticket or latest.route not in TO_TICKET:
        return None
    wants = any(grammar.is_wish(clause.text) for clause in grammar.clauses(said.text))
    objects = grammar.still_wants(said.text) or (wants and grammar.opens_with_no(said.text))
    same = grammar.points_back(said.text) or view.continuations.closest(said.text, [latest])
    intent = view.intents.get(latest.route)
    return Placed(intent, said.text, latest) if intent and objects and same else None


def urgency(view: InView, said: Utterance) -> Placed | None:
    intent = view.intents.get("escalate_ticket")
    if not intent or not view.ticketed:
        return None
    opening = (view.continuations.stance(c.text) for c in grammar.clauses(said.text)[:1])
    if said.stance.kind != "urgent" and not any(s.kind == "urgent" and s.leans for s in opening):
        return None
    return _about_a_ticket(view, Placed(intent, said.text), said.stance)


def chasing(view: InView, said: Utterance, parts: list[Placed]) -> Placed | None:
    """In "any news? I present at four", the rest is why they ask, and no new request."""
    asking = [part for part in parts if part.intent.target in _ON_A_TICKET]
    rest = [part for part in parts if part not in asking]
    intent = view.intents.get("escalate_ticket")
    if not (intent and asking and rest and view.ticketed) or said.stance.moves_on:
        return None
    if not all(is_general(p.intent) and view.read(p.words).score < FIRM for p in rest):
        return None
    return _about_a_ticket(view, Placed(intent, said.text), said.stance)


def closing(view: InView, said: Utterance) -> Placed | None:
    """As in "the cable was loose. It works, so you can close it". They confirm that."""
    latest, cancel = view.latest, view.intents.get("cancel")
    if not (latest and cancel and latest.ticket) or latest.route not in TO_TICKET:
        return None
    if latest.ended or said.stance.kind == "not_fixed":
        return None
    clauses = [view.alone(clause.text) for clause in grammar.clauses(said.text)[:_CLAUSES]]
    over = any(each.stance.kind == "fixed" and each.stance.clear for each in clauses)
    called_off = any(each.route == "cancel" and each.demands for each in clauses)
    if awaits(latest) == "agent" and (not called_off or grammar.is_refusal(said.text)):
        return None  # "don't order one" is for the agent
    more = any(each.reading.acts and each.route != "cancel" for each in clauses) or said.asks
    ends = len(clauses) > 1 and (called_off or (over and any(c.route == "cancel" for c in clauses)))
    return Placed(cancel, said.text, latest) if ends and not more else None


def status(view: InView, said: Utterance) -> Placed | None:
    """As in "how long will that take?", of something that is with people."""
    latest, intent = view.latest, view.intents.get("get_ticket")
    if not latest or not intent or said.stance.kind != "status" or said.reading.acts:
        return None
    if latest.ticket:
        return Placed(intent, said.text, latest)
    if awaits(latest) == "details":  # it has not been sent yet
        return None if latest.confidential or said.asks else Placed(REPLY, said.text, latest)
    if latest.route in ("fault", "outage_status") and (
        outages := view.intents.get("outage_status")
    ):
        return Placed(outages, said.text, latest, query=first_words(latest))
    under_way = awaits(latest) == "approval" or (
        latest.target and said.stance.clear and not awaits(latest)
    )
    return Placed(intent, said.text) if under_way else None


def _only_tells(view: InView, said: Utterance) -> bool:
    """A detail for a matter that is listening, however much it resembles a request."""
    listening = view.latest and listens(view.latest) and said.stance.kind == "detail"
    return bool(listening) and not (said.asks or said.demands or said.route == "security")


def _about_a_ticket(view: InView, part: Placed, stance: Stance) -> Placed:
    latest, looks = view.latest, part.intent.target == "get_ticket"
    drafting = latest and awaits(latest) == "details" and not looks
    if key := TICKET_KEY.search(part.words):
        named = (matter for matter in view.ticketed if matter.ticket == key[0].upper())
        return _instead_of_a_draft(view, replace(part, matter=next(named, None)))
    if latest and drafting:
        meant = view.continuations.closest(part.words, [*view.ticketed, latest], TOUCHES_ON)
        if meant in view.ticketed:
            return _instead_of_a_draft(view, replace(part, matter=meant))
        return Placed(REPLY, part.words, latest)  # it has no ticket yet
    several = view.ticketed if len(view.ticketed) > 1 else []
    meant = latest if latest in view.ticketed and (stance.depends or not looks) else None
    return replace(part, matter=view.continuations.closest(part.words, several) or meant)


def _instead_of_a_draft(view: InView, part: Placed) -> Placed:
    """A draft that was only ever more about this ticket goes onto it."""
    draft, ticketed = view.latest, part.matter
    if not (draft and ticketed and awaits(draft) == "details") or draft.confidential:
        return part
    told = words_of_theirs(draft)
    own = view.read(first_words(draft)).score >= STANDS_ALONE
    same = not own or view.continuations.closest(" ".join(told), [ticketed])
    if not (told and same) or part.intent.target == "get_ticket":
        return part
    return replace(part, follows=draft, query="\n".join([*told, part.words]))


def _for_a_person(view: InView, part: Placed) -> Placed:
    """It is about the matter in hand, unless it names something else."""
    private = next((m for m in view.matters if m.confidential and in_mind(m)), None)
    if part.intent.target == HR:
        asked = view.latest if _takes_up_the_offer(view, part.words) else None
        return replace(part, matter=private or (asked if subject_in(part.words) else view.latest))
    subject = subject_in(part.words, carried=True)
    if not subject or _takes_up_the_offer(view, part.words):
        return replace(part, matter=view.latest or private)
    return replace(part, matter=view.continuations.same_as(subject, view.matters))


def _takes_up_the_offer(view: InView, words: str) -> bool:
    """Whoever wants a person straight after the documents' answer wants one for that question."""
    asked = (
        view.latest and view.latest.route == "knowledge" and view.latest.minutes_ago <= _JUST_NOW
    )
    if not asked or view.continuations.stance(words).moves_on:
        return False
    agrees = grammar.without_opening(words) != words or grammar.points_back(words)
    return agrees or bool(view.continuations.closest(words, view.matters[:1]))


def _refuses_something_else(view: InView, text: str) -> bool:
    sending = {"send": [*view.texts.words("file"), *view.texts.words("confirm")]}
    return grammar.refuses_something_named(text) and not phrases.named_in(text, sending)


def _orders_it_after_all(view: InView, said: Utterance) -> bool:
    """What they turn down is then something else, such as a ticket for it."""
    target = view.latest.target if view.latest else ""
    orders = (c.text for c in grammar.clauses(said.text)[1:] if grammar.is_demand(c.text))
    return bool(target) and any(view.read(text).intent.target == target for text in orders)


def _declines_in_passing(view: InView, said: Utterance) -> bool:
    clauses = grammar.clauses(said.text)
    if said.asks or not view.describing or any(grammar.is_wish(c.text) for c in clauses):
        return False
    last = view.alone(clauses[-1].text) if len(clauses) > 1 else None
    ends_so = (
        last and last.route == "cancel" and last.stance.kind == "decline" and last.stance.clear
    )
    return bool(ends_so) or _opens_with_never_mind(view, said.text)


def _opens_with_never_mind(view: InView, text: str) -> bool:
    opening = next((c.text for c in grammar.clauses(grammar.without_opening(text))), "")
    words = {
        "drop": [
            *view.texts.words("withdraw"),
            *view.texts.words("drop"),
            *view.texts.words("consent_reject"),
        ]
    }
    return phrases.read_reply(opening, words, view.texts) == phrases.ReplyReading(
        "drop", plain=True
    )


def _cancellation(view: InView, part: Placed, stance: Stance) -> Placed | None:
    """Dropping a matter needs no press, so a longer message is taken as more about it."""
    latest, bare = view.latest, _is_bare(view, part.words)
    refuses = grammar.is_refusal(part.words)
    if latest and not bare and awaits(latest) in ("details", "question", "step"):
        return replace(part, matter=latest) if refuses and not stance.kind else None
    if latest and awaits(latest) == "agent" and (refuses or not bare):
        return None  # "don't order one" and "it works, you can close it" are for the agent
    if stance.kind == "fixed" and not (latest and latest.ticket):
        return None
    named = view.continuations.closest(part.words, view.matters)
    return replace(part, matter=named or latest)


def _is_bare(view: InView, text: str) -> bool:
    return len(phrases.gist(text, view.texts)) <= _BARE_WORDS + 1 and len(text.split()) <= 5
