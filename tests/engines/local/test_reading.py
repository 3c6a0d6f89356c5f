"""One message with no context, on every shipped intent."""

import pytest

from deskhand.config.intents import shipped_intents
from deskhand.domain.decisions import Unrouted
from deskhand.engines.local.menu import Menu
from deskhand.engines.local.splitting import take_apart


@pytest.fixture(scope="module")
def menu(intents, embed):
    workflows = [intent for intent in intents if intent.route == "workflow"]
    return Menu([*shipped_intents(), *workflows], embed)


def wanted(menu, text):
    whole, parts = take_apart(menu, text)
    assert parts or whole.sure
    return [i.target or i.route for i in [part.intent for part in parts] or [whole.intent]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("brightledger throws an exception on export", "fault"),
        ("Hi all,\nthe franking machine has stopped talking to the PC.\nCheers, Mo", "fault"),
        ("the tablet crashed and will not restart", "fault"),
        ("The scanner is jammed. How do I clear a scanner jam?", "fault"),
        ("pls put Inkscape on the design pc", "request"),
        ("we need a mailing list for the safety reps", "request"),
        ("How do I make a mailing list?", "knowledge"),
        ("vexatrol password reset", "app_account"),
        ("Password reset\nHello, I need a new password for the ERP system.", "app_account"),
        ("my windows account has locked", "password_reset"),
        ("ticket update on depot_55102", "get_ticket"),
        ("fourth time I am asking, please escalate", "escalate_ticket"),
        ("reopen that ticket, it is broken again", "update_ticket"),
        ("please take away my Miro licence", "remove_access"),
        ("replaced my mobile and the authenticator is empty", "mfa_reset"),
        ("is Confluence down for everybody?", "outage_status"),
        ("anything I need to approve?", "approvals"),
        ("my work phone was stolen at the gym", "security"),
        ("I'm getting sign-in approvals that I never started", "security"),
        ("My colleague keeps putting his arm round me and I want it to stop", "hr"),
    ],
)
def test_one_need(menu, text, expected):
    assert wanted(menu, text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the dress code? When do bonuses get paid?", ["knowledge", "knowledge"]),
        ("The copier is jammed and my headset has no sound", ["fault", "fault"]),
        ("my dock is broken and how do I claim expenses?", ["fault", "knowledge"]),
        ("The intranet and VPN are both failing", ["fault", "vpn"]),
        ("reset my Windows password and unlock my SAP user", ["password_reset", "app_account"]),
    ],
)
def test_two_needs(menu, text, expected):
    assert wanted(menu, text) == expected


@pytest.mark.parametrize(
    "text",
    ["Wie wird das Wetter, und wo ist mein Ausweis?", "显示器没有画面", "Mon badge ne marche plus"],
)
def test_another_language_is_a_fault(menu, text):
    assert not menu.is_english(text)
    assert wanted(menu, text) == ["fault"]


@pytest.mark.parametrize(
    "text", ["Zeiterfassung app crashes", "unlock Grzegorz Szczepański", "vpn"]
)
def test_terse_english_with_odd_names_is_english(menu, text):
    assert menu.is_english(text)


def test_one_personal_clause_in_a_long_message_is_noticed(screen):
    technical = "My dock stopped charging on Monday, and I have tried two cables and a restart. "
    assert screen.privacy(technical) == "open"
    assert screen.privacy(f"{technical}I missed your call as I was having chemotherapy.") != "open"


@pytest.mark.parametrize("text", ["", "?", "I'm with HR. What is the pay band for a designer?"])
def test_nothing_personal_is_open(screen, text):
    assert screen.privacy(text) == "open"


@pytest.mark.parametrize(
    "text",
    [
        "I'm at my mum's this week looking after her dog and the remote thing won't let me on",
        "Everyone on my project keeps tagging me in Jira and I haven't even got a login",
        "Our intern goes back to uni on Friday, we'll miss her! Can you switch her off after that?",
        "oh sorry I wasn't clear, it's me that needs it, not my boss",
    ],
)
def test_chat_about_family_and_colleagues_is_open(screen, text):
    assert screen.privacy(text) == "open"


@pytest.mark.parametrize(
    "text",
    [
        "Morning! Bit of an odd one, but my supervisor keeps calling me grandma in front of people",
        "Hi there! I'd like the 12th off please, I'm having a biopsy",
        "I don't want to make a fuss but my pay was about four hundred light again",
    ],
)
def test_a_personal_matter_told_lightly_is_confidential(screen, text):
    assert screen.privacy(text) == "confidential"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I just pushed our cloud secret to a public repo", "security"),
        ("could you switch my Figma on again", "enable_tool_access"),
        ("turn my figma off", "remove_access"),
        ("get Figma onto my laptop please", "request_access"),
        ("who's my request with?", "get_ticket"),
        ("anything I have to sign off?", "approvals"),
        ("Gareth is leaving us at the end of the month, off to Australia", "leaver"),
        ("I'd like the 9th off please, it's my little girl's nativity play", "leave_request"),
        ("No problem, I'll ask Sue. Bye!", "smalltalk"),
        ("lost the receipt for my uber, 22 quid", "knowledge"),
    ],
)
def test_everyday_wordings(router, text, expected):
    decision = router.classify(Unrouted(text=text))
    assert not decision.unsure
    assert expected in (decision.requests[0].route, decision.requests[0].target)
