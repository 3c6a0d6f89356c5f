"""Finds the clauses of a message that could each be a request by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.grammar import Clause
from deskhand.engines.local.menu import Menu, Reading, has_effect, is_carrier, is_general

# A clause is read out of context, so it needs a higher score than a message does, and a higher
# one again the likelier it is to be background.
CLAUSE_SCORE = 0.4
_GENERAL_SCORE = 0.3  # faults and requests are too varied to score as high
_OWN_REPORT_SCORE = 0.45
FIRM_SCORE = 0.5
_CLEAR_SCORE = 0.6
# What the whole message gives to a clause's effect, or to being off topic, for that to count.
_SUPPORT = 0.12
_REPORT_SUPPORT = 0.2
_OFF_TOPIC = 0.2
_SHORT_WORDS = 16
_MAX_WORDS = 50  # a longer message describes one matter
_MAX_OBJECT_WORDS = 4
_NAME_WORDS = 2


@dataclass(frozen=True)
class ClauseRequest:
    """A clause that could be a request by itself."""

    position: int
    clause: Clause
    intent: Intent
    score: float

    @property
    def text(self) -> str:
        return self.clause.text

    @property
    def is_clear(self) -> bool:
        return self.score >= _CLEAR_SCORE and len(self.text.split()) > 1


def is_idle(reading: Reading) -> bool:
    return reading.intent.route in ("smalltalk", "out_of_scope") and reading.score >= _CLEAR_SCORE


def find_asks(
    menu: Menu, whole: Reading, clauses: Sequence[Clause], readings: Sequence[Reading]
) -> list[ClauseRequest]:
    asks = [ask for ask in _candidates(menu, clauses, readings) if _fits_the_whole(ask, whole)]
    if grammar.is_hypothetical(whole.text):
        asks = [ask for ask in asks if ask.is_clear or not grammar.is_statement(ask.text)]
    if len(whole.text.split()) > _MAX_WORDS:
        effects = sorted((ask for ask in asks if has_effect(ask.intent)), key=lambda a: -a.score)
        asks = ([ask for ask in effects if ask.intent.route == "security"] or effects)[:1]
    if len(asks) == 1 and _is_scrap(asks[0], whole):
        asks = []
    if report := _unnoticed_report(menu, whole, asks, readings):
        asks.insert(0, report)
    return asks


def _candidates(
    menu: Menu, clauses: Sequence[Clause], readings: Sequence[Reading]
) -> list[ClauseRequest]:
    asks: list[ClauseRequest] = []
    for position, (clause, reading) in enumerate(zip(clauses, readings, strict=True)):
        before = clauses[position - 1].text if position else ""
        if before and grammar.is_phrase(clause.text) and not before.endswith((".", "?", "!")):
            if grammar.is_question(before) and not readings[position - 1].acts:
                continue  # "What are the rules on VPN and password resets?"
            if _shares_verb(before, clause) and not (reading.acts and is_carrier(reading.intent)):
                [completed] = menu.read(grammar.with_object(before, clause.text))
                if completed.acts and (len(clause.text.split()) <= _NAME_WORDS or not reading.acts):
                    clause, reading = replace(clause, text=completed.text), completed
        elif position == 0 and (shared := grammar.with_predicate(clause.text, clauses[1])):
            [completed] = menu.read(shared)  # "Jira and the VPN are both down"
            if completed.intent is not readings[1].intent:
                clause, reading = replace(clause, text=shared, completed=True), completed
        intent = _request_in(menu, reading, clause, follows_request=bool(asks))
        if intent and not (intent is menu.knowledge and grammar.goes_on(clause)):
            asks.append(ClauseRequest(position, clause, intent, reading.score))
    return asks


def _shares_verb(before: str, phrase: Clause) -> bool:
    """The phrase is a second object, as in "I can't reach the VPN or Jira"."""
    short = len(phrase.text.split()) <= _MAX_OBJECT_WORDS
    has_object = grammar.is_demand(before) or grammar.is_about_the_speaker(before)
    return short and phrase.is_coordinated and has_object


def _request_in(
    menu: Menu, reading: Reading, clause: Clause, follows_request: bool
) -> Intent | None:
    text, intent = clause.text, reading.intent
    if grammar.is_condition(text) or intent.route == "smalltalk" or not reading.english:
        return None
    reason = grammar.tells_a_purpose(text) and not (clause.is_coordinated or reading.acts)
    if follows_request and reason:
        return None
    needed = _GENERAL_SCORE if is_general(intent) else CLAUSE_SCORE
    confident = reading.sure and reading.score >= needed
    if confident and is_carrier(intent):
        return intent
    if grammar.is_statement(text):
        if intent.route in ("out_of_scope", "approvals") or (
            follows_request and grammar.points_back(text)
        ):
            return None
        if intent.route == "knowledge" and grammar.is_about_the_speaker(text):
            return None  # "I'm abroad next week and ..."
        return intent if confident else None
    if confident and has_effect(intent):
        return intent
    if grammar.points_back(text) or grammar.lacks_topic(text):
        return None
    if confident:
        return intent
    if text.endswith("?") and intent.route == "knowledge":
        return intent
    if follows_request and (clause.is_coordinated or has_effect(intent)):
        # Beside a clear request there are no buttons: an unclear one is searched, not dropped.
        return intent if reading.acts else menu.knowledge
    return None


def _fits_the_whole(ask: ClauseRequest, whole: Reading) -> bool:
    """In a pasted text some clause always resembles a request, so it has to be a clear one."""
    if not has_effect(ask.intent):
        return True
    size, support = len(whole.text.split()), whole.support_for(ask.intent)
    clear = ask.is_clear
    if ask.intent.route == "security" and _is_report(ask, support):
        return True
    if is_idle(whole) and not clear:
        return False
    if size <= _SHORT_WORDS or (ask.clause.is_coordinated and size <= _MAX_WORDS):
        return clear or support >= _SUPPORT or not grammar.is_statement(ask.text)
    if clear:
        return size <= _MAX_WORDS or support >= _SUPPORT
    return support >= max(whole.score, CLAUSE_SCORE)


def _is_scrap(ask: ClauseRequest, whole: Reading) -> bool:
    """Means little by itself: the end of a list, or a part of what may be off topic."""
    if ask.intent.route == "security" or ask.is_clear or not has_effect(ask.intent):
        return False
    if any(i.route == "out_of_scope" and score >= _OFF_TOPIC for i, score in whole.ranked):
        return True
    return ask.clause.is_coordinated and grammar.is_phrase(ask.text)


def _is_report(ask: ClauseRequest, support: float) -> bool:
    """Tells of something that happened, and does not merely mention security."""
    needed = _OWN_REPORT_SCORE if grammar.tells_of_oneself(ask.text) else FIRM_SCORE
    told = not grammar.is_question(ask.text) and ask.score >= needed
    return ask.is_clear or (told and support >= _REPORT_SUPPORT)


def _unnoticed_report(
    menu: Menu, whole: Reading, asks: Sequence[ClauseRequest], clauses: Sequence[Reading]
) -> ClauseRequest | None:
    """A security report that shows only in a whole sentence, and in none of its clauses."""
    if any(ask.intent.route == "security" for ask in asks):
        return None
    seen = {reading.text for reading in (whole, *clauses)}
    unread = [sentence for sentence in grammar.sentences(whole.text) if sentence not in seen]
    for reading in (whole, *menu.read(*unread)):
        if reading.intent.route == "security" and reading.sure:
            report = ClauseRequest(-1, Clause(reading.text, ""), reading.intent, reading.score)
            if _fits_the_whole(report, whole):
                return report
    return None
