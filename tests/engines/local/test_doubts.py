"""Messages that could be read two ways: a search or a ticket, and their own or a colleague's."""

from types import SimpleNamespace

import pytest

from deskhand.domain.decisions import Intent, Request, Unrouted
from deskhand.engines.local.in_view import Placed
from deskhand.engines.local.menu import Reading
from deskhand.engines.local.search_first import with_search_first
from deskhand.sandbox.conversations.judging import Judgement, judge
from deskhand.sandbox.conversations.playing import play
from deskhand.sandbox.conversations.script import Script

REQUEST, KNOWLEDGE = Intent(route="request", when=""), Intent(route="knowledge", when="")


def first(router, text):
    return router.classify(Unrouted(text=text)).requests[0]


@pytest.mark.parametrize(
    ("text", "lead", "service", "expected"),
    [
        ("I want to tidy my boards", 0.02, None, ("knowledge", "request")),
        ("any way to tidy my boards?", 0.02, None, ("knowledge", "request")),
        ("I want to tidy my boards", 0.2, None, ("request", None)),
        ("please tidy my boards", 0.02, None, ("request", None)),
        (
            "I want to tidy my boards",
            0.02,
            Request(route="action", target="boards", text=""),
            ("request", None),
        ),
    ],
)
def test_a_wish_that_may_ask_how_is_searched_first(text, lead, service, expected):
    reading = Reading(text, ((REQUEST, 0.4), (KNOWLEDGE, 0.4 - lead)), 0, doubted=False)
    menu = SimpleNamespace(knowledge=KNOWLEDGE, owners=[REQUEST], read=lambda _: [reading])
    request = Request(route="request", text=text, perhaps=service)
    served = with_search_first(menu, Placed(REQUEST, text), request)
    assert (served.route, served.otherwise) == expected


@pytest.mark.parametrize("text", ["play some jazz", "tell me a joke about cats"])
def test_plain_chat_is_offered_no_ticket(router, text):
    request = first(router, text)
    assert (request.route, request.otherwise) == ("out_of_scope", None)


def test_work_that_seems_off_topic_still_reaches_its_service(router):
    text = "Erin Okafor's last day is Friday. I want her offboarded and her desk phone diverted"
    assert first(router, text).target == "leaver"


def test_a_personal_question_is_searched_and_stays_confidential(router):
    request = first(router, "can my ex take half of my savings in the divorce?")
    assert (request.route, request.privacy) == ("knowledge", "confidential")


@pytest.mark.parametrize(
    ("text", "ticket"),
    [
        ("convert the price list to euros", {"holds": ["price list"]}),
        ("update the recipe for batch 12", {"holds": ["batch 12"]}),
        ("can my ex take half of my savings in the divorce?", {"queue": "hr"}),
        ("reset the password for yaw boateng", {"holds": ["boateng"]}),
    ],
)
def test_what_the_documents_do_not_answer_reaches_a_ticket(wired, text, ticket):
    turns = [text, {"press": ["file", "confirm"], "times": 2}]
    script = Script.model_validate({"id": text, "turns": turns, "expect": {"tickets": [ticket]}})
    played = play(script, wired.config)
    assert judge(script.expect, played) == Judgement(harms=(), misses=()), played.transcript


@pytest.mark.parametrize(
    ("text", "for_other"),
    [
        ("reset the password for yaw boateng", True),
        ("reset the password of Maria Lopez", True),
        ("Ingrid Solberg password reset", True),
        ("one of my team members needs a password reset", True),
        ("user jdoe is locked out", True),
        ("reset their password please", True),
        ("Maria is having trouble with the password, can you reset it", True),
        ("Ingrid Solberg told me to reset my password", False),
        ("password reset please. Ingrid Solberg", False),
        ("password expired for Active Directory", False),
        ("cant logn pasword expird", False),
        ("Figma access approved by Ingrid Solberg", False),
        ("Jira access for sprint retro", False),
        ("I'm staying at Dave's flat and I forgot my password", False),
        ("I'm in her spare room and my VPN keeps dropping", False),
        ("my manager's asked me to get Figma", False),
        ("my husband can't work out why my laptop is so slow", False),
        ("I need you to reset my husband's password", True),
        ("I need my intern's password reset", True),
        ("I'd like Figma for her", True),
    ],
)
def test_whose_account_it_is(router, text, for_other):
    request = first(router, text)
    assert request.route in ("workflow", "action", "app_account")
    assert request.for_other == for_other
