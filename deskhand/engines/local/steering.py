"""Reads a message that says, in its own words, what a button under the last reply says."""

from collections.abc import Iterator

from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import VERDICTS, first_words
from deskhand.engines.local.in_view import REPLY, InView, Placed, Utterance
from deskhand.engines.local.menu import Reading

_WORTH_TAKING = 0.38
_CLAUSES = 4


def button(view: InView, said: Utterance) -> Placed | None:
    """Only buttons that change nothing are among the choices, so a wrong guess costs a reply."""
    latest = view.latest
    if not latest or not latest.awaits:
        return None
    choices = latest.awaits.choices
    if not (choices.keys() - VERDICTS or latest.awaits.about == "which"):
        return None
    opening = grammar.without_opening(said.text)
    for text in dict.fromkeys([said.text, *grammar.sentences(opening)[:1]]):
        if (kind := view.continuations.objection(text)) in choices:
            return Placed(REPLY, said.text, latest, kind)
    for reading in _readings(view, said) if not said.stance.moves_on else ():
        meant, asks = reading.intent, grammar.is_open_question(reading.text)
        asked_which = latest.awaits.about == "which" and meant.route == "security"
        on_offer = asked_which or (meant.label and meant.label == choices.get("perhaps"))
        if on_offer and reading.score >= _WORTH_TAKING and not (asks or reading.doubted):
            together = grammar.joined(first_words(latest), said.text)
            return Placed(meant, said.text, latest, query=together)
    return None


def _readings(view: InView, said: Utterance) -> Iterator[Reading]:
    yield said.reading
    yield from (view.read(clause.text) for clause in grammar.clauses(said.text)[:_CLAUSES])


def other_work(view: InView, said: Utterance) -> Placed | None:
    """In "no, not that, I want ...", what follows the refusal is what they meant all along."""
    latest = view.latest
    if not latest or not view.describing or latest.ticket or not grammar.opens_with_no(said.text):
        return None
    for clause in reversed(grammar.clauses(said.text)[1:]):
        reading = view.read(clause.text)
        other = reading.intent.target != latest.target
        if reading.doable and other and not grammar.opens_with_no(clause.text):
            return Placed(reading.intent, said.text, latest, query=clause.text)
    return None
