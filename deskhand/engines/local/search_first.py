"""Where it is doubtful what a message is, the documents are searched and a ticket stays in reach.

`Request.otherwise` says how it goes on if they have no sure answer. Either guess then costs little.
"""

from deskhand.domain.decisions import HR, Intent, Request
from deskhand.engines.local import grammar
from deskhand.engines.local.in_view import STANDS_ALONE, Placed
from deskhand.engines.local.menu import Menu, Reading, is_general

_LEAD_OVER_SEARCH = 0.05
_LEAD_OVER_WORK = 0.15  # to refuse somebody's work costs far more than to offer a ticket for chat


def work_behind(reading: Reading) -> Intent | None:
    """The fault or request that a statement which seems off topic may be instead."""
    if reading.intent.route != "out_of_scope" or grammar.holds_question(reading.text):
        return None
    doubtful = reading.score < STANDS_ALONE and grammar.is_statement(reading.text)
    close = (
        i for i, score in reading.ranked if doubtful or reading.score - score < _LEAD_OVER_WORK
    )
    return next(filter(is_general, close), None)


def with_search_first(menu: Menu, placed: Placed, request: Request) -> Request:
    if placed.matter or placed.left_over or request.otherwise or not menu.knowledge:
        return request
    words, guess = placed.words, placed.intent
    asks, search = grammar.holds_question(words), {"route": "knowledge", "target": ""}
    if guess.route == "out_of_scope" and asks and request.target == HR:
        # The screen shows that it is on topic, and a personal question may have a general answer.
        return request.model_copy(update=search | {"otherwise": "request"})
    if request.route == "out_of_scope" and (work := work_behind(menu.read(words)[0])):
        return request.model_copy(update={"otherwise": work.route})
    if request.route == "out_of_scope" and asks and _may_be_documented(menu, words):
        return request.model_copy(update={"otherwise": "knowledge"})
    # "I want to ..." may be asking how. An order is not, nor is something that a service may do.
    service = request.perhaps and all(i.target != request.perhaps.target for i in menu.owners)
    wish = (request.route, request.target) == ("request", "") and not service
    if wish and (asks or grammar.is_about_the_speaker(words)):
        [reading] = menu.read(words)
        documented = next(s for i, s in reading.ranked if i is menu.knowledge)
        if reading.intent is guess and reading.score - documented < _LEAD_OVER_SEARCH:
            return request.model_copy(update=search | {"otherwise": "request"})
    return request


def _may_be_documented(menu: Menu, words: str) -> bool:
    [reading] = menu.read(words)
    return any(
        i is menu.knowledge and reading.score - s < _LEAD_OVER_WORK for i, s in reading.ranked
    )
