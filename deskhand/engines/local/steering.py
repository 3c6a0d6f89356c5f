"""Reads a message that says, in its own words, what a button under the last reply says."""

from deskhand.engines.local import grammar
from deskhand.engines.local.in_view import REPLY, InView, Placed, Utterance
from deskhand.engines.local.menu import is_carrier

_WORTH_TAKING = 0.3  # less than a first message needs, since it was on offer


def button(view: InView, said: Utterance) -> Placed | None:
    """Only buttons that change nothing are among the choices, so a wrong guess costs a reply."""
    latest = view.latest
    if not latest or not latest.awaits:
        return None
    choices = latest.awaits.choices
    opening = grammar.without_opening(said.text)
    for text in dict.fromkeys([said.text, *grammar.sentences(opening)[:1]]):
        if (kind := view.continuations.objection(text)) in choices:
            return Placed(REPLY, said.text, latest, kind)
    meant = said.reading.intent
    on_offer = meant.label and meant.label == choices.get("perhaps")
    if on_offer and said.reading.score >= _WORTH_TAKING and not said.asks:
        return Placed(meant, said.text, latest, query=grammar.joined(latest.subject, said.text))
    return None


def other_work(view: InView, said: Utterance) -> Placed | None:
    """In "no, not that, I want ...", what follows the refusal is what they meant all along."""
    latest = view.latest
    if not latest or not view.describing or latest.ticket or not grammar.opens_with_no(said.text):
        return None
    for clause in reversed(grammar.clauses(said.text)[1:]):
        reading = view.read(clause.text)
        other = reading.intent.target != latest.target and not is_carrier(reading.intent)
        if reading.acts and other and not grammar.opens_with_no(clause.text):
            return Placed(reading.intent, said.text, latest, query=clause.text)
    return None
