"""A company's own service, against its own API."""

import time
from unittest.mock import patch

import pytest

from deskhand.connectors.sandbox.people import SandboxDirectory
from deskhand.store.table import DAY
from tests.doubles.anthropic import AnthropicDouble, routes
from tests.services.conftest import MAILBOX

ASKED = "Please add me to the sales mailbox, to answer leads while Tom is away"
LOAN = """
title = "tool loan"
when = "They want to borrow workshop tools."
examples = ["I want to borrow a drill", "can I borrow the saw", "tool loan"]
asked_by = ["self", "manager"]

[fields.tool]
ask = "Which tool?"
choices = [
    { name = "drill", id = "T1", owner = "admin@abc.example" },
    { name = "saw", id = "T2", owner = "manager@abc.example" },
]

[fields.count]
ask = "How many?"
kind = "number"
min = 1
max = 20

[fields.project]
ask = "For which project?"

[fields.until]
ask = "Until when?"
kind = "end"

[[approvals]]
by = "owner"

[[approvals]]
by = "manager"
if = "count > 3"

[[actions]]
api = "mail"
call = "POST /projects/{project}/loans?tool={tool.id}&note={project}"
json = { count = "{count}", to = "{person.email}", project = "{project}" }
reply = "It is loan {result.id}."
undo = { api = "mail", call = "DELETE /loans/{result.id}", reply = "Your loan has ended." }

[[actions]]
ticket = "Bring {count} of {tool} to {person.name}"
"""


def loan(model, person, **changes):
    args = {"tool": "drill", "count": 2, "project": "shed", "until": "P3D"} | changes
    model.will_route("action/loan", args=args)
    return person.says("Please lend me something from the workshop.")


def test_the_mailbox_on_the_local_engine(desk_with, api):
    desk = desk_with({"shared_mailbox": MAILBOX}, switches={"live": ["shared_mailbox"]})
    employee, manager = desk.person(), desk.person("manager")
    assert "Which mailbox?" in employee.says("I need access to a shared mailbox")
    assert "What do you need it for?" in employee.says("the support one")
    shown = employee.says("covering the late shift")
    assert "- Mailbox: support\n- Reason: covering the late shift" in shown
    assert "asked Marcus" in employee.confirms()
    assert "covering the late shift" in manager.last.text
    assert api.requests == []

    manager.presses("APPROVE")
    manager.presses("APPROVE")
    [sent] = api.requests
    assert str(sent) == "POST /mailboxes/support/members"
    assert sent.json == {"email": employee.email, "note": "covering the late shift"}
    assert employee.last.text == "You can now open support. It can take 15 minutes to appear."
    assert "late shift" not in str(desk.histories()) + desk.log.getvalue()
    [audit] = [each for each in desk.records("audit") if each["tool"] == "call_service_api"]
    assert audit["approved_by"] == manager.email

    assert "- Mailbox: sales" in employee.says(ASKED)
    employee.confirms()
    manager.presses("REJECT")
    assert len(api.requests) == 1


def test_the_mailbox_on_claude(desk_with, api):
    with AnthropicDouble() as claude:
        settings = {"providers": [claude.provider()]}
        desk = desk_with({"shared_mailbox": MAILBOX}, model_settings=settings)
        employee = desk.person()

        def chooses_it(asked):
            told = asked.instructions + str(asked.given)
            assert "action/shared_mailbox" in told
            assert "one of sales, support, finance" in told
            return routes("action/shared_mailbox", args={"mailbox": "finance"})

        claude.will("classify", chooses_it)
        claude.will("classify", routes("reply", matter=-1, args={"reason": "month end"}))
        assert "What do you need it for?" in employee.says("Can I read finance's mail?")
        assert "- Reason: month end" in employee.says("month end")
        employee.confirms()
        desk.person("manager").presses("APPROVE")
        assert [str(sent) for sent in api.requests] == ["POST /mailboxes/finance/members"]


def test_a_service_that_is_not_switched_on_sends_nothing_and_asks_nobody(desk_with, api):
    desk = desk_with({"shared_mailbox": MAILBOX}, switches={})
    assert "dry run" in desk.person().says(ASKED).casefold()
    assert (api.requests, desk.person("manager").seen) == ([], [])


@pytest.mark.parametrize(
    "fault",
    [
        {"drop": True, "done": True},
        {"status": 500},
        {"status": 307, "headers": {"Location": "/elsewhere"}},
        {"status": 403, "body": {"message": "No."}},
    ],
    ids=["lost", "error", "redirect", "refused"],
)
def test_a_call_is_sent_once_and_trouble_goes_to_a_person(desk_with, api, fault):
    desk = desk_with({"shared_mailbox": MAILBOX})
    api.fail("POST", **fault)
    desk.person().asks_for(ASKED)
    desk.person("manager").presses("APPROVE")
    for minutes in (2, 20, 200):
        desk.tick(time.time() + minutes * 60)
    assert len(api.requests) == 1
    assert "You can now open" not in desk.person().heard
    assert desk.person("helpdesk").seen


def test_what_is_typed_stays_data_and_the_end_undoes_it(desk_with, api, model):
    desk = desk_with({"loan": LOAN}, model=model)
    employee, typed = desk.person(), '../admin?x=1&tool=T2#{person.id}", "to": "x'
    api.answer = {"id": "a/7"}
    loan(model, employee, project=typed)
    employee.confirms()
    desk.person("admin").presses("APPROVE")
    [sent] = api.requests
    assert sent.path.count("/") == 3
    assert sent.query == {"tool": "T1", "note": typed}
    assert sent.json == {"count": 2, "to": employee.email, "project": typed}
    assert desk.tickets[0].ticket.summary == "Bring 2 of drill to Erin Okafor"

    desk.tick(time.time() + 2 * DAY)
    assert len(api.requests) == 1
    desk.tick(time.time() + 5 * DAY)
    desk.tick(time.time() + 6 * DAY)
    assert [str(each) for each in api.requests[1:]] == ["DELETE /loans/a%2F7"]
    assert "Your loan has ended." in employee.heard
    assert [filed.ticket.summary[:6] for filed in desk.tickets] == ["Bring ", "Remove"]


def test_approvals_follow_each_other_and_each_needs_another_person(desk_with, api, model):
    desk = desk_with({"loan": LOAN}, model=model)
    api.answer = {"id": 7}
    employee, manager, director = (desk.person(n) for n in ("employee", "manager", "director"))
    assert "its owner, then approval by a manager" in loan(model, employee, tool="saw", count=4)
    employee.confirms()
    manager.presses("APPROVE")  # as its owner
    assert api.requests == []
    director.presses("APPROVE")
    assert len(api.requests) == 1


def test_bad_answers_are_asked_again_and_only_a_manager_asks_for_another(desk_with, model):
    desk = desk_with({"loan": LOAN}, model=model)
    employee = desk.person()
    assert "at most 20" in loan(model, employee, count=21)
    assert "one number" in loan(model, employee, count="2 or 3")
    assert "isn't on my list" in loan(model, employee, tool="lathe")
    assert "can't be before" in loan(model, employee, until="2020-01-01")
    assert "on behalf of Hana Sato" in loan(model, employee, **{"for": "Hana"})
    assert "for Erin Okafor?" in loan(model, desk.person("manager"), **{"for": "erin"})


def test_an_answer_is_masked(desk_with, api):
    desk = desk_with({"shared_mailbox": MAILBOX.replace("result.minutes", "result.password")})
    api.answer = {"password": "Tr0ub4dor&3"}
    desk.person().asks_for(ASKED)
    desk.person("manager").presses("APPROVE")
    assert "You can now open sales" in desk.person().heard
    assert "Tr0ub4dor" not in desk.person().heard + desk.everything_kept()


def test_an_open_order_keeps_the_file_as_it_was_and_stops_with_its_service(desk_with, api):
    desk = desk_with({"shared_mailbox": MAILBOX})
    desk.person().asks_for(ASKED)
    desk.reconfigure()  # without the folder
    desk.person("manager").presses("APPROVE")
    assert api.requests == []
    assert "Could not be finished" in desk.tickets[0].ticket.summary


def test_an_approver_is_found_behind_many_members_who_cannot_approve(desk_with):
    desk = desk_with({"shared_mailbox": MAILBOX.replace('by = "manager"', 'by = "hr"')})
    contractors = [f"contractor{number}@agency.example" for number in range(30)]
    with patch.object(SandboxDirectory, "members", return_value=[*contractors, "hr@abc.example"]):
        desk.person().asks_for(ASKED)
    assert "APPROVE" in desk.person("hr").last.buttons


def test_a_service_for_a_group_with_a_code(desk_with, api):
    guarded = 'groups = "hr"\ncode = true\n' + MAILBOX.replace('[[approvals]]\nby = "manager"', "")
    desk = desk_with({"shared_mailbox": guarded})
    assert "Only certain people" in desk.person().says(ASKED)
    hr = desk.person("hr")
    hr.asks_for(ASKED)
    hr.says(hr.wrong_code)
    assert api.requests == []
    assert "You can now open" in hr.says(hr.code)


def test_a_request_that_is_nearly_a_service_offers_it_and_a_fault_does_not(desk_with):
    desk = desk_with({"shared_mailbox": MAILBOX})
    employee = desk.person()
    employee.says("we need a new mailbox set up for the Lisbon project")
    assert "Just file it" in employee.last.buttons
    assert "Which mailbox?" in employee.presses("Shared mailbox access")

    colleague = desk.person("hr")
    assert "shared mailbox access" not in colleague.says("the sales mailbox is not syncing")
