"""Looks again at the words of one request, for another that it would swallow.

A tool, a service or a search takes only what it needs, and nobody reads the rest. So every further
need in its words is served or offered, however little the engine can make of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import awaits, first_words, is_for_people
from deskhand.engines.local.form_words import joined
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.in_view import FIRM, REPLY, Placed, choices_in
from deskhand.engines.local.menu import Menu, Reading, is_carrier, is_general
from deskhand.engines.local.needs import Needs
from deskhand.engines.local.search_first import work_behind
from deskhand.engines.local.services import ServiceFinder
from deskhand.engines.local.stretches import Divider, Stretch, adds_something, is_specific

_MOST_CLAUSES, _MOST_WORDS = 10, 60  # a longer message tells one story
_IDLE = ("smalltalk", "out_of_scope")


class SecondLook:
    def __init__(
        self,
        menu: Menu,
        services: ServiceFinder,
        intents: Sequence[Intent],
        needs: Callable[[], Needs],  # loaded when it is first needed
    ) -> None:
        self._menu, self._services = menu, services
        self._general = {intent.route: intent for intent in intents if is_general(intent)}
        self._open_fields = {
            (intent.target, field.name)
            for intent in intents
            for field in intent.fields or ()
            if field.kind == "line"
        }
        self._access = next((i for i in intents if i.target == "request_access"), None)
        self._divider = Divider(menu, services, self._access, needs)

    def requests_in(self, part: Placed) -> list[Placed]:
        """`part`, and those that it would have swallowed, in the order of the message."""
        clauses = grammar.clauses(part.words)
        brief = 1 < len(clauses) <= _MOST_CLAUSES and len(part.words.split()) <= _MOST_WORDS
        if not brief or part.left_over or _hands_over(part.intent) or self._answers_in_full(part):
            return [part]
        divided = self._divider.divide(part, clauses)
        found = {
            start: request
            for start, stretch in divided.further.items()
            if (request := self._request(part, stretch))
        }
        if not found:
            return [_as_the_service_ordered(part, divided.reading)]
        own, taken = divided.own, {n for start in found for n in divided.further[start].places}
        rest = joined([clause for place, clause in enumerate(clauses) if place not in taken])
        last = joined(clauses[max(own, *taken) + 1 :])  # such as a limit, which is for them all
        for start, each in found.items():
            if each.intent is part.intent and each.intent.fields and last:
                found[start] = replace(each, query=grammar.joined(each.words, last))
        served = [each for each in found.values() if not each.left_over]
        if len(served) == len(found) == 1 and _only_explains(part, clauses[own], divided.strength):
            return [Placed(served[0].intent, part.words)]
        part = self._without(part, rest, list(found.values()), divided.reading)
        requests = [each for _, each in sorted({**_offered_together(found), own: part}.items())]
        return sorted(requests, key=lambda each: each.intent.route != "security")

    def _without(self, part: Placed, rest: str, others: list[Placed], own: Reading) -> Placed:
        """It is read from the rest alone, and keeps any words that are only offered."""
        if part.intent.route == "security":
            return part
        if not (part.matter or own.intent is part.intent):  # the mix misled
            alone = self._services.claim(self._menu.read(rest)[0])
            meant = work_behind(alone) or alone.intent
            part = replace(part, intent=meant) if alone.sure and meant.route not in _IDLE else part
        query = part.query.replace(part.words, rest) if part.query else rest
        offered = all(each.left_over for each in others) and part.intent is not REPLY
        if offered or rest not in part.words:
            return replace(part, query=query, focus=rest)
        return replace(part, words=rest, query=part.query and query)

    def _answers_in_full(self, part: Placed) -> bool:
        """A service's own question can ask for a list of anything, such as apps and groups."""
        asked = part.matter.awaits if part.matter and part.intent is REPLY else None
        return bool(asked and (asked.target, asked.about) in self._open_fields)

    def _request(self, part: Placed, stretch: Stretch) -> Placed | None:
        opening, text, search = stretch.clause.text, stretch.text, self._menu.knowledge
        if not stretch.reading.english or grammar.is_condition(opening):
            return None
        reason = grammar.tells_a_purpose(opening) and not stretch.listed
        if reason or stretch.clause.is_alternative:
            return None
        answers = part.intent is REPLY and part.matter and awaits(part.matter) == "field"
        if answers and grammar.is_phrase(opening) and not stretch.announced:
            return None  # one more item of the answer
        if self._access and stretch.listed and self._divider.is_another_app(part, stretch.clause):
            return Placed(self._access, text)
        leans = grammar.points_back(opening) or grammar.lacks_topic(opening)
        if is_specific(stretch.reading) and not (leans and stretch.asks):
            return _specific(part, stretch)
        if _is_read(part) and not stretch.announced and (part.matter or stretch.asks):
            return None
        if stretch.asks and not stretch.demands and search:
            served = leans and (part.intent is search or part.intent.route == "workflow")
            return None if served else Placed(search, text, query=text)
        return self._for_people(part, stretch)

    def _for_people(self, part: Placed, stretch: Stretch) -> Placed | None:
        reading, text = stretch.reading, stretch.text
        if reading.intent.target == "create_ticket" and grammar.names_its_subject(text):
            return None if _is_read(part) else Placed(reading.intent, text)
        idle = reading.intent.route == "smalltalk" or (is_carrier(reading.intent) and reading.sure)
        if idle and not (stretch.announced and adds_something(stretch.clause)):
            return None
        chased = part.intent.target == "get_ticket" and grammar.is_about_the_speaker(text)
        if chased and not (stretch.demands or stretch.listed):
            return None  # it says which ticket
        broken = reading.intent.route == "fault" and not stretch.demands
        # Trouble is a usual answer to "what is it for?" and to "did that help?".
        answers = part.intent is REPLY and part.choice != "yes"
        unmarked = not (stretch.demands or stretch.announced)
        if (answers and unmarked) or (part.matter and _is_read(part)):
            return None
        if stretch.announced and is_general(reading.intent) and reading.score >= FIRM:
            return Placed(reading.intent, text)
        intent = self._general.get("fault" if broken else "request")
        words = part.words if grammar.is_phrase(text) and not broken else text  # with its verb
        return Placed(intent, words, focus=text, left_over=True) if intent else None


def _specific(part: Placed, stretch: Stretch) -> Placed | None:
    """It is served where it is plain what it is, and otherwise offered."""
    text, intent = stretch.text, stretch.reading.intent
    others = f"{first_words(part.matter) if part.matter else ''} {part.words.replace(text, '')}"
    named = not set(choices_in(text, intent)) <= set(choices_in(others, intent))
    asked = stretch.demands or stretch.asks or (named and intent.from_file)
    under_way = part.matter and part.matter.target and part.matter.target == intent.target
    if (intent is part.intent or under_way) and not (named and (asked or not part.matter)):
        return None
    routes = {part.intent.route, part.matter and part.matter.route}
    # A report's receipt offers a reset, and an app's password is not the company's.
    same_trouble = routes & {"security", "app_account"} and intent.target == "password_reset"
    told = _is_read(part) and part.matter and not (asked and stretch.reading.doable)
    if (same_trouble or told) and not (stretch.announced or (asked and named)):
        return None
    plain = stretch.announced or (asked and (stretch.listed or intent.from_file or named))
    opening = stretch.clause.text
    leans = grammar.mentions_somebody(opening) or (grammar.points_back(opening) and not part.matter)
    if leans and not (stretch.announced or named):
        return None  # more about the same thing, or about whoever it is for
    if (plain and stretch.reading.sure) or (stretch.reading.doable and not part.matter):
        return Placed(intent, text)
    return Placed(intent, text, focus=text, left_over=True)


def _as_the_service_ordered(part: Placed, own: Reading) -> Placed:
    """Its only need is an order for a service, which the background had drowned."""
    settled = part.intent.target or part.matter
    asks = grammar.holds_question(part.words.replace(own.text, ""))
    vague = part.intent.route in ("request", "knowledge") and not (settled or asks)
    orders = grammar.is_demand(own.text) or grammar.asks_to_have(own.text)
    return replace(part, intent=own.intent) if vague and orders and own.intent.from_file else part


def _only_explains(part: Placed, own: Clause, strength: float) -> bool:
    """The request was a guess from what turns out to be the reason for the other."""
    vague = is_general(part.intent) and not part.matter
    return vague and (strength <= 0 or grammar.tells_a_purpose(own.text))


def _offered_together(found: dict[int, Placed]) -> dict[int, Placed]:
    """Neighbours that are only offered to people are likely to be one matter."""
    kept: dict[int, Placed] = {}
    for place, each in sorted(found.items(), reverse=True):
        later = kept.get(place + 1)
        if later and all(one.left_over and is_general(one.intent) for one in (each, later)):
            both = f"{each.focus}, {kept.pop(place + 1).focus}"
            kept[place] = replace(each, focus=both, words=max(each.words, both, key=len))
        else:
            kept[place] = each
    return kept


def _is_read(part: Placed) -> bool:
    """People will read all of its words."""
    for_people = part.intent is REPLY and part.matter and is_for_people(part.matter)
    return bool(for_people) or is_general(part.intent) or part.intent.route == "security"


def _hands_over(intent: Intent) -> bool:
    """All of its words are for a person, whatever they ask."""
    keeps_none = intent.route == "cancel" or intent.target == "get_ticket"
    return is_carrier(intent) and not keeps_none and intent.route != "security"
