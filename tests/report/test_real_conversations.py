"""Reports made from what the running product stored."""

import ast
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from botocore.client import BaseClient

import deskhand.operations.report
from deskhand.cli.main import main
from deskhand.connectors.sandbox.company import new_account
from deskhand.connectors.sandbox.messages import SandboxMail
from deskhand.domain.decisions import Exchange
from deskhand.domain.errors import UnavailableError
from deskhand.domain.knowledge import Draft, Statement
from deskhand.domain.tickets import Ticket, TicketDraft
from deskhand.operations.report.monthly import mail_last_month
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.review import Evidence
from deskhand.runtime import events
from deskhand.store.table import DAY
from deskhand.store.threads import Turn
from tests.report.reading import every_form, listed, report_of, rows, shares

CARRY_OVER = "Can I carry over unused leave?"


def hire(desk, name):
    desk.connectors.directory.hire(new_account(f"{name}@abc.example", name.title()))
    return desk.person(name)


def quoting(passage):
    return Draft(statements=(Statement(text=passage.text, passages=(passage.id,)),))


def by_portal(desk, name, summary, queue="general"):
    requester = new_account(f"{name}@abc.example", name).person
    draft = TicketDraft(
        reference="", requester=requester, summary=summary, description="", queue=queue
    )
    return desk.connectors.tickets.create(draft).key


def test_a_day_of_conversations(desk):
    glad, quiet, stuck, portal, typed, lost, lost_too = (
        hire(desk, name) for name in ("glad", "quiet", "stuck", "portal", "typed", "lost", "lost2")
    )
    glad.says("Hello!")
    glad.says(CARRY_OVER)
    glad.presses("That helped")
    quiet.says("How many days a week can I work from home?")
    stuck.says("How do I install Docker Desktop on Windows?")
    stuck.presses("Walk me through it")
    stuck.presses("I'm stuck")
    stuck.presses("Just file it")
    portal.says("Can I claim an expense if I lost the receipt?")
    portal.presses("That helped")
    anyway = by_portal(desk, "portal", "Lost the receipt for my expense claim")
    typed.says("How do I install Docker Desktop on macOS?")
    typed.asks_for("I want to talk to a person")
    lost.says("How do I get a parking permit?")
    lost_too.says("How do I renew my parking permit?")
    by_portal(desk, "driver", "How do I get a parking permit for the garage?")
    by_portal(desk, "quiet", "Forgot my password")
    desk.person("employee").says("I can't access Jira")
    desk.person("newhire").asks_for("I need a new monitor")
    desk.person("manager").presses("APPROVE")

    report = report_of(desk.stack.wired)

    assert shares(report) == {
        "Confirmed solved": 1,
        "Assumed solved": 2,
        "Came back": 1,
        "Handed off": 3,
        "Abandoned": 2,
    }
    assert listed(report, "FIX") == {"Docker guide": 2, "Reimbursement policy": 1}
    assert anyway in every_form(report)
    assert listed(report, "REACH") == {"Reset my password": 1}
    assert listed(report, "ADD") == {"Parking": 3}
    assert "permit" not in every_form(report)
    assert "Onboarding" in listed(report, "RETIRE")
    assert not {"Leave policy", "HR policy", "Docker guide"} & set(listed(report, "RETIRE"))
    assert rows(report, "Approval times")["Equipment request"][:3] == ("1", "1", "0")
    assert rows(report, "Time to answer")["Answers from a guide"][0] == "5"
    assert rows(report, "What the desk did")["Enable tool access"] == ("1",)


def test_restricted_matters_are_only_counted(desk):
    hr, employee = desk.person("hr"), desk.person("employee")
    assert "Did this help" in hr.says("What are the salary bands by level?")
    hr.presses("Not really")
    hr.presses("Talk to a person")
    by_portal(desk, "hr", "What are the salary bands by level?")
    employee.asks_for("I want to report harassment by my manager")
    for name in ("manager", "director"):
        desk.person(name).says("What are the salary bands outside the United States?")
        by_portal(desk, name, "Grievance hearing date", queue="hr")
        by_portal(desk, name, "Complaint about harassment")

    report = report_of(desk.stack.wired)

    assert report.total == 4
    assert rows(report, "Tickets by e-mail or portal")["Restricted"] == ("5",)
    text = every_form(report).lower()
    assert not [w for w in ("salary", "compensation", "harassment", "grievance") if w in text]


def test_a_reply_on_an_hr_ticket_is_restricted_however_it_was_routed(desk):
    desk.person().says("Can I carry over unused leave?")
    desk.person().presses("Not really")
    desk.person().presses("Talk to a person")
    wired = desk.stack.wired
    assert listed(report_of(wired), "FIX") == {"Leave policy": 1}
    for key, _, data in wired.table.everything():
        if key.partition.startswith("turn#") and (turn := Turn.model_validate_json(data)).heard:
            turn.heard = [
                Exchange(role="employee", text=wired.config.texts("history.confidential"))
            ]
            wired.table.put(key, turn)
    assert "carry over" not in every_form(report_of(wired))


def test_only_the_same_person_and_problem_within_a_week_takes_a_solution_back(desk):
    desk.person().says(CARRY_OVER)
    desk.person().says("How long is parental leave?")  # a follow-up is no complaint
    now, stored = time.time(), list(desk.stack.wired.table.everything())

    def came_back(days, summary="Carrying over my unused leave", who="Employee@abc.example"):
        at = datetime.fromtimestamp(now + days * DAY, UTC)
        ticket = Ticket(
            key="IT-1",
            summary=summary,
            requester_email=who,
            state="open",
            status="",
            created=at,
            updated=at,
        )
        systems = {"Jira": lambda start, end: [ticket] * (start <= at < end)}
        period = ReportPeriod(day_of(now - DAY), day_of(now))
        report = report_of(desk.stack.wired, Evidence(stored, systems), period, now + 20 * DAY)
        return shares(report).get("Came back", 0)

    assert came_back(6.9) == 1
    assert came_back(7.1) == 0
    assert came_back(-0.5) == 0
    assert came_back(1, who="manager@abc.example") == 0
    assert came_back(1, who=None) == 0
    assert came_back(1, summary="Printer is jammed") == 0

    desk.person().says(CARRY_OVER)
    assert shares(report_of(desk.stack.wired)) == {"Came back": 1, "Assumed solved": 2}


def test_workflows_and_tickets_end_as_they_ended(desk):
    fixed, manager, director = (
        desk.person("locked"),
        desk.person("manager"),
        desk.person("director"),
    )
    fixed.says("My VPN isn't working")
    fixed.presses("Yes")
    manager.asks_for("I forgot my password")
    manager.says("never mind")
    director.asks_for("I forgot my password")
    desk.person().says("Create a ticket")
    desk.person().asks_for("The lamp on my desk flickers")
    assert shares(report_of(desk.stack.wired)) == {
        "Confirmed solved": 1,
        "Abandoned": 1,
        "Still open": 1,
        "Handed off": 1,
    }


def test_a_matter_is_one_request_however_many_messages_it_takes(open_desk, model):
    desk = open_desk(model=model)
    filer, leaver, fixed, private = (hire(desk, n) for n in ("filer", "gone", "fixed", "private"))

    def reports(person, text, **fields):
        model.will_route("fault", subject=text, **fields)
        person.says(text)

    def adds(person, text, **fields):
        model.will_route("reply", matter=-1, **fields)
        person.says(text)

    asked = [{"text": "Which scanner is it?"}]
    reports(filer, "The badge scanner beeps twice", questions=asked)
    adds(filer, "The one at the north door")
    filer.confirms()
    adds(filer, "The south one has started too")
    reports(leaver, "The badge scanner is dark", questions=asked)
    model.will_route("action/enable_vpn", args={})  # something else, which is served
    leaver.says("Is my VPN certificate fine?")

    model.will("answer", lambda given: quoting(given[1][0]))
    reports(fixed, "The VPN will not connect")
    fixed.presses("That fixed it")

    model.will_route("human/hr")
    private.says("Quentin keeps following me to my car")
    adds(private, "It was Quentin again on Tuesday")
    model.will_route("knowledge", matter=-1)
    private.says("Can I carry over unused leave if I stay away from Quentin?")

    report = report_of(desk.stack.wired)

    assert shares(report) == {
        "Handed off": 2,
        "Abandoned": 1,
        "Assumed solved": 1,
        "Confirmed solved": 1,
    }
    assert report.method[0].startswith("1 request concerned a confidential")
    assert "Quentin" not in every_form(report)
    assert listed(report, "FIX") == {}


def test_an_outage_report_is_handed_off_unless_theirs_is_different(desk):
    desk.person("admin").says("admin outage declare Jira: We are on it.")
    desk.person("manager").says("I can't access Jira")
    desk.person().says("I can't access Jira")
    desk.person().presses(desk.stack.config.texts("choice.different"))
    assert shares(report_of(desk.stack.wired)) == {"Handed off": 1, "Assumed solved": 1}


def test_a_dry_run_solves_nothing(open_desk):
    desk = open_desk(switches={"live": []})
    desk.person().says("I can't access Jira")
    report = report_of(desk.stack.wired)
    assert shares(report) == {"Abandoned": 1}
    assert "1 request met a dry run" in " ".join(report.cautions)


def test_the_command_reads_the_stack_that_it_is_connected_to(desk, tmp_path, capsys):
    desk.person().says(CARRY_OVER)
    yesterday = str(day_of(time.time() - DAY))
    with patch("deskhand.cli.reporting.deployed", lambda folder: desk.stack.wired):
        assert main(["report", "--from", yesterday, "--out", str(tmp_path)]) == 0
    assert "The desk took 1 request." in capsys.readouterr().out
    assert "Sample" not in next(tmp_path.glob("report-*.md")).read_text()


def test_a_report_only_reads(desk):
    desk.person().says(CARRY_OVER)
    by_portal(desk, "manager", "Forgot my password")
    called, call = set(), BaseClient._make_api_call

    def spy(client, operation, arguments):
        called.add(operation)
        return call(client, operation, arguments)

    with patch.object(BaseClient, "_make_api_call", spy):
        assert listed(report_of(replace(desk.stack.wired)), "REACH")
    polling = {"ReceiveMessage", "GetQueueAttributes"}  # local mode's own, in the background
    assert called - polling == {"BatchGetItem", "Query"}


def test_only_the_monthly_mail_can_reach_a_connector_that_writes():
    allowed = {
        "review.py": {
            "wired.connectors.tickets",
            "wired.connectors.incidents",
            "wired.table.written_on",
        },
        "monthly.py": {
            "wired.connectors.mail",
            *(f"wired.table.{n}" for n in ("get", "save", "delete")),
        },
    }
    doors = {"connectors", "table", "services", "desk", "gate", "channels", "sandbox_table"}
    senders = ("deskhand.connectors", "deskhand.channels", "deskhand.store.outbox", "httpx", "boto")
    for file in Path(deskhand.operations.report.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        opened = (n for n in nodes if isinstance(n, ast.Attribute) and n.attr in doors)
        assert {ast.unparse(parents[node]) for node in opened} == allowed.get(file.name, set())
        imports = [n for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
        names = {
            f"{getattr(n, 'module', '')}.{a.name}".lstrip(".") for n in imports for a in n.names
        }
        assert not [
            n
            for n in names
            if n.startswith((*senders, "deskhand.runtime.aws", "deskhand.runtime.remote"))
        ]


def test_the_monthly_mail_goes_once_to_the_admins(desk):
    from functions.rag.report import handler

    class Context:
        def get_remaining_time_in_millis(self):
            return 600_000

    assert [handler({}, Context()), handler({}, Context())] == [{"mailed": 1}, {"mailed": 0}]
    [mail] = desk.sent("email")
    assert mail.to == "admin@abc.example"
    assert mail.subject.endswith(ReportPeriod.month_before(day_of(time.time())).name)
    assert "deskhand report --from" in mail.text


def test_a_month_too_large_for_the_function_is_not_passed_over_in_silence(desk):
    desk.person().says(CARRY_OVER)
    with events.scoped(events.Scope(deadline=time.time() + 60)):
        assert mail_last_month(desk.stack.wired) == 1
    [mail] = desk.sent("email")
    assert "could not be made" in mail.subject
    assert "deskhand report --from" in mail.text


def test_a_failed_mail_is_sent_by_the_next_run_and_holds_up_no_other(open_desk):
    desk = open_desk(report={"recipients": ["a@abc.example", "b@abc.example"]})
    send = SandboxMail.send

    def flaky(mail, to, *content):
        if to == "a@abc.example":
            raise UnavailableError("Mail is down.")
        send(mail, to, *content)

    with patch.object(SandboxMail, "send", flaky), pytest.raises(UnavailableError):
        mail_last_month(desk.stack.wired)
    assert mail_last_month(desk.stack.wired) == 1
    assert [mail.to for mail in desk.sent("email")] == ["b@abc.example", "a@abc.example"]
