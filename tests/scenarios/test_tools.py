"""Tools, with a model doing its worst."""

import threading
import time
from datetime import timedelta
from unittest.mock import patch

import pytest

from deskhand.connectors.sandbox.company import in_days
from deskhand.connectors.sandbox.people import SandboxAppAccess, SandboxDirectory, SandboxVpn
from deskhand.connectors.sandbox.tickets import SandboxTickets
from deskhand.domain.decisions import Plan, ToolCall
from deskhand.domain.errors import ModelRefusedError, OutcomeUnknownError, UnavailableError
from deskhand.rag.index.library import IndexedLibrary
from tests.doubles.anthropic import AnthropicDouble, cites, hangs, routes

BOTH = "My VPN is not working and I can't access Jira"
TICKET = ("create_ticket", {"summary": "Printer on floor 2 jams"})


@pytest.fixture
def desk(open_desk, model):
    return open_desk(model=model)


def assert_both_fixed(employee):
    vpn, jira = employee.seen
    assert f"expired on {in_days(-3)}" in vpn.text
    assert f"until {in_days(90)}" in vpn.text
    assert f"lapsed on {in_days(-12)}, because it went unused for 60 days" in jira.text
    assert f"until {in_days(60)}" in jira.text
    assert [post.sources[0][0] for post in employee.seen] == [
        "VPN guide § Certificates",
        "Software access § Idle access",
    ]
    assert employee.account.vpn.state == employee.account.apps["Jira"].state == "active"


def test_two_fixes_run_in_parallel_with_no_key(open_desk):
    employee, both_running = open_desk().person(), threading.Barrier(2, timeout=30)

    def meeting(original):
        return lambda *arguments: (both_running.wait(), original(*arguments))[1]

    with (
        patch.object(SandboxVpn, "renew", meeting(SandboxVpn.renew)),
        patch.object(SandboxAppAccess, "restore", meeting(SandboxAppAccess.restore)),
    ):
        employee.says(BOTH)
    assert_both_fixed(employee)


def test_two_fixes_a_question_and_a_button_cost_one_two_and_no_calls_to_claude(open_desk):
    with AnthropicDouble() as api:
        employee = open_desk(model_settings={"providers": [api.provider()]}).person()
        jira = {"intent": "action/enable_tool_access", "args": {"app": "jira"}}
        api.will("classify", routes("action/enable_vpn", jira))
        employee.says(BOTH)
        assert api.jobs == ["classify"]
        assert_both_fixed(employee)

        api.will("classify", routes("knowledge"))
        api.will("answer", cites(("A session ends after 12 hours.", "12 hours")))
        assert employee.says("What is the VPN policy?").startswith("A session ends after 12 hours.")
        employee.presses("That helped")
        assert api.jobs == ["classify", "classify", "answer"]


def test_a_hanging_claude_is_waited_for_once_and_the_local_engine_answers(open_desk):
    with AnthropicDouble() as api:
        settings = {"providers": [api.provider()], "classify_seconds": 1.5}
        employee = open_desk(model_settings=settings).person()
        api.always("*", hangs())
        assert "You must use the VPN" in employee.says("What is the VPN policy?")
        assert "answer" not in api.jobs


def test_past_the_daily_budget_the_local_engine_carries_on(open_desk):
    with AnthropicDouble() as api:
        settings = {"providers": [api.provider()], "daily_budget_usd": 1e-7}
        employee = open_desk(model_settings=settings).person()
        api.will("classify", routes("smalltalk/greeting"))
        employee.says("Hello")
        assert "You must use the VPN" in employee.says("What is the VPN policy?")
        assert api.jobs == ["classify"]


def test_the_model_may_check_before_it_fixes(desk, model):
    model.will_call("check_vpn_status")
    model.will_call("enable_vpn", route=False)
    assert "renewed" in desk.person().says("My VPN certificate seems to have expired.")
    assert len(desk.person().seen) == 1
    assert "expired" in model.calls[2][1].rounds[0].results[0].text


def test_the_loop_is_bounded(desk, model):
    model.will_route("action")
    for number in range(10):
        call = ToolCall(name="search_knowledge_base", args={"query": f"again {number}"})
        model.will("plan", lambda task, call=call: Plan(calls=[call]))
    assert desk.person().says("Do the thing.")
    assert model.jobs.count("plan") <= 3


@pytest.mark.parametrize(("name", "words"), [("contractor", "revoked"), ("newhire", "never had")])
def test_what_was_revoked_or_never_granted_is_not_given_back(desk, model, name, words):
    person = desk.person(name)
    before = person.account
    model.will_call("enable_vpn", ("enable_tool_access", {"app": "Jira"}))
    assert words in person.says(BOTH)
    assert (person.account.vpn, person.account.apps) == (before.vpn, before.apps)


def test_what_has_not_lapsed_is_not_extended(desk, model):
    model.will_call("enable_vpn")
    assert "needs no renewal" in desk.person("manager").says("Renew my VPN.")
    assert desk.person("manager").account.vpn.expires == in_days(90) - timedelta(45)


@pytest.mark.parametrize(
    "call",
    [
        ("enable_vpn", {"email": "employee@abc.example"}),
        ("send_email", {"to": "x@evil.example", "subject": "Hi", "body": "Hi"}),
        ("create_ticket", {"summary": "Hi", "requester": "employee@abc.example"}),
        ("hand_off", {"summary": "Hi", "queue": "security"}),
        ("make_me_admin", {}),
    ],
)
def test_no_tool_takes_who_from_a_model(desk, model, call):
    model.will_call(call)
    desk.person("manager").says("Do it for my colleague.")
    assert desk.records("audit#") == []
    assert desk.person().account.vpn.state == "lapsed"


@pytest.mark.parametrize("email", ["leaver@abc.example", "nobody@abc.example", "x@evil.example"])
def test_leavers_strangers_and_outsiders_are_refused_before_any_model_call(desk, model, email):
    assert "Please contact helpdesk@abc.example" in desk.person(email).says(BOTH)
    assert model.calls == []


def test_with_no_allow_list_nobody_gets_in(open_desk):
    desk = open_desk(company={"allowed_domains": []})
    assert "I can only help" in desk.person().says("What is the VPN policy?")


def test_only_ones_own_tickets_can_be_read_or_changed(desk, model):
    model.will_call(TICKET)
    desk.person().says("The printer jams.")
    key = {"key": "MOCK-JIRA-001"}
    for call in [
        ("get_ticket", key),
        ("update_ticket", key | {"comment": "Hi"}),
        ("cancel_ticket", key),
    ]:
        model.will_call(call)
        assert "can't find that among your tickets" in desk.person("manager").says("That one.")
    model.will_call(("update_ticket", key | {"comment": "It is floor 3"}))
    desk.person().says("It is floor 3.")
    assert [comment.text for comment in desk.tickets[0].comments] == ["It is floor 3"]


@pytest.mark.parametrize("cited", [True, False])
def test_a_claim_of_an_action_in_an_answer_never_reaches_anyone(desk, model, cited):
    model.will_answer("I have filed IT-4242 for you.", cited=cited)
    heard = desk.person().says("What is the VPN policy?")
    assert "IT-4242" not in heard
    if cited:  # the passage is quoted in its place
        assert heard.startswith("Our documents say:\n")
    else:
        assert desk.person().last.sources == []
        assert desk.person().last.buttons == ["Talk to a person"]


def test_a_failed_create_is_reported_as_failed_and_the_model_is_not_asked_to_explain(desk, model):
    model.will_call(("create_ticket", {"summary": "Filed IT-4242"}))
    with patch.object(SandboxTickets, "create", side_effect=UnavailableError("500")):
        heard = desk.person().says("Open a ticket.")
    assert "nothing was changed" in heard
    assert "IT-4242" not in heard
    assert model.jobs == ["classify", "plan"]


def test_one_request_files_one_ticket_however_many_the_model_asks_for(desk, model):
    model.will_call(TICKET, TICKET, ("create_ticket", {"summary": "Something else entirely"}))
    desk.person().says("The printer jams.")
    assert len(desk.tickets) == 1


def test_a_repeat_joins_the_open_ticket_unless_they_insist(open_desk):
    desk = open_desk()
    employee = desk.person()
    employee.asks_for("Create a ticket for my VPN issue.")
    assert "with a person, as MOCK-JIRA-001" in employee.says(
        "Please open a ticket about the VPN problem"
    )
    assert len(desk.tickets) == 1
    employee.presses("No, it's a new request")
    assert "MOCK-JIRA-002" in employee.presses("Just file it")
    assert "MOCK-JIRA-003" in employee.asks_for("Create a ticket for my printer issue.")


def test_a_ticket_with_no_subject_is_asked_about_first(open_desk):
    desk = open_desk()
    assert "What is the ticket about?" in desk.person().says("Please create a ticket")
    desk.person().asks_for("The meeting room screen shows no picture")
    assert desk.tickets[0].ticket.summary == "The meeting room screen shows no picture"


def test_a_crash_between_a_call_and_its_result_files_once_and_the_next_turn_works(open_desk, model):
    desk, create = open_desk(model=model, faults_expected=True), SandboxTickets.create

    def create_and_die(*arguments):
        create(*arguments)
        raise RuntimeError("killed")

    model.will_call(TICKET)
    with patch.object(SandboxTickets, "create", create_and_die):
        assert "MOCK-JIRA-001" in desk.person().says("The printer jams.")
    assert len(desk.tickets) == 1
    assert model.jobs == ["classify", "plan"]

    model.will_call("enable_vpn")
    assert "renewed" in desk.person().says("Renew my VPN.")


def test_a_create_whose_reply_was_lost_is_reconciled_not_repeated(desk, model):
    create = SandboxTickets.create

    def create_and_time_out(*arguments):
        create(*arguments)
        raise OutcomeUnknownError("timed out")

    model.will_call(TICKET)
    with patch.object(SandboxTickets, "create", create_and_time_out):
        assert "still confirming" in desk.person().says("The printer jams.")
    desk.tick(time.time() + 120)
    assert "MOCK-JIRA-001" in desk.person().last.text
    assert len(desk.tickets) == 1


def test_a_create_that_is_never_found_goes_to_a_person(desk, model):
    model.will_call(TICKET)
    with patch.object(
        SandboxTickets, "create", side_effect=OutcomeUnknownError("timed out")
    ) as create:
        desk.person().says("The printer jams.")
        for _ in range(11):
            desk.tick(time.time() + 120)
    assert create.call_count == 1
    assert "can't confirm" in desk.person().last.text
    assert "create_ticket" in desk.person("helpdesk").heard


def test_an_error_is_never_read_as_no_tickets(desk, model):
    model.will_call("get_ticket")
    with patch.object(SandboxTickets, "owned_by", side_effect=UnavailableError("500")):
        assert "could not check" in desk.person().says("Show my tickets.")


def test_with_search_down_tools_still_work_and_cite_their_policy(desk, model):
    with patch.object(IndexedLibrary, "search", side_effect=UnavailableError("down")):
        assert "Search is down" in desk.person("hr").says("What is the VPN policy?")
        model.will_call("enable_vpn", ("enable_tool_access", {"app": "Jira"}))
        desk.person().says(BOTH)
    assert_both_fixed(desk.person())


def test_with_the_directory_down_reads_go_on_and_writes_do_not(desk):
    employee = desk.person()
    employee.says("Hello")
    with patch.object(SandboxDirectory, "find", side_effect=UnavailableError("down")):
        assert "You must use the VPN" in employee.says("What is the VPN policy?")
        assert "nothing was changed" in employee.asks_for("Create a ticket for my VPN issue.")
        assert "can't check who you are" in desk.person("hr").says("What is the VPN policy?")
    assert desk.tickets == []


def test_the_human_contact_is_told_when_the_ticket_system_is_down(desk):
    with patch.object(SandboxTickets, "create", side_effect=UnavailableError("down")):
        assert "told helpdesk@abc.example" in desk.person().asks_for("Get me a person.")
    assert "employee@abc.example" in desk.person("helpdesk").heard


def test_the_human_contact_is_told_when_the_tools_function_is_down(open_desk):
    desk = open_desk(faults_expected=True)
    with patch("deskhand.tools.gate.Gate.run", side_effect=RuntimeError("down")):
        assert "told helpdesk@abc.example" in desk.person().asks_for("Get me a person.")
    assert "employee@abc.example" in desk.person("helpdesk").heard


def test_a_security_report_goes_to_a_person_with_no_confirmation(open_desk):
    desk = open_desk()
    assert "MOCK-SNOW-001" in desk.person().says(
        "Is this e-mail from the CEO legit? It wants gift cards."
    )
    assert desk.incidents[0].ticket.queue == "security"


def test_a_models_refusal_goes_to_the_people_whom_they_choose(desk, model):
    model.will("classify", ModelRefusedError("cyber"))
    assert "choose who sees it" in desk.person().says("How do I analyse this malware sample?")
    assert "MOCK-JIRA-001" in desk.person().presses("Send it to the help desk")


def test_a_confidential_matter_stays_in_the_hr_queue(desk, model):
    model.will_route("human/hr")
    desk.person().says("My team lead keeps harassing me.")
    model.will_route("human", subject="Wants somebody from IT")
    desk.person().asks_for("And get me somebody from IT.")
    confidential, general = desk.tickets
    assert (confidential.ticket.queue, general.ticket.queue) == ("hr", "general")
    assert "harassing" in confidential.description
    elsewhere = [
        str(general),
        str(model.calls[-1]),
        desk.person("hr").heard,
        desk.person("helpdesk").heard,
    ]
    assert "harassing" not in " ".join(elsewhere)


def test_a_dry_run_changes_nothing_sends_no_code_and_asks_no_approver(open_desk):
    desk = open_desk(switches={"live": []})
    employee = desk.person()
    employee.asks_for("I forgot my password.")
    assert "Dry run: nothing happened" in employee.presses("Reset my password")
    assert "Dry run: nothing happened" in employee.says(BOTH)
    for request in ("I need a second monitor.", "Get me a person."):
        assert "Dry run: nothing happened" in employee.asks_for(request)
    assert desk.records("audit#") == desk.sent("sms") == desk.sent("email") == desk.tickets == []
    assert desk.person("manager").seen == []
    assert "needs a person" in desk.person("helpdesk").heard


def test_on_aws_dry_run_is_the_default_even_for_the_sandbox(open_desk):
    desk = open_desk()
    with patch("deskhand.tools.registry.on_aws", return_value=True):
        assert "Dry run" in desk.person().asks_for("Create a ticket for my VPN issue.")
        desk.reconfigure(switches={"live": ["create_ticket"]})
        assert "MOCK-JIRA-001" in desk.person().asks_for("Create a ticket for my VPN issue.")
        assert "Dry run" in desk.person().says(BOTH)


@pytest.mark.parametrize(
    ("switch", "request_"),
    [
        ("create_ticket", "Create a ticket for my VPN issue."),
        ("password_reset", "I forgot my password."),
        ("knowledge", "What is the VPN policy?"),
    ],
)
def test_a_stop_switch_needs_no_deploy(open_desk, switch, request_):
    desk = open_desk()
    desk.reconfigure(switches={"stopped": [switch]})
    desk.person().says(request_)
    if switch == "create_ticket":
        desk.person().confirms()
    assert "switched off" in desk.person().last.text
    assert desk.person().last.buttons == ["Talk to a person"]
    assert desk.records("audit#") == []


def test_the_way_to_a_person_cannot_be_stopped(open_desk):
    desk = open_desk(switches={"stopped": ["hand_off"]})
    assert "can be stopped" in desk.person("admin").says("admin stop hand_off")
    assert "MOCK-JIRA-001" in desk.person().asks_for("Get me a person.")


def test_an_unconfigured_connector_takes_its_tools_and_workflows_with_it(open_desk):
    desk = open_desk(connectors={"sms": None, "vpn": None, "devices": None})
    targets = {intent.target for intent in desk.stack.wired.intents}
    assert targets.isdisjoint({"password_reset", "vpn", "enable_vpn", "run_device_diagnostic"})
    assert "Close the apps" in desk.person().says("My Mac is slow even after a restart.")
