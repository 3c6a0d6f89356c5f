"""Of two requests in one message, neither is swallowed by the other."""

from itertools import permutations

import pytest

from deskhand.domain.decisions import Exchange, OpenMatter, OpenQuestion, Unrouted

REQUESTS = {
    "I need GitHub for the migration": "request_access",
    "put me on the social mailing list": "join_group",
    "reset my password": "password_reset",
    "unlock my SAP account": "app_account",
    "how many days of leave have I got left": "leave_balance",
    "when is payday": "knowledge",
    "my laptop is very slow": "slow_laptop",
}
WAITING = {
    "a draft": ("fault", "", OpenQuestion(kind="details", about="preview")),
    "an agent": ("fault", "IT-7", OpenQuestion(kind="agent")),
    "a report": ("security", "INC-1", None),
}


def found(router, text, *matters):
    decision = router.classify(Unrouted(text=text, matters=matters))
    return {request.target or request.route for request in decision.requests}


@pytest.mark.parametrize("joint", [". Also ", ", plus "])
def test_both_are_served_or_offered(router, joint):
    missed = [
        joint.join(pair)
        for pair in permutations(REQUESTS, 2)
        if not {REQUESTS[each] for each in pair} <= found(router, joint.join(pair))
    ]
    assert missed == []


@pytest.mark.parametrize("state", WAITING)
def test_a_request_is_not_passed_on_as_a_detail(router, state):
    route, ticket, awaits = WAITING[state]
    history = [Exchange(role="employee", text="an odd window opens by itself", route=route)]
    matter = OpenMatter(id="a", route=route, ticket=ticket, awaits=awaits, history=history)
    text = "it was around nine, and put me on the social mailing list"
    assert found(router, text, matter) == {"reply", "join_group"}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("SAP has locked me out. Need to post the receipts", "app_account"),
        ("Could I get Acrobat installed? I need to sign the leases.", "install_software"),
        ("unsubscribe me from the design mailing list", "leave_group"),
    ],
)
def test_a_reason_is_no_second_request(router, text, meant):
    assert found(router, text) == {meant}


def test_what_is_only_offered_comes_after_what_is_served(router):
    text = "the projector shows no picture. my laptop is very slow"
    requests = router.classify(Unrouted(text=text)).requests
    assert [(r.target, r.left_over) for r in requests] == [("slow_laptop", False), ("", True)]
