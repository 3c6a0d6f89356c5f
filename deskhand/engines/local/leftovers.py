"""Accounts for every part of a message: each is served, offered, or passed on as background.

A tool or a service does only what its form holds, and nobody reads the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from deskhand.domain.decisions import TO_TICKET, Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import is_for_people
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.impact import ImpactReader
from deskhand.engines.local.in_view import FIRM, REPLY, Placed, choices_in
from deskhand.engines.local.menu import Menu, is_carrier, is_general
from deskhand.engines.local.periods import is_about_time, without_days
from deskhand.engines.local.services import ServiceFinder

_WORDS_OF_SUBSTANCE = 2
_MOST_STRETCHES = 6  # a longer message tells one story


def with_leftovers(
    menu: Menu, services: ServiceFinder, intents: Sequence[Intent], placed: list[Placed]
) -> list[Placed]:
    request = next((i for i in intents if is_general(i) and i.route == "request"), None)
    [first, *more] = placed
    if request and more and first.intent.route != "out_of_scope":
        return [first, *(_as_offer(each, request) for each in more)]
    stretches = list(_stretches(first.words))
    two_things = any(each.is_addition for each in stretches[1:])
    tool = first.intent.route == "action" and not is_carrier(first.intent) and two_things
    unread = (first.intent.from_file or tool) and not first.matter
    if more or not unread or len(stretches) > _MOST_STRETCHES:
        return placed
    readings = [services.claim(each) for each in menu.read(*(each.text for each in stretches))]
    own = [n for n, reading in enumerate(readings) if reading.intent is first.intent]
    if tool:
        own = [n for n, each in enumerate(stretches) if choices_in(each.text, first.intent)] or own
    wished = False  # an earlier stretch asked for something
    for number, (stretch, reading) in enumerate(zip(stretches, readings, strict=True)):
        text, intent = stretch.text, reading.intent
        beside = bool(own) and number not in own and not choices_in(text, first.intent)
        other = reading.acts and reading.score >= FIRM and intent is not first.intent
        wish = beside and two_things and (grammar.is_wish(text) or grammar.asks_to_have(text))
        if beside and other and not is_carrier(intent):
            if not grammar.is_statement(text) or intent.from_file:
                more.append(Placed(intent, text))
        elif request and wish:
            more.append(Placed(request, text, focus=text, left_over=True))
        elif beside and menu.knowledge and grammar.is_question(text) and _has_substance(text):
            more.append(Placed(menu.knowledge, text, query=text))
        elif request and wished and number not in own and _is_another_object(stretch, first):
            more.append(Placed(request, first.words, focus=text, left_over=True))
        wished = wished or any(grammar.is_demand(c.text) for c in grammar.clauses(text))
    served = [each.words for each in more]
    rest = " ".join(each.text for each in stretches if each.text not in served)
    return [replace(first, words=rest) if more and rest in first.words else first, *more]


def with_doubts_offered(
    menu: Menu, impact: ImpactReader, placed: list[Placed], text: str
) -> list[Placed]:
    """In "I'm locked out and the run closes at four", the rest is why it matters."""
    [first, *more] = placed
    explained = first.intent.route in ("workflow", "app_account", "knowledge") and not first.matter
    if not explained or any(clause.is_addition for clause in grammar.clauses(text)):
        return placed

    def is_doubtful(part: Placed) -> bool:
        if part.matter or part.left_over or not is_general(part.intent):
            return False
        return menu.read(part.words)[0].score < FIRM or bool(impact.read(part.words))

    return [
        first,
        *(replace(p, focus=p.words, left_over=True) if is_doubtful(p) else p for p in more),
    ]


def with_background(placed: list[Placed], text: str) -> list[Placed]:
    """The one request that people will read takes along the parts that would reach nobody."""

    def reaches_nobody(part: Placed) -> bool:
        verdict = part.intent is REPLY and not (part.matter and is_for_people(part.matter))
        return (
            part.left_over
            or verdict
            or (part.intent.route == "knowledge" and not grammar.holds_question(part.words))
        )

    read = [part for part in placed if not reaches_nobody(part)]
    if len(read) != 1 or not (
        read[0].intent.route in (*TO_TICKET, "workflow", "security")
        or (read[0].intent.route == "knowledge" and grammar.asks_to_have(read[0].words))
    ):
        return placed
    whole = replace(read[0], words=text, focus=read[0].words, query=read[0].query or read[0].words)
    return [whole if part is read[0] else part for part in placed]


def _as_offer(part: Placed, request: Intent) -> Placed:
    """Beside work, little is really off topic."""
    if part.intent.route != "out_of_scope" or grammar.holds_question(part.words):
        return part
    return Placed(request, part.words, focus=part.words, left_over=True)


def _stretches(text: str) -> Iterator[Clause]:
    """Sentences, divided again at "and". What follows a mere comma stays with its clause."""
    held: Clause | None = None
    for clause in grammar.clauses(text):
        if held and not (clause.is_coordinated or held.text.endswith((".", "?", "!"))):
            held = replace(held, text=held.text + clause.joint + clause.text)
            continue
        if held:
            yield held
        held = clause
    if held:
        yield held


def _is_another_object(stretch: Clause, placed: Placed) -> bool:
    """As in "… and a desk set up", but not "… and I'll be back on Monday"."""
    text = stretch.text
    asks = grammar.is_phrase(text) or grammar.is_demand(text)
    field = grammar.points_back(text) or choices_in(text, placed.intent)
    return stretch.is_coordinated and asks and not field and _has_substance(text)


def _has_substance(text: str) -> bool:
    words = grammar.content_words(without_days(text))
    return sum(not is_about_time(word) for word in words) >= _WORDS_OF_SUBSTANCE - (
        grammar.is_question(text)
    )
