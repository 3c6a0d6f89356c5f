"""Reads a message as a question, which may lean on the matter in hand for its topic."""

from deskhand.domain.decisions import TO_TICKET
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import (
    awaits,
    first_words,
)
from deskhand.engines.local.follow_ups import follow_up
from deskhand.engines.local.in_view import (
    REPLY,
    STANDS_ALONE,
    InView,
    Placed,
    Utterance,
)
from deskhand.text.applicability import named_in

_SAME_TOPIC = 0.35  # the cosine between a question and the one before
_WORDS_OF_A_REFINEMENT = 8


def question(view: InView, said: Utterance) -> Placed | None:
    latest, leans, search = view.latest, said.stance.leans, view.menu.knowledge
    # After a security report, "should I change my password?" asks for advice.
    about_it = said.route in ("workflow", "security") or grammar.asks_what_to_do(said.text)
    advice = view.after_report and about_it and not said.stance.moves_on
    asks = said.asks or (view.describing and grammar.is_open_question(said.text))
    if not asks or not search or (said.reading.acts and not advice):
        return None
    if latest and awaits(latest) == "agent" and leans:
        return Placed(REPLY, said.text, latest)
    if said.route in ("approvals", "outage_status", *TO_TICKET) and not leans:
        return Placed(said.reading.intent, said.text)
    sensitive = latest and (latest.confidential or latest.route == "security")
    worry = latest and latest.confidential and said.reading.score < STANDS_ALONE
    if sensitive and (advice or leans or worry or grammar.points_back(said.text)):
        query = (
            grammar.joined(first_words(latest), said.text)
            if latest and leans and not latest.confidential
            else ""
        )
        return Placed(search, said.text, latest, query=query)
    drafted = latest and awaits(latest) == "details" and latest.route in TO_TICKET
    plain = said.route == "knowledge" and said.reading.score >= STANDS_ALONE
    alike = latest and not plain and view.continuations.closest(said.text, [latest])
    if latest and drafted and (leans or alike):
        return Placed(search, said.text, latest, topic=latest.subject)
    if completed := elliptical(view, said):
        return completed
    asked = [latest] if latest and latest.route == "knowledge" else []
    if said.route == "out_of_scope" and (
        not (asked or leans or (latest and awaits(latest))) or said.reading.score >= STANDS_ALONE
    ):
        return Placed(said.reading.intent, said.text)
    if asked and grammar.points_back(said.text):
        return Placed(search, said.text, latest)
    return Placed(search, said.text, view.continuations.closest(said.text, asked, _SAME_TOPIC))


def refinement(view: InView, said: Utterance) -> Placed | None:
    """After an answer, "I work part time" asks the same question again."""
    latest, search = view.latest, view.menu.knowledge
    if not (latest and search and latest.route == "knowledge") or said.stance.moves_on:
        return None
    idle = said.route == "out_of_scope" or said.reading.intent.target == "other"
    brief = len(said.text.split()) <= _WORDS_OF_A_REFINEMENT
    if not brief or said.asks or said.demands:
        return None
    if not (idle and said.reading.score < STANDS_ALONE) and not _names_a_platform(said):
        return None
    asked = first_words(latest)  # their platform reaches the search through their profile
    query = asked if _names_a_platform(said) else grammar.joined(asked, said.text)
    return Placed(search, said.text, latest, query=query)


def other_platform(view: InView, said: Utterance) -> Placed | None:
    """Saying which computer they have is no verdict on the answer."""
    return refinement(view, said) if _names_a_platform(said) else None


def elliptical(view: InView, said: Utterance) -> Placed | None:
    """As in "and for contractors?"."""
    latest = view.latest
    if (
        not latest
        or awaits(latest)
        or (said.stance.kind and "?" not in said.text and not said.asks)
    ):
        return None
    if not (said.asks or latest.route in ("knowledge", "action")):
        return None
    if not (completed := follow_up(view.menu, said.reading, latest.history)):
        return None
    asks_more = completed.intent.route == "knowledge"
    matter = latest if asks_more else None
    return Placed(completed.intent, said.text, matter, query=completed.text, topic=completed.topic)


def _names_a_platform(said: Utterance) -> bool:
    return bool(named_in(said.text).platforms) and said.route != "fault"
