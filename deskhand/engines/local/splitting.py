"""Divides a message among its requests. Most clauses are context for a request, not one more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.asks import CLAUSE_SCORE, FIRM_SCORE, ClauseRequest, find_asks, is_idle
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.menu import (
    Menu,
    Reading,
    has_effect,
    is_carrier,
    is_general,
    is_guess,
    topic_words,
)

# Cosines: background is related to its request, and questions on one topic stay together.
_RELATED = 0.2
_SAME_TOPIC = 0.35
_SAME_FAULT = 0.2  # two faults on one ticket do less harm than one fault on two
_SAME_THING = 0.6
_BRIEF_WORDS = 30
_ORDER_SCORE = 0.24
_TELLING_SENTENCES = 5  # after these come details, signatures and older mail


@dataclass(frozen=True)
class Part:
    intent: Intent
    text: str


def take_apart(menu: Menu, text: str) -> tuple[Reading, list[Part]]:
    """The message read whole, and the requests that its clauses make, which may be none."""
    [whole] = menu.read(text)
    clauses = grammar.clauses(text)
    if len(clauses) < 2:
        return whole, []
    if not whole.english:  # often only its greeting or its signature is not
        return _as_ordered(menu, whole), []
    readings = menu.read(*(clause.text for clause in clauses))
    whole = _as_ordered(menu, _gist(menu, whole, clauses, readings))
    return whole, _split(menu, whole, clauses, readings)


def _as_ordered(menu: Menu, whole: Reading) -> Reading:
    """A request is one sentence, and its background resembles a fault or a topic. So the most
    telling sentence decides, and not the average of them all."""
    sentences = grammar.sentences(whole.text)[:_TELLING_SENTENCES]
    vague = whole.intent is menu.fault or (
        whole.intent is menu.knowledge and not grammar.holds_question(whole.text)
    )
    if not vague or len(sentences) < 2:
        return whole
    readings = [reading for reading in menu.read(*sentences) if reading.english]
    orders = [
        reading
        for reading in readings
        if is_general(reading.intent)
        and reading.intent is not menu.fault
        and (reading.text == sentences[0] or grammar.holds_demand(reading.text))
    ]
    order = max(orders, key=lambda reading: reading.score, default=None)
    rivals = [r.score for r in readings if r.intent in (menu.fault, menu.knowledge)]
    if order and order.score >= max([_ORDER_SCORE, *rivals]):
        return whole.taken_as(order.intent)
    return whole


def _gist(
    menu: Menu, whole: Reading, clauses: Sequence[Clause], readings: Sequence[Reading]
) -> Reading:
    """The whole message, read without the greetings and asides that would dilute it."""
    core = [
        clause.joint + clause.text
        for clause, reading in zip(clauses, readings, strict=True)
        if reading.intent.route != "smalltalk" or reading.score < CLAUSE_SCORE
    ]
    text = "".join(core).lstrip(" ,;\n")
    subject, *body = grammar.sentences(text) or [""]
    if is_idle(whole) or not core or (len(core) == len(clauses) and not body):
        return whole
    is_mail = body and not any(map(grammar.is_question, body))
    reading = menu.read_with_subject(text, subject) if is_mail else menu.read(text)[0]
    if whole.intent.route == "knowledge" and not reading.sure:
        return whole
    return replace(reading, text=whole.text)


def _split(
    menu: Menu, whole: Reading, clauses: Sequence[Clause], readings: Sequence[Reading]
) -> list[Part]:
    asks = find_asks(menu, whole, clauses, readings)
    if _is_one_lock_out(asks):
        return []
    asks = _without_context(menu, _without_company_password(asks, whole))
    if len(whole.text.split()) > _BRIEF_WORDS and not any(a.clause.is_addition for a in asks):
        # A longer text tells one story, whose every sentence reads as a fault or a question.
        asks = [ask for ask in asks if not is_general(ask.intent)]
    parts = _parts(menu, asks, clauses, whole.text)
    if len(parts) == 1 and _is_harmless(parts[0].intent) and _is_work(whole):
        return []  # one clause of a description says less than all of it
    only_a_report = [part.intent.route for part in parts] == ["security"]
    # A bare "what do I do?" is answered by the first aid that follows every report.
    asked = (c.text for c in clauses if grammar.is_open_question(c.text))
    if only_a_report and menu.knowledge and not all(map(grammar.lacks_topic, asked)):
        parts.append(Part(menu.knowledge, whole.text))
    return parts


def _is_one_lock_out(asks: Sequence[ClauseRequest]) -> bool:
    """In "the ERP won't let me in, says I'm locked", only the first part says which account."""
    kinds = [ask.intent.target or ask.intent.route for ask in asks]
    if kinds not in (["enable_tool_access", each] for each in ("app_account", "password_reset")):
        return False
    told = asks[1].text
    leans = grammar.lacks_subject(told) or grammar.points_back(told)
    return leans and grammar.is_statement(told) and not asks[1].clause.is_addition


def _is_harmless(intent: Intent) -> bool:
    return is_guess(intent) or intent.route in ("knowledge", "out_of_scope")


def _is_work(reading: Reading) -> bool:
    return reading.sure and reading.intent.route not in ("smalltalk", "out_of_scope", "cancel")


def _without_company_password(
    asks: Sequence[ClauseRequest], whole: Reading
) -> Sequence[ClauseRequest]:
    """In "Password reset. I'm locked out of SAP", the rest says which password is meant."""
    apps = [ask for ask in asks if ask.intent.route == "app_account"]
    if not apps and whole.intent.route != "app_account":
        return asks
    if apps and any(a.clause.is_coordinated and not grammar.is_phrase(a.text) for a in asks[1:]):
        return asks  # they want both
    return [ask for ask in asks if ask.intent.target != "password_reset"]


def _without_context(menu: Menu, asks: Sequence[ClauseRequest]) -> list[ClauseRequest]:
    kept = list(asks)
    for ask in asks:
        if any(_is_context(menu, ask, other) for other in kept if other.intent is not ask.intent):
            kept.remove(ask)
    return kept


def _is_context(menu: Menu, ask: ClauseRequest, other: ClauseRequest) -> bool:
    """Whether `ask` only explains `other`, or is served by it."""
    if ask.intent.route == "security":
        return False
    if ask.intent.route == "cancel":  # "..., but don't open a ticket"; "... and I want it to stop"
        return grammar.refuses_something_named(ask.text) or other.intent.target == "hr"
    if ask.intent.target == "hr" and other.intent.route == "cancel":
        return False
    if ask.clause.is_addition or other.clause.is_addition:
        return False
    precedes = ask.position < other.position
    taken_back = other.intent.route == "cancel" and len(grammar.content_words(other.text)) < 2
    if (precedes and taken_back) or _is_covered(ask.intent, other.intent):
        return True
    remark = ask.intent.route == "knowledge" and not grammar.holds_question(ask.text)
    if remark and ask.score < FIRM_SCORE and other.intent.route != "out_of_scope":
        return True
    wish = ask.intent.route == "request" and grammar.is_about_the_speaker(ask.text)
    if is_general(ask.intent) and not precedes and (wish or ask.clause.joint.strip() == ","):
        return True  # "the printer is jammed and I need 20 copies"
    if not grammar.is_statement(ask.text):
        # "The export fails. How do I fix the export?"
        explains = _is_harmless(ask.intent) and is_guess(other.intent) and not precedes
        return explains and not _are_apart(menu, ask, other)
    coordinated = (other if precedes else ask).clause.is_coordinated
    if other.intent.route == "cancel":
        return precedes and not grammar.refuses_something_named(other.text)
    if is_carrier(other.intent) and not is_carrier(ask.intent):
        if grammar.content_words(ask.text) & grammar.content_words(other.text):
            return True
        if other.intent.target == "get_ticket":
            return precedes and not coordinated
        return not precedes or not grammar.names_its_subject(other.text)
    if is_guess(ask.intent) and precedes and grammar.points_back(other.text):
        return True
    if is_general(ask.intent):
        return not _are_apart(menu, ask, other)
    if coordinated:
        return False
    if ask.intent.route == "knowledge":
        return other.intent.route != "out_of_scope"
    if menu.likeness(ask.text, [other.text])[0] < _RELATED:
        return False
    if other.intent.route == "knowledge" and grammar.is_question(other.text):
        # "I have a new phone, how do I ...?"
        return not ask.is_clear if precedes else ask.score < FIRM_SCORE
    return ask.score < min(FIRM_SCORE, other.score) and has_effect(other.intent)


def _is_covered(action: Intent, workflow: Intent) -> bool:
    """A workflow takes the steps that its topic needs, such as renewing a VPN certificate."""
    if (action.route, workflow.route) != ("action", "workflow") or is_carrier(action):
        return False
    return bool(topic_words(action) & topic_words(workflow))


def _parts(
    menu: Menu, asks: Sequence[ClauseRequest], clauses: Sequence[Clause], text: str
) -> list[Part]:
    """One part for each intent, and for each unrelated question, with the context after it."""
    firsts: list[ClauseRequest] = []
    owners: dict[int, int] = {}
    for ask in asks:
        same = (n for n, first in enumerate(firsts) if _belong_together(menu, first, ask))
        owners[ask.position] = next(same, len(firsts))
        if owners[ask.position] == len(firsts):
            firsts.append(ask)
    if len(firsts) < 2:
        return [Part(ask.intent, text) for ask in firsts]
    completed = {ask.position: ask.text for ask in firsts}
    texts, owner = [""] * len(firsts), 0
    for position, clause in enumerate(clauses):
        owner = owners.get(position, owner)
        joint = clause.joint if texts[owner] else ""
        texts[owner] += joint + completed.get(position, clause.text)
    return [
        Part(ask.intent, text if _needs_whole_message(ask) else own)
        for ask, own in zip(firsts, texts, strict=True)
    ]


def _belong_together(menu: Menu, first: ClauseRequest, later: ClauseRequest) -> bool:
    if first.intent is not later.intent:
        return False
    if is_general(first.intent):
        return not _are_apart(menu, first, later)
    if first.intent.route != "knowledge":
        return True
    if grammar.is_statement(first.text) or grammar.is_statement(later.text):
        return True
    if not later.clause.is_coordinated and later.position > first.position + 1:
        return True  # a question, its background, and the question again
    return menu.likeness(first.text, [later.text])[0] >= _SAME_TOPIC


def _are_apart(menu: Menu, one: ClauseRequest, other: ClauseRequest) -> bool:
    """Two matters, and not a fault and its symptom. Whoever reports two says so, or is brief."""
    first, later = sorted((one, other), key=lambda ask: ask.position)
    if grammar.points_back(later.text):
        return False
    if is_general(later.intent) and grammar.lacks_subject(later.text):
        return False
    [likeness] = menu.likeness(first.text, [later.text])
    if later.clause.is_addition:
        return likeness < _SAME_THING
    if is_general(later.intent) and grammar.is_demand(first.text):
        # What follows a wish is a second object or its reason, unless it is a sentence with "and".
        return (
            later.clause.is_coordinated and len(later.text.split()) > 2 and likeness < _SAME_FAULT
        )
    if later.clause.is_coordinated:
        # "The PC has crashed and the line is down" tells of a fault and of what it does.
        both = is_general(first.intent) and is_general(later.intent)
        return likeness < _SAME_FAULT and (not both or min(first.score, later.score) >= FIRM_SCORE)
    brief = (
        later.position == 1
        and "," not in later.clause.joint
        and min(first.score, later.score) >= FIRM_SCORE
    )
    return brief and likeness < _RELATED


def _needs_whole_message(ask: ClauseRequest) -> bool:
    if ask.intent.route == "security":
        return True
    return ask.intent.route == "action" and ask.position > 0 and grammar.points_back(ask.text)
