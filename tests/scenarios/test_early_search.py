import threading
from unittest.mock import patch

import pytest

from deskhand.domain.errors import UnavailableError
from deskhand.rag.index.library import IndexedLibrary
from tests.doubles.anthropic import AnthropicDouble, cites, routes

QUESTION = "What is the VPN policy?"


@pytest.fixture
def api():
    with AnthropicDouble() as api:
        api.always("answer", lambda asked: cites((asked.passages[0], 0)))
        yield api


@pytest.fixture
def desk(open_desk, api):
    return open_desk(model_settings={"providers": [api.provider()], "classify_seconds": 25})


@pytest.fixture
def searches(desk):
    """What was searched for. `searches.made` is set by the first."""
    search, searches = IndexedLibrary.search, type("Searches", (list,), {})()
    searches.made = threading.Event()

    def noted(library, question, *rest):
        searches.append(question)
        searches.made.set()
        return search(library, question, *rest)

    with patch.object(IndexedLibrary, "search", noted):
        yield searches


def test_a_question_is_searched_for_once_and_before_the_model_has_read_it(desk, api, searches):
    def once_searched(asked):
        assert searches.made.wait(20)
        return routes("knowledge")(asked)

    api.will("classify", once_searched)
    desk.person().says(QUESTION)
    assert desk.person().last.sources
    assert searches == [QUESTION]
    assert (len(desk.events("RAG_RETRIEVAL")), desk.events("MODEL_FAILED")) == (1, [])


@pytest.mark.parametrize(
    ("reading", "query"),
    [
        (routes(("knowledge", "annual leave allowance")), "annual leave allowance"),
        (routes("knowledge", platform="linux"), QUESTION),
    ],
)
def test_it_is_searched_for_again_if_the_model_adds_anything(desk, api, searches, reading, query):
    api.will("classify", reading)
    desk.person().says(QUESTION)
    assert (searches[:2], len(desk.events("RAG_RETRIEVAL"))) == ([QUESTION, query], 1)


def test_a_search_that_was_not_needed_leaves_no_trace_even_if_it_fails(desk, api):
    api.will("classify", routes("action/enable_vpn"))
    with patch.object(IndexedLibrary, "search", side_effect=UnavailableError("down")) as search:
        assert "renewed" in desk.person().says("Could you renew my VPN access?")
    assert (search.call_count, desk.events("RAG_RETRIEVAL")) == (1, [])


def test_a_search_that_is_down_is_not_waited_for_twice(desk, api):
    api.will("classify", routes("knowledge"))
    with patch.object(IndexedLibrary, "search", side_effect=UnavailableError("down")) as search:
        assert "Search is down" in desk.person().says(QUESTION)
    assert search.call_count == 1
