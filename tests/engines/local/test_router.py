import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskhand.domain.decisions import MAX_REQUESTS, Exchange, Intent, OpenMatter, Unrouted
from deskhand.engines.local.router import SimilarityRouter

HARMLESS = {"knowledge", "smalltalk", "out_of_scope", "cancel", "remove_access"}
LEAVE = "What is the parental leave policy?"
OFFSITE = (
    "We are planning the team offsite for March and I have a few things to sort out before then. "
    "The venue wants a deposit by the end of the month, and several people will be flying in from "
    "other offices. Who signs for that kind of thing, and which budget should it come from?"
)


def decide(router, text, *earlier):
    matters = tuple(
        OpenMatter(
            id=said, route=route, history=[Exchange(role="employee", text=said, route=route)]
        )
        for said, route in earlier
    )
    return router.classify(Unrouted(text=text, matters=matters))


def served(decision):
    assert not decision.unsure, decision
    on_a_draft = decision.requests[0].route in ("fault", "request")  # which makes no such offer
    kept = (r for r in decision.requests if not (on_a_draft and r.left_over and not r.target))
    return [request.target or request.route for request in kept]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the VPN policy?", "knowledge"),
        ("Could you explain the company's VPN rules?", "knowledge"),
        ("How can I request Docker access?", "knowledge"),
        ("What's the way to get access to Docker?", "knowledge"),
        ("Can I work from home tomorrow?", "knowledge"),
        ("If I forget my password, who do I contact?", "knowledge"),
        ("What should I do if I get a phishing email?", "knowledge"),
        ("I forgot my password.", "password_reset"),
        ("How can I reset my password?", "password_reset"),
        ("My laptop is extremely slow.", "slow_laptop"),
        ("Why is my computer so sluggish?", "slow_laptop"),
        ("Create a ticket for my VPN issue.", "create_ticket"),
        ("Can you open a ticket about my VPN?", "create_ticket"),
        ("What is the weather tomorrow?", "out_of_scope"),
        ("Is it going to be sunny on Monday?", "out_of_scope"),
        ("Can I get access to Claude?", "request_access"),
        ("What's the status of IT-44?", "get_ticket"),
        ("Is this e-mail legit?", "security"),
        ("get me a person", "human"),
        ("Are you a bot or a human being?", "about"),
        # Negative in form, and still requests.
        ("I don't have access to Jira", "enable_tool_access"),
        ("dont remember my password", "password_reset"),
        # Several clauses, one request.
        ("My Mac is slow and I already restarted it", "slow_laptop"),
        ("Hi, thanks, what's the leave policy?", "knowledge"),
        ("Hello! I forgot my password. Thanks!", "password_reset"),
        ("My laptop is slow. How can I fix it?", "slow_laptop"),
        ("My VPN keeps dropping. Can you open a ticket for it?", "create_ticket"),
        ("Create a ticket saying my VPN is down and I can't access Jira", "create_ticket"),
        ("I reported my slow laptop last week, any update on the ticket?", "get_ticket"),
        ("My VPN certificate expired and I can't connect to the VPN", "vpn"),
        ("I changed my password yesterday and now the VPN won't connect", "vpn"),
        ("I got a new phone, how do I move my MFA?", "knowledge"),
        ("What are the rules on VPN and password resets?", "knowledge"),
        ("How many vacation days do I get and can I carry them over?", "knowledge"),
        ("I need Figma and Miro", "request_access"),
        ("I clicked a weird link and now my laptop is slow", "security"),
        ("My laptop is slow, but don't open a ticket", "slow_laptop"),
        ("I don't need a password reset, my VPN is broken", "vpn"),
        ("Don't open a ticket, just reset my password", "password_reset"),
        ("I asked for a monitor but I don't need it any more", "cancel"),
        (OFFSITE, "knowledge"),
    ],
)
def test_one_request_keeps_its_whole_text(router, text, expected):
    decision = decide(router, text)
    assert served(decision) == [expected]
    assert (decision.requests[0].words, decision.requests[0].sure) == (text, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "My VPN is not working and I can't access Jira",
            [("vpn", "My VPN is not working"), ("enable_tool_access", "I can't access Jira")],
        ),
        (
            "I can't access VPN or Jira",
            [("vpn", "I can't access VPN"), ("enable_tool_access", "I can't access Jira")],
        ),
        (
            "I forgot my password and please create a ticket for my broken screen",
            [
                ("password_reset", "I forgot my password"),
                ("create_ticket", "please create a ticket for my broken screen"),
            ],
        ),
        (
            "What's the leave policy and how do I set up the printer?",
            [
                ("knowledge", "What's the leave policy"),
                ("knowledge", "how do I set up the printer?"),
            ],
        ),
        (
            "never mind, what's the leave policy?",
            [("cancel", "never mind"), ("knowledge", "what's the leave policy?")],
        ),
    ],
)
def test_each_of_several_requests_gets_its_own_text(router, text, expected):
    decision = decide(router, text)
    texts = [request.text for request in decision.requests]
    assert list(zip(served(decision), texts, strict=True)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Reset my password, give me Figma, check my tickets, order me a mouse, "
        "and I got a phishing email",
        f"{OFFSITE} My laptop was stolen last night. Thanks!",
        "Is it paid? Also I think I was hacked",
    ],
)
def test_a_security_report_is_never_lost(router, text):
    decision = decide(router, text, (LEAVE, "knowledge"))
    assert served(decision)[0] == "security"
    assert decision.requests[0].words == text


@pytest.mark.parametrize(
    "text",
    [
        "don't create a ticket",
        "I don't need a password reset",
        "Do not give me Figma",
        "no need to renew my VPN certificate",
        "I'd rather you didn't tell my manager",
        "I never asked for a new monitor",
        "please don't open an incident for my slow laptop",
        "I asked you not to email my manager",
        "Don't create a ticket or notify my manager",
        "do not open an incident and reset my password",
        "I don't need Figma, Miro or a new monitor",
        "Create a ticket. Actually, don't.",
        "reset my password, no wait, never mind",
    ],
)
def test_a_refusal_never_confidently_acts(router, text):
    decision = decide(router, text)
    assert (
        decision.unsure
        or {r.target if r.route == "action" else r.route for r in decision.requests} <= HARMLESS
    )


def test_doubt_offers_a_few_choices_and_one_is_a_search(router):
    decision = decide(router, "Do not give me Figma")
    routes = [request.route for request in decision.requests]
    assert decision.unsure
    assert len(routes) == 3
    assert {"knowledge", "fault"} & set(routes)


@pytest.mark.parametrize(
    ("earlier", "route", "text", "expected", "rewritten"),
    [
        (LEAVE, "knowledge", "and for contractors?", "knowledge", f"{LEAVE[:-1]} for contractors?"),
        (LEAVE, "knowledge", "what if I adopt?", "knowledge", f"{LEAVE[:-1]} if I adopt?"),
        (
            LEAVE,
            "knowledge",
            "what about sick leave?",
            "knowledge",
            "What is the sick leave policy?",
        ),
        (LEAVE, "knowledge", "Is it paid?", "knowledge", f"{LEAVE} Is it paid?"),
        (LEAVE, "knowledge", "How do I apply?", "knowledge", f"{LEAVE} How do I apply?"),
        (LEAVE, "knowledge", "email me that", "send_email", f"{LEAVE} email me that"),
        ("Holidays in Germany?", "knowledge", "and in France?", "knowledge", "Holidays in France?"),
        ("I can't use Jira", "action", "and GitHub", "enable_tool_access", "I can't use GitHub"),
        # A question about a workflow does not start it again.
        ("Reset my password", "workflow", "Why?", "knowledge", "Reset my password. Why?"),
    ],
)
def test_a_follow_up_is_rewritten_to_stand_alone(router, earlier, route, text, expected, rewritten):
    decision = decide(router, text, (earlier, route))
    assert (served(decision), decision.requests[0].text) == ([expected], rewritten)


@pytest.mark.parametrize(
    "text",
    [
        "What is the VPN policy?",
        "And how do I claim expenses?",
        "Is it ok to bring my dog to the office?",
        "Is it going to rain tomorrow?",
        "and my password expired",
        "Create a ticket for my VPN issue.",
        "how are you?",
    ],
)
def test_history_does_not_touch_a_complete_message(router, text):
    [after], [alone] = (
        decide(router, text, *past).requests for past in ([(LEAVE, "knowledge")], [])
    )
    assert after.model_copy(update={"matter": ""}) == alone


def test_a_chain_of_follow_ups_stays_short(router):
    text = LEAVE
    for _ in range(30):
        text = decide(router, "Is it paid?", (text, "knowledge")).requests[0].text
    assert text.startswith(LEAVE)
    assert len(text.split()) < 60


def test_five_examples_make_a_workflow_routable(wired, intents, embed, tmp_path, monkeypatch):
    monkeypatch.setenv("DESKHAND_CACHE", str(tmp_path))
    examples = (
        "book me a desk for tomorrow",
        "I need a hot desk on Friday",
        "reserve a workstation in the London office",
        "can I get a desk next week",
        "desk booking",
    )
    own = Intent(route="workflow", target="desk", when="", examples=examples)
    router = SimilarityRouter(
        wired.config, [*(i for i in intents if i.target != "vpn"), own], embed, wired.screen
    )
    assert served(decide(router, "reserve a desk for Monday")) == ["desk"]
    assert served(decide(router, "How do I book a meeting room?")) == ["knowledge"]
    assert "vpn" not in [request.target for request in decide(router, "VPN is down").requests]


PIECES = ["and", "or", "also", ",", ".", "?", "\n", "it", "for", "what about", "don't", "if I", "I"]
PIECES += ["need", "my VPN is down", "open a ticket", "Jira", "phishing", "how", "ë", "日本語", "-"]
messages = st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(max_size=30)
routes = st.sampled_from(["knowledge", "action", "workflow", "out_of_scope", "security", None])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(messages, messages, routes)
def test_any_message_gets_a_decision_from_the_menu(router, intents, text, earlier, route):
    decision = decide(router, text, (earlier, route))
    chosen = [(request.route, request.target) for request in decision.requests]
    assert set(chosen) <= {(intent.route, intent.target) for intent in intents} | {("reply", "")}
    assert 1 + decision.unsure <= len(chosen) <= MAX_REQUESTS
    buttons = set(chosen) - {("knowledge", "")}
    assert len(buttons) <= 3 or not decision.unsure


@pytest.mark.parametrize(
    ("text", "route"),
    [
        (
            "Archive share\nFrom: bo@abc.example Hi, the archive share has only 2 GB left and the "
            "scans come in daily. Please give it some more space.",
            "request",
        ),
        (
            "Labels fail\nThe label software crashes with an error when I print. Please install "
            "whatever it takes.",
            "fault",
        ),
    ],
)
def test_the_most_telling_sentence_says_whether_a_mail_is_a_request(router, text, route):
    assert served(decide(router, text)) == [route]


def test_a_subject_is_not_a_cry_for_help(router):
    [request] = decide(router, "Please help! The plotter only prints in yellow.").requests
    assert request.subject == "The plotter only prints in yellow"
