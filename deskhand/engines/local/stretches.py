"""Divides one request's words into the clause that asks for it, further needs, and background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deskhand.domain.decisions import WITHOUT_EFFECT, Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.form_words import joined
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.in_view import FIRM, REPLY, Placed, choices_in
from deskhand.engines.local.menu import Menu, Reading, is_carrier, is_general
from deskhand.engines.local.needs import Needs
from deskhand.engines.local.services import ServiceFinder

_LIKELY = 0.35
_WORDS_OF_SUBSTANCE = 2
_TOUCHES_ON, _SAME_STORY = 0.24, 0.42  # cosines with the rest of the message
_PLAIN_NEED = 0.3  # the least strength of an order for something that the desk can do


@dataclass(frozen=True)
class Stretch:
    """A further need, with the background that follows it."""

    clause: Clause
    reading: Reading  # of that clause
    places: range  # of its clauses
    text: str
    announced: bool  # an "also" stands between it and the request
    listed: bool  # an "and" does

    @property
    def demands(self) -> bool:
        return grammar.is_demand(self.clause.text) or grammar.asks_to_have(self.clause.text)

    @property
    def asks(self) -> bool:
        return grammar.holds_question(self.clause.text) and not grammar.goes_on(self.clause)


@dataclass(frozen=True)
class Division:
    own: int  # the place of the clause that asks for the request
    reading: Reading  # of that clause
    strength: float  # of that clause as a need
    further: dict[int, Stretch]  # by where each starts


@dataclass(frozen=True)
class Divider:
    menu: Menu
    services: ServiceFinder
    access: Intent | None  # a request for an app
    needs: Callable[[], Needs]

    def divide(self, part: Placed, clauses: list[Clause]) -> Division:
        readings = list(map(self.services.claim, self.menu.read(*(c.text for c in clauses))))
        strengths = [
            max(strength, _PLAIN_NEED) if _is_an_order(reading) else strength
            for strength, reading in zip(self.needs().strengths(clauses), readings, strict=True)
        ]
        own = 0 if part.intent is REPLY else _own(part.intent, readings, strengths)
        likely = [*self.needs().further(clauses, strengths, own), *self._apps_listed(part, clauses)]
        likely += [n for n, clause in enumerate(clauses) if n > own and adds_something(clause)]
        starts = {n for n in likely if n != own and not _goes_on_a_list(part, clauses, n)}
        further = {}
        for start in sorted(starts):
            places = _with_its_background(clauses, start, {own, *starts})
            joining = clauses[start + (start < own)]
            stretch = Stretch(
                clauses[start],
                readings[start],
                places,
                joined([clauses[place] for place in places]),
                announced=joining.is_addition,
                listed=joining.is_coordinated,
            )
            if not self._tells_its_story(part, stretch, clauses[own].text):
                further[start] = stretch
        return Division(own, readings[own], strengths[own], further)

    def _tells_its_story(self, part: Placed, stretch: Stretch, own: str) -> bool:
        """A question or a fault comes with what they want and what they tried, and all of that is
        searched for. So there, a further need has to be about something else."""
        if part.intent.route not in ("knowledge", "fault", "request", "out_of_scope"):
            return False
        [likeness] = self.menu.likeness(stretch.text, [part.words.replace(stretch.text, "")])
        if stretch.announced or (stretch.listed and stretch.asks):
            return likeness >= _SAME_STORY
        said = (own, stretch.clause.text)
        leans = any(
            grammar.points_back(each) or len(grammar.content_words(each)) < _WORDS_OF_SUBSTANCE
            for each in said
        )
        scrap = grammar.is_phrase(stretch.text) and stretch.reading.score < _LIKELY
        return likeness >= _TOUCHES_ON or ((leans or scrap) and not stretch.reading.doable)

    def _apps_listed(self, part: Placed, clauses: list[Clause]) -> list[int]:
        """In "I need the finance folder and Figma", a bare name is a need."""
        lists = part.intent.own_account and any(grammar.is_demand(c.text) for c in clauses)
        return [
            place
            for place, clause in enumerate(clauses if lists and not part.matter else ())
            if clause.is_coordinated and self.is_another_app(part, clause)
        ]

    def is_another_app(self, part: Placed, clause: Clause) -> bool:
        text, access = clause.text, self.access
        app = access and grammar.is_phrase(text) and choices_in(text, access)
        return bool(app) and (part.intent is access or not choices_in(text, part.intent))


def adds_something(clause: Clause) -> bool:
    """They marked it as another matter, whatever it looks like."""
    return clause.is_addition and len(grammar.content_words(clause.text)) >= _WORDS_OF_SUBSTANCE


def _goes_on_a_list(part: Placed, clauses: list[Clause], place: int) -> bool:
    """One request covers "Figma and Jira, until May", and one question "the rules on X and Y"."""
    text, before = clauses[place].text, clauses[place - 1].text
    ending = " ".join(before.split()[-2:])
    named = choices_in(text, part.intent) and choices_in(ending, part.intent)
    asked = part.intent.route == "knowledge" and grammar.is_question(before)
    listed = named or (asked and clauses[place].is_coordinated and not clauses[place].is_addition)
    return bool(place and listed) and grammar.is_phrase(text)


def _with_its_background(clauses: list[Clause], start: int, needs: set[int]) -> range:
    """What follows a mere comma stays with it. A new sentence may be about all of them."""
    end = start + 1
    while end < len(clauses) and end not in needs:
        apart = clauses[end].is_coordinated and not grammar.is_phrase(clauses[end].text)
        if apart or clauses[end - 1].text.endswith((".", "?", "!")):
            break
        end += 1
    return range(start, end)


def _own(intent: Intent, readings: Sequence[Reading], strengths: Sequence[float]) -> int:
    """The place of the clause that asks for it most plainly."""

    def support(place: int) -> tuple[bool, bool, bool, float]:
        reading = readings[place]
        score = next((score for each, score in reading.ranked if each is intent), 0)
        named = bool(choices_in(reading.text, intent)) or not is_specific(reading)
        least = -_PLAIN_NEED if reading.intent is intent else 0
        aside = grammar.is_condition(reading.text) or (
            place and grammar.tells_a_purpose(reading.text)
        )
        stated = strengths[place] > least and not aside
        return stated, reading.intent is intent, named, score

    return max(range(len(readings)), key=support)


def _is_an_order(reading: Reading) -> bool:
    return reading.doable and reading.score >= FIRM and grammar.is_demand(reading.text)


def is_specific(reading: Reading) -> bool:
    """Something that the desk has a way of its own for."""
    intent = reading.intent
    if is_general(intent) or (is_carrier(intent) and intent.target != "get_ticket"):
        return False
    if intent.target == "request_access" and not choices_in(reading.text, intent):
        return False
    return intent.route not in WITHOUT_EFFECT and reading.score >= _LIKELY
