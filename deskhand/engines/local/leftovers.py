"""A service does only what its form holds, and nobody reads the rest of the message. So whatever
else is asked beside it is served too, or at least named."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.in_view import FIRM, Placed, choices_in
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
    if (
        request and more and first.intent.route != "out_of_scope"
    ):  # beside work, little is off topic
        return [first, *(_as_offer(each, request) for each in more)]
    stretches = list(_stretches(first.words))
    if more or not first.intent.from_file or first.matter or len(stretches) > _MOST_STRETCHES:
        return placed
    readings = [services.claim(each) for each in menu.read(*(each.text for each in stretches))]
    own = [n for n, reading in enumerate(readings) if reading.intent is first.intent]
    wished = False  # an earlier stretch asked for something
    for number, (stretch, reading) in enumerate(zip(stretches, readings, strict=True)):
        text, intent = stretch.text, reading.intent
        beside = bool(own) and number not in own and not choices_in(text, first.intent)
        if beside and reading.acts and reading.score >= FIRM and not is_carrier(intent):
            if not grammar.is_statement(text) or intent.from_file:
                more.append(Placed(intent, text))
        elif beside and menu.knowledge and grammar.is_question(text) and _has_substance(text):
            more.append(Placed(menu.knowledge, text, query=text))
        elif request and wished and number not in own and _is_another_object(stretch, first):
            more.append(Placed(request, first.words, focus=text, left_over=True))
        wished = wished or any(grammar.is_demand(c.text) for c in grammar.clauses(text))
    served = [each.words for each in more if not each.left_over]
    rest = " ".join(each.text for each in stretches if each.text not in served)
    return [replace(first, words=rest) if served and own[0] == 0 else first, *more]


def _as_offer(part: Placed, request: Intent) -> Placed:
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
