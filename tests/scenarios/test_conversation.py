"""Messages as they really arrive: wrong, repeated, in pieces, or where others can read."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from deskhand.channels.slack.channel import SlackChannel
from deskhand.connectors.sandbox.tickets import SandboxTickets
from deskhand.domain.errors import UnavailableError
from deskhand.store.table import Table
from tests.doubles.chat import File

TICKET = "Create a ticket for my VPN issue."
SALARY = "What are the salary bands for each level?"


def test_working_from_home_tomorrow_is_a_policy_question(desk):
    desk.person().says("Can I work from home tomorrow?")
    assert desk.person().last.sources[0][0].startswith("HR policy")


def test_out_of_scope_is_refused_in_the_companys_name(desk):
    heard = desk.person().says("What is the weather tomorrow?")
    assert "outside what I can help with" in heard
    assert "ABC Technologies" in heard


def test_a_follow_up_carries_its_topic(desk):
    desk.person().says("How many days a week can I work from home?")
    heard = desk.person().says("and for contractors?")
    assert "ontractors" in heard
    assert desk.person().last.sources[0][0].startswith("HR policy")


def test_what_the_documents_do_not_say_has_no_sources_and_offers_a_person(desk):
    employee = desk.person()
    employee.says("When do my stock options vest?")
    assert (employee.last.sources, employee.last.buttons) == ([], ["Talk to a person"])
    assert "doesn't mention “study”" in employee.says("How much study leave do I get?")
    assert "MOCK-JIRA-001" in employee.says("yes")


def test_a_restricted_page_reaches_only_its_audience(open_desk, model):
    desk = open_desk(model=model)
    model.will_answer("See the page.")
    desk.person().says(SALARY)
    assert "compensation" not in (str(model.calls) + str(desk.person().seen)).lower()

    hr = desk.person("hr")
    quotation = hr.says(SALARY).splitlines()[1].removeprefix("> ")
    assert hr.last.sources[0][0].startswith("Compensation")
    hr.asks_for("Get me a person.")
    assert quotation not in desk.tickets[0].description


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), (" \n\u200b", "empty"), ("x" * 8001, "8,000 characters")]
)
def test_bad_input_is_named_and_leaves_an_open_question_open(desk, text, cause):
    employee = desk.person()
    employee.says("My laptop is extremely slow.")
    assert cause in employee.says(text)
    assert "Have you restarted" in employee.says("windows")


def test_a_button_that_we_never_made_is_harmless(desk):
    for choice in ("", "w::", "w:nothing:approve", "o:nothing:0:yes", "o:x:²:yes", "\x00"):
        desk.face.terminal.press("employee@abc.example", choice)
    desk.settle()
    assert ["no longer active" in post.text for post in desk.person().seen] == [True] * 6


def test_past_the_rate_limit_a_message_is_refused_without_a_model_call(open_desk, model):
    employee = open_desk(model=model, policy={"messages_per_minute": 1}).person()
    heard = [employee.says("Hello") for _ in range(3)]  # two of any three share a minute
    assert any("more messages than I take" in text for text in heard)
    assert len(model.calls) < 3


def test_nothing_crosses_between_people_on_a_warm_handler(desk):
    desk.person("manager").says("+44 (20) 7946-0000")
    assert "You must use the VPN" in desk.person().says("What is the VPN policy?")
    assert desk.person("manager").seen
    assert "7946" not in desk.person().heard
    first, second = (event["request_id"] for event in desk.events("REQUEST_RECEIVED"))
    assert [event["request_id"] for event in desk.events("ROUTER_DECISION")] == [first, second]
    assert desk.events("RAG_RETRIEVAL")[-1]["request_id"] == second != first


def test_a_workflows_events_all_carry_the_id_of_the_request_that_began_it(desk):
    desk.person().says("My VPN won't connect.")
    names = ("ROUTER_DECISION", "WORKFLOW_STATE_CHANGE", "MCP_TOOL_CALL", "APPROVAL_REQUEST")
    ids = [{event["request_id"] for event in desk.events(name)} for name in names]
    assert ids == [{desk.events("REQUEST_RECEIVED")[0]["request_id"]}] * 4


def test_a_threads_record_stops_growing(desk):
    def size():
        for question in ("Which day is payday?", "What is the VPN policy?") * 5:
            desk.person().says(question)
        return len(str(desk.records("thread#")))

    desk.reconfigure(switches={"stopped": ["knowledge"]})  # a matter each, and no search
    assert size() >= size() - 100


@pytest.mark.parametrize("channel", ["slack", "teams"])
def test_one_event_delivered_three_times_gives_one_ticket_and_one_reply(open_desk, channel):
    desk = open_desk(channel)
    double, employee = desk.face.double, desk.person()

    def deliver_thrice(event):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(desk.stack.http, [event, event]))
        desk.settle()
        desk.stack.http(event)
        desk.settle()

    deliver_thrice(double.message_event(employee.email, TICKET))
    assert (len(desk.tickets), len(employee.seen)) == (0, 1)
    deliver_thrice(double.press_event(employee.email, "File it"))
    assert (len(desk.tickets), len(employee.seen)) == (1, 2)


def test_a_worker_killed_before_it_replies_gives_one_ticket_and_one_reply(open_desk):
    desk, put, kills = open_desk("slack", faults_expected=True), Table.put, [RuntimeError("killed")]

    def die_once(table, key, record):
        if getattr(record, "composed", False) and kills:
            raise kills.pop()
        put(table, key, record)

    desk.person().says(TICKET)
    with patch.object(Table, "put", die_once):
        assert "MOCK-JIRA-001" in desk.person().confirms()
    assert not kills
    assert (len(desk.tickets), len(desk.person().seen)) == (1, 2)


def test_a_rate_limit_retries_the_delivery_alone(open_desk, model):
    desk, post = open_desk("slack", model=model, faults_expected=True), SlackChannel.post
    limits = [UnavailableError("429", retry_after=0.1)] * 4

    def limited(*arguments):
        if limits:
            raise limits.pop()
        return post(*arguments)

    model.will_call(("create_ticket", {"summary": "VPN"}))
    with patch.object(SlackChannel, "post", limited):
        assert "MOCK-JIRA-001" in desk.person().says(TICKET)
    assert model.jobs == ["classify", "plan"]


def test_a_message_that_cannot_be_processed_is_reported_and_the_next_is_served(open_desk):
    desk = open_desk(faults_expected=True)
    with patch("deskhand.router.serving.serve", side_effect=RuntimeError("a bug")):
        assert "Something went wrong" in desk.person().says(TICKET)
    assert "employee@abc.example" in desk.person("helpdesk").heard
    assert "MOCK-JIRA-001" in desk.person().asks_for(TICKET)


def test_a_card_action_delivered_twice_is_acknowledged_before_the_slow_work(open_desk):
    desk, create, finish = open_desk("teams"), SandboxTickets.create, threading.Event()
    employee = desk.person()
    employee.says("My Windows laptop is very slow, and I have already restarted it.")
    employee.presses("No")
    event = desk.face.double.press_event(employee.email, "Yes, go ahead")
    with patch.object(SandboxTickets, "create", lambda *given: finish.wait(60) and create(*given)):
        assert [desk.stack.http(event)["statusCode"] for _ in range(2)] == [200, 200]
        assert desk.incidents == []
        finish.set()
        desk.settle()
    assert len(desk.incidents) == 1
    assert "MOCK-SNOW-001" in employee.heard


@pytest.mark.parametrize("channel", ["slack", "teams"])
def test_in_a_channel_only_open_answers_are_public(open_desk, channel):
    desk = open_desk(channel)
    employee, hr = desk.person(), desk.person("hr")
    employee.says("What is the VPN policy?", in_channel=True)
    assert "MOCK-JIRA-001" in employee.asks_for(TICKET, in_channel=True)
    assert "6-digit code" in employee.asks_for("I forgot my password.", in_channel=True)
    hr.says(SALARY, in_channel=True)

    answer, *pointers = desk.face.double.seen_in_channel()
    assert answer.sources
    assert ["direct message" in post.text and not post.sources for post in pointers] == [True] * 3
    assert hr.last.sources[0][0].startswith("Compensation")
    assert "reset link" in employee.resets()


@pytest.mark.parametrize("channel", ["slack", "teams"])
def test_a_screenshot_with_no_text_is_kept_for_the_hand_off(open_desk, channel):
    desk = open_desk(channel)
    screenshot = File("error.png", "image/png", b"\x89PNG")
    assert "what does it show" in desk.person().says("", files=[screenshot])
    desk.person().asks_for("Get me a person.")
    assert len(desk.tickets[0].attachments) == 1


def test_a_file_that_does_not_reach_a_joined_ticket_is_mentioned(open_desk, model):
    desk = open_desk("slack", model=model)
    employee, log = desk.person(), File("crash.log", "text/plain", b"at 09:14")
    model.will_route("human")
    employee.says("Get me a person.")
    model.will_route("human")
    with patch.object(SandboxTickets, "attach", side_effect=UnavailableError("It is down.")):
        heard = employee.says("Get me a person.", files=[log])
    assert "added the latest to it. Your files could not be attached." in heard


def test_fragments_typed_in_quick_succession_are_one_request(open_desk):
    desk = open_desk("slack", policy={"fragment_pause_seconds": 3})
    for fragment in ("please create a ticket", "for the broken printer", "on floor 2"):
        desk.face.say(desk.stack, "employee@abc.example", fragment)
    desk.settle()
    assert len(desk.person().seen) == 1
    desk.person().confirms()
    assert desk.tickets[0].ticket.summary.endswith("broken printer on floor 2")


def test_being_stuck_in_a_guide_hands_off_with_the_step_and_what_was_done(desk):
    employee = desk.person()
    employee.says("How do I set up the VPN on Windows?")
    first = employee.presses("Walk me through it").splitlines()[1]
    second = employee.says("done").splitlines()[1]
    employee.says("I'm stuck")
    employee.presses("Just file it")
    [filed] = desk.tickets
    assert "step 2" in filed.ticket.summary
    assert "Windows" in filed.ticket.summary
    assert filed.description.index(second) < filed.description.index(first)


def test_a_guides_platform_can_be_typed(desk):
    employee = desk.person()
    employee.says("How do I install Docker?")
    assert "Which of these" in employee.presses("Walk me through it")
    assert "Self Service" in employee.says("I'm on a Mac")


def test_a_walkthrough_is_offered_only_when_the_answer_is_about_its_steps(desk):
    desk.person().says("What is the VPN policy?")
    assert "Walk me through it" not in desk.person().last.buttons


def test_with_only_web_chat_the_human_contact_is_told_by_mail(open_desk):
    desk = open_desk("web")
    desk.person().asks_for("Get me a person.")
    assert "MOCK-JIRA-001" in desk.sent("email", "helpdesk@abc.example")[0].text


def test_a_file_about_an_hr_matter_never_reaches_another_queue(open_desk, model):
    desk = open_desk("slack", model=model)
    model.will_route("human/hr")
    desk.person().says("My team lead keeps harassing me.")
    desk.person().says("", files=[File("evidence.png", "image/png", b"\x89PNG")])
    desk.person().asks_for(TICKET)
    assert [filed.ticket.queue for filed in desk.tickets] == ["hr", "general"]
    assert desk.tickets[1].attachments == []


def test_a_new_request_is_not_mistaken_for_the_reason_that_was_asked_for(desk):
    employee = desk.person()
    employee.says("Can I get Figma?")
    assert "renewed" in employee.says("My VPN won't connect.")
    assert desk.person("manager").seen == []
