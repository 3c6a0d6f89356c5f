"""Keeps words from ending where nobody reads them, whatever they were taken for.

A search, a verdict and a cancellation pass no words on. So while people are to read a matter, a
guess at one of those must leave a way there, and where a message divides is no reason to cut it.
"""

from dataclasses import replace

from deskhand.domain.decisions import OpenMatter
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import (
    TOUCHES_ON,
    awaits,
    first_words,
    in_mind,
    is_for_people,
    words_of_theirs,
)
from deskhand.engines.local.in_view import FIRM, REPLY, STANDS_ALONE, InView, Placed, choices_in
from deskhand.engines.local.menu import is_doable, is_general
from deskhand.engines.local.runners_up import WORTH_A_BUTTON

_SEARCHES = ("knowledge", "out_of_scope")
_WORDS_OF_SUBSTANCE = 3


def with_strays_kept(view: InView, placed: list[Placed], text: str) -> list[Placed]:
    placed = _with_report_told(view, placed, text)
    placed = _with_what_is_beside(view, placed, text)
    placed = [_to_its_open_form(view, part, placed) for part in placed]
    taken = [part.matter for part in placed if part.intent.route not in _SEARCHES]
    if not view.in_hand:
        return [_after_a_dead_end(view, part) for part in placed]
    if view.in_hand in taken:
        return placed
    return [_with_a_way_back(view, part, view.in_hand) for part in placed]


def _with_report_told(view: InView, placed: list[Placed], text: str) -> list[Placed]:
    """They were promised that anything more goes to the security queue. Too much does no harm."""
    if not (report := view.report):
        return placed

    def tells_them(part: Placed) -> bool:
        return part.matter is report and part.intent.route in ("reply", "security")

    if any(map(tells_them, placed)):
        told = [replace(p, words=text) if tells_them(p) else p for p in placed]
        return told + (_wish_in(view, text) if len(placed) == 1 else [])
    if any(part.matter is report or part.intent.route == "security" for part in placed):
        return placed
    tale = " ".join(c.text for c in grammar.clauses(text) if grammar.is_statement(c.text))
    cancels = any(part.intent.route == "cancel" for part in placed)
    if len(grammar.content_words(tale)) < _WORDS_OF_SUBSTANCE or not (
        cancels or view.continuations.closest(tale, [report], TOUCHES_ON)
    ):
        return placed
    rest = [p for p in placed if p.matter or not _is_only_told(view, p)]
    return [*rest, Placed(REPLY, text, report)]


def _wish_in(view: InView, text: str) -> list[Placed]:
    """The security queue reads it, but it may be something that the desk can do."""
    for clause in grammar.clauses(text):
        if grammar.is_wish(clause.text) or grammar.asks_to_have(clause.text):
            intent, score = next(r for r in view.read(clause.text).ranked if is_doable(r[0]))
            if score >= WORTH_A_BUTTON and intent.target != "password_reset":  # already on offer
                return [Placed(intent, text, focus=clause.text, left_over=True)]
    return []


def _is_only_told(view: InView, part: Placed) -> bool:
    vague = is_general(part.intent) or part.intent.route in _SEARCHES
    asks = grammar.holds_question(part.words) or view.alone(part.words).demands
    return vague and not asks and not view.continuations.stance(part.words).moves_on


def _with_what_is_beside(view: InView, placed: list[Placed], text: str) -> list[Placed]:
    """Words that people will read take along the questions and remarks that are about them."""
    placed = [part for part in placed if not _only_goes_on(view, part, placed)]
    read = [part for part in placed if not part.left_over and part.intent.route not in _SEARCHES]
    if len(read) != 1 or not (matter := read[0].matter) or not _passes_words_on(read[0], matter):
        return placed
    searches = [part for part in placed if part.intent.route in _SEARCHES]
    if not all(_is_about(view, part, matter) for part in searches):
        return placed

    def kept(part: Placed) -> Placed:
        if part is read[0]:
            return replace(part, words=text)
        return replace(part, matter=None, perhaps_about=None, falls_back=part in searches)

    return list(map(kept, placed))


def _only_goes_on(view: InView, part: Placed, placed: list[Placed]) -> bool:
    """Beside a reply that people will read, more about the same trouble is no second ticket."""
    if part.matter or part.left_over or not is_general(part.intent):
        return False
    replied = [each.matter for each in placed if each.intent is REPLY and each.matter]
    stance = view.continuations.stance(part.words)
    read = [matter for matter in replied if matter.ticket or is_for_people(matter)]
    same = stance.kind == "not_fixed" or view.continuations.closest(part.words, read, TOUCHES_ON)
    return bool(read and same) and len(placed) == 2 and not stance.moves_on


def _passes_words_on(part: Placed, matter: OpenMatter) -> bool:
    if part.intent is not REPLY:
        return part.intent.target == "get_ticket"  # which offers to send them
    asked = awaits(matter) in ("question", "consent") and part.choice != "yes"
    return asked or (bool(matter.ticket or is_for_people(matter)) and awaits(matter) != "field")


def _to_its_open_form(view: InView, part: Placed, placed: list[Placed]) -> Placed:
    """Asking for the same thing again must not leave the first form behind, unfinished."""
    named, taken = set(choices_in(part.words, part.intent)), [each.matter for each in placed]
    for form in () if part.matter or part.left_over else filter(in_mind, view.matters):
        same = awaits(form) == "field" and form.target and form.target == part.intent.target
        theirs = set(choices_in(" ".join(words_of_theirs(form)), part.intent))
        if same and form not in taken and named == theirs and not _is_about_somebody(part):
            return replace(part, intent=REPLY, matter=form)
    return part


def _is_about_somebody(part: Placed) -> bool:
    """Two such requests differ by a person, which only the form can tell."""
    return any(field.kind in ("colleague", "line", "date") for field in part.intent.fields or ())


def _with_a_way_back(view: InView, part: Placed, matter: OpenMatter) -> Placed:
    """What the documents do not surely answer goes to the matter in hand, or has a button there."""
    if part.intent.route not in _SEARCHES or part.matter or part.left_over or part.falls_back:
        return part
    if view.continuations.stance(part.words).moves_on:
        return part
    only_asks = all(map(grammar.holds_question, grammar.sentences(part.words)))
    form = awaits(matter) in ("field", "code") and not matter.ticket
    if form and only_asks:
        return part  # nobody would answer it there
    status = view.intents.get("get_ticket")
    if status and only_asks and _is_faint(view, part):
        likely = status in (intent for intent, _ in view.read(part.words).ranked[:3])
        if awaits(matter) == "approval" or (likely and matter.ticket and not awaits(matter)):
            return Placed(status, part.words, matter if matter.ticket else None)
    if not _is_about(view, part, matter):
        return replace(part, perhaps_about=part.perhaps_about or matter)
    if matter.confidential:
        return replace(part, matter=matter)
    tells = not grammar.holds_question(part.words)
    if (tells or awaits(matter) == "agent") and _is_faint(view, part):
        return Placed(REPLY, part.words, matter)
    return replace(part, perhaps_about=matter, falls_back=True)


def _after_a_dead_end(view: InView, part: Placed) -> Placed:
    """Where the desk could only offer a person, that person will need what was asked first.
    Where it could only tell of an outage, that is still the answer."""
    matter = view.latest
    if not matter or part.left_over or part.matter not in (None, matter):
        return part
    vague = part.intent.route in _SEARCHES or is_general(part.intent)
    bare = len(grammar.content_words(part.words)) < _WORDS_OF_SUBSTANCE
    stance = view.continuations.stance(part.words)
    related = (bare or _is_faint(view, part)) and not stance.moves_on
    outages = view.intents.get("outage_status")
    asks = is_general(part.intent) and grammar.holds_question(part.words)
    same = asks and view.continuations.closest(part.words, [matter])
    if (
        outages
        and vague
        and view.told_of_outage
        and (same or (related and (bare or stance.depends)))
    ):
        return Placed(outages, part.words, matter, query=first_words(matter))
    if part.intent.route not in _SEARCHES:
        return part
    stuck = matter.awaits and not (matter.ticket or matter.ended) and matter.route not in _SEARCHES
    return replace(part, matter=matter) if stuck and related else part


def _is_about(view: InView, part: Placed, matter: OpenMatter) -> bool:
    words, stance = part.words, view.continuations.stance(part.words)
    leans = stance.depends or grammar.points_back(words) or grammar.lacks_object(words)
    tells = not all(map(grammar.holds_question, grammar.sentences(words)))
    plain = view.read(words).score >= STANDS_ALONE  # even the nearest section is worth showing
    alike = not plain and view.continuations.closest(words, [matter], TOUCHES_ON)
    doubtful = (tells or matter.confidential) and _is_faint(view, part)
    return not stance.moves_on and bool(leans or alike or doubtful)


def _is_faint(view: InView, part: Placed) -> bool:
    return view.read(part.words).score < FIRM
