"""Looks again at the words of one request, for another that it would swallow.

A tool, a service or a search takes only what it needs, and nobody reads the rest. So each stretch
that does not ask for it is read alone, and is served, offered, or left as background.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from deskhand.domain.decisions import WITHOUT_EFFECT, Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import awaits, first_words, is_for_people
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.in_view import FIRM, REPLY, Placed, choices_in
from deskhand.engines.local.menu import Menu, Reading, is_carrier, is_general
from deskhand.engines.local.periods import is_about_time, without_days
from deskhand.engines.local.services import ServiceFinder

_WORDS_OF_SUBSTANCE = 2
_MOST_STRETCHES, _MOST_WORDS = 6, 60  # a longer message tells one story
# Cosines between a stretch and the request, above which it is that request's background.
_TOUCHES_ON, _RELATED = 0.2, 0.4
_PLAINLY_BROKEN = _LIKELY = 0.35


@dataclass(frozen=True)
class Stretch:
    clause: Clause
    reading: Reading
    announced: bool  # an "also" stands between it and the request
    listed: bool  # an "and" does
    likeness: float  # to the request

    @property
    def text(self) -> str:
        return self.clause.text

    @property
    def is_apart(self) -> bool:
        near = _RELATED if self.listed else _TOUCHES_ON
        return self.likeness < near and not grammar.points_back(self.text)

    @property
    def demands(self) -> bool:
        return grammar.is_demand(self.text) or grammar.asks_to_have(self.text)


class SecondLook:
    def __init__(self, menu: Menu, services: ServiceFinder, intents: Sequence[Intent]) -> None:
        self._menu, self._services = menu, services
        self._general = {intent.route: intent for intent in intents if is_general(intent)}
        self._open_fields = {
            (intent.target, field.name)
            for intent in intents
            for field in intent.fields or ()
            if field.kind == "line"
        }
        self._access = next((i for i in intents if i.target == "request_access"), None)

    def requests_in(self, part: Placed) -> list[Placed]:
        """`part`, and those that it would have swallowed, in the order of the message."""
        clauses = list(_stretches(part.words))
        brief = 1 < len(clauses) <= _MOST_STRETCHES and len(part.words.split()) <= _MOST_WORDS
        passed_on = is_carrier(part.intent) and not _looks_up(part.intent)
        if self._answers_in_full(part):
            return [part]
        if not brief or part.left_over or (passed_on and part.intent.route != "security"):
            return [part]
        readings = list(map(self._services.claim, self._menu.read(*(c.text for c in clauses))))
        own = 0 if part.intent is REPLY else _own(part.intent, readings)
        found = {
            number: request
            for number in range(len(clauses))
            if number != own
            and (request := self._request(part, self._stretch(clauses, readings, number, own)))
        }
        if not found:
            return [part]
        rest = "".join(c.joint + c.text for n, c in enumerate(clauses) if n not in found)
        rest = rest.removeprefix(next(c.joint for n, c in enumerate(clauses) if n not in found))
        if rest in part.words and part.intent.route != "security":
            part = replace(part, words=rest, query=part.query.replace(part.words, rest))
        if not (part.matter or passed_on or readings[own].intent is part.intent):  # the mix misled
            alone = self._services.claim(self._menu.read(rest)[0])
            part = replace(part, intent=alone.intent) if alone.sure else part
        requests = [each for _, each in sorted({**found, own: part}.items())]
        return sorted(requests, key=lambda each: each.intent.route != "security")

    def _answers_in_full(self, part: Placed) -> bool:
        """A service's own question can ask for a list of anything, such as apps and groups."""
        asked = part.matter.awaits if part.matter and part.intent is REPLY else None
        return bool(asked and (asked.target, asked.about) in self._open_fields)

    def _stretch(
        self, clauses: list[Clause], readings: list[Reading], number: int, own: int
    ) -> Stretch:
        clause, joining = clauses[number], clauses[number + (number < own)]
        [likeness] = self._menu.likeness(clause.text, [clauses[own].text])
        return Stretch(
            clause, readings[number], joining.is_addition, joining.is_coordinated, likeness
        )

    def _request(self, part: Placed, stretch: Stretch) -> Placed | None:
        text = stretch.text
        if not stretch.reading.english or grammar.is_condition(text) or grammar.is_refusal(text):
            return None
        if grammar.tells_a_purpose(text) and not stretch.announced:
            return None
        if part.intent is self._menu.knowledge and _explains_a_question(part, stretch):
            return None
        answers = part.intent is REPLY and part.matter and awaits(part.matter) == "field"
        if answers and grammar.is_phrase(text) and not stretch.announced:
            return None  # one more item of the answer
        if one_more := self._app_in_a_list(part, stretch):
            return one_more
        if _is_specific(stretch.reading):
            return _specific(part, stretch)
        if (
            (_is_read(part) and not stretch.announced)
            or choices_in(text, part.intent)
            or not _has_substance(text)
        ):
            return None
        marked = stretch.announced or text.endswith("?") or grammar.is_open_question(text)
        asks = marked and grammar.is_question(text) and not grammar.goes_on(stretch.clause)
        asks = asks or (part.intent is REPLY and grammar.asks_what_to_do(text))
        leans = grammar.points_back(text) or grammar.lacks_subject(text)
        if asks and not stretch.demands and (search := self._menu.knowledge):
            helps = part.intent.route == "workflow" and grammar.points_back(text)
            same = helps or (part.intent is search and (leans or stretch.likeness >= _RELATED))
            return None if same else Placed(search, text, query=text)
        if (leans and not stretch.demands) or _is_read(part):
            return None
        return self._for_people(part, stretch)

    def _app_in_a_list(self, part: Placed, stretch: Stretch) -> Placed | None:
        """In "I need the finance folder and Figma", the service takes only the folder."""
        access, text = self._access, stretch.text
        takes_one = part.intent.from_file and part.intent.own_account and not part.matter
        listed = stretch.listed and grammar.is_phrase(text) and _holds_demand(part.words)
        if not (access and takes_one and listed and choices_in(text, access)):
            return None
        return None if choices_in(text, part.intent) else Placed(access, text)

    def _for_people(self, part: Placed, stretch: Stretch) -> Placed | None:
        reading, text = stretch.reading, stretch.text
        if reading.intent.route == "smalltalk" or (is_carrier(reading.intent) and reading.sure):
            return None
        another = stretch.clause.is_coordinated and grammar.is_phrase(text)
        ordered = stretch.demands and (
            grammar.is_wish(text) or reading.intent.route in ("request", *WITHOUT_EFFECT)
        )
        wish = ordered or (another and _holds_demand(part.words.partition(text)[0]))
        # Trouble is a usual answer to "what is it for?" and to "did that help?".
        answers = part.intent is REPLY and part.choice != "yes"
        broken = reading.intent.route == "fault" and (
            stretch.announced or (reading.score >= _PLAINLY_BROKEN and not answers)
        )
        apart = stretch.announced or stretch.is_apart
        intent = self._general.get("fault" if broken else "request")
        if not (intent and apart and (wish or broken or stretch.announced)):
            return None
        if stretch.announced and is_general(reading.intent) and reading.score >= FIRM:
            return Placed(reading.intent, text)
        words = text if stretch.demands or broken else part.words  # an object needs its verb
        return Placed(intent, words, focus=text, left_over=True)


def _specific(part: Placed, stretch: Stretch) -> Placed | None:
    """Without an "and", it may be only the reason for the other, so it is just offered."""
    text, intent = stretch.text, stretch.reading.intent
    earlier, things = first_words(part.matter) if part.matter else "", choices_in(text, intent)
    named = not set(things) <= {*choices_in(earlier, intent), *choices_in(text, part.intent)}
    asked = stretch.demands or grammar.is_question(text) or (named and intent.from_file)
    under_way = part.matter and part.matter.target and part.matter.target == intent.target
    if intent is part.intent or (under_way and not (asked and named)):
        return None
    related = stretch.likeness >= (_RELATED if asked else _TOUCHES_ON)
    same_trouble = (part.intent.route, intent.target) == ("app_account", "password_reset")
    of_that_app = part.matter and part.matter.route == "app_account" and grammar.points_back(text)
    if of_that_app and intent.target == "password_reset":
        return None
    told = _is_read(part) and not (part.matter and asked and stretch.reading.doable)
    background = related or same_trouble or told or grammar.points_back(text)
    if background and not (stretch.announced or (asked and named)):
        return None
    plain = stretch.announced or (asked and (stretch.listed or intent.from_file))
    if plain and stretch.reading.sure:
        return Placed(intent, text)
    return Placed(intent, text, focus=text, left_over=True)


def _explains_a_question(part: Placed, stretch: Stretch) -> bool:
    """A question comes with its background, which is often a wish or a fault."""
    if stretch.reading.intent.from_file:
        return False
    clause = stretch.listed and not grammar.is_phrase(stretch.text)
    marked = stretch.announced or stretch.demands or clause
    asked = grammar.holds_question(part.words.replace(stretch.text, ""))
    follows_up = grammar.is_question(stretch.text) and not stretch.announced
    return follows_up or not (marked and asked and stretch.is_apart)


def _is_read(part: Placed) -> bool:
    """People will read all of its words."""
    for_people = part.intent is REPLY and part.matter and is_for_people(part.matter)
    return bool(for_people) or is_general(part.intent) or part.intent.route == "security"


def _own(intent: Intent, readings: Sequence[Reading]) -> int:
    """The place of the stretch that asks for it most plainly."""

    def support(place: int) -> tuple[bool, bool, float]:
        reading = readings[place]
        score = next((score for each, score in reading.ranked if each is intent), 0)
        named = bool(choices_in(reading.text, intent))
        return reading.intent is intent, named or not _is_specific(reading), score

    return max(range(len(readings)), key=support)


def _is_specific(reading: Reading) -> bool:
    """Something that the desk has a way of its own for."""
    intent = reading.intent
    if is_general(intent) or (is_carrier(intent) and not _looks_up(intent)):
        return False
    if intent.target == "request_access" and not choices_in(reading.text, intent):
        return False
    return intent.route not in WITHOUT_EFFECT and reading.score >= _LIKELY


def _looks_up(intent: Intent) -> bool:
    return intent.target == "get_ticket"


def _holds_demand(text: str) -> bool:
    return any(grammar.is_demand(clause.text) for clause in grammar.clauses(text))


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


def _has_substance(text: str) -> bool:
    words = grammar.content_words(without_days(text))
    needed = _WORDS_OF_SUBSTANCE - (grammar.is_question(text) or grammar.asks_to_have(text))
    return sum(not is_about_time(word) for word in words) >= needed
