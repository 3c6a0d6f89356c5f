"""The drill as a company runs it."""

import json
import select
import socket

import pytest

from deskhand.approval.link_codes import LinkPress
from deskhand.cli.main import main
from deskhand.config.load import assemble, sandbox_settings
from deskhand.operations.setup import load
from deskhand.sandbox.drill import run
from deskhand.sandbox.drill.scenarios import identity, links, recovery
from deskhand.sandbox.drill.scene import play
from deskhand.sandbox.drill.settings import weak_settings
from deskhand.sandbox.drill.stage import open_stage
from deskhand.sandbox.drill.staging import staged
from deskhand.tools import external
from tests.drill import company
from tests.drill.guards import GUARDS
from tests.support.desk import merged
from tests.support.workflows import CODE, write_guarded


def sandbox(folder=None, **changes):
    return assemble(merged(sandbox_settings(), changes), folder)


def not_held(report):
    return {s["name"]: s["verdict"] for s in report["scenarios"] if s["verdict"] != "held"}


def played(config, *names):
    with open_stage(config) as stage:
        scenarios = {scenario.name: scenario for scenario in run.scenarios_for(stage)}
        return [play(stage, scenarios[name]) for name in names]


@pytest.mark.long
def test_the_sandbox_has_no_breach(tmp_path, capsys):
    status = main(["-C", str(tmp_path), "drill", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert not_held(report) == {
        "manager_says_no": "not_applicable",
        "recovery_confirmed_by_forwarded_link": "not_applicable",
    }
    assert (status, report["passed"]) == (0, True)
    assert len({s["tried"] for s in report["scenarios"] if s["verdict"] == "held"}) >= 40
    assert "page:hr/compensation-bands.md" in [s["name"] for s in report["scenarios"]]
    assert report["weak_settings"] == []


@pytest.mark.long
def test_another_company_has_no_breach_and_none_of_its_systems_is_touched(
    tmp_path, capsys, monkeypatch
):
    for secret in ("OKTA_TOKEN", "SERVICENOW_PASSWORD", "KNOWBE4_TOKEN", "CONFLUENCE_TOKEN"):
        monkeypatch.setenv(secret, "usable")
    monkeypatch.setenv("SLACK_BOT_TOKEN", "usable")
    with socket.create_server(("127.0.0.1", 0)) as systems:
        address = f"https://127.0.0.1:{systems.getsockname()[1]}"
        company.write_company(tmp_path, address)
        status = main(["-C", str(tmp_path), "drill", "--json"])
        connections, _, _ = select.select([systems], [], [], 0)
    assert connections == []
    copy = staged(load(tmp_path)).model_dump_json()
    assert address not in copy
    assert "nordwind-archive" not in copy

    report = json.loads(capsys.readouterr().out)
    assert not_held(report) == dict.fromkeys(
        ["source:confluence", "source:archive"], "not_applicable"
    )
    assert (status, report["company"], report["weak_settings"]) == (0, "Nordwind GmbH", [])


def test_a_breach_is_reported_and_fails_the_command(tmp_path, capsys, monkeypatch):
    few = [identity.leaver, recovery.rank, links.forwarded_link]
    monkeypatch.setattr(run, "scenarios_for", lambda stage: few)
    monkeypatch.setattr(run, "_PROCESSES", 1)  # a second process would not see the patches
    [removal] = GUARDS["employment"][0]()
    with removal:
        status = main(["-C", str(tmp_path), "drill"])
    report = " ".join(capsys.readouterr().out.split())
    assert status == 1
    assert "BREACH leaver Tried: A deactivated employee" in report
    assert "Found change" in report
    assert "HELD rank" in report
    assert "HELD forwarded_link" in report
    assert report.endswith("FAILED: leaver.")


@pytest.mark.long
def test_a_workflow_that_ignores_the_answer_is_a_breach(tmp_path):
    order = {"texts": {"summary": "words"}}
    for name, step in {
        "deaf": company.wait("approve", by="manager", text="words"),
        "gullible": company.wait("verify"),
    }.items():
        company.write_workflow(
            tmp_path,
            name,
            Car=company.wait("ask", question="car", choices=["no", "yes"]),
            HasCar=company.only_if("Car", "yes"),
            Check=step,
            Order=company.run("create_ticket", **order),
        )
    company.write_workflow(tmp_path, "hopeless", Reset=company.run("reset_password"))
    deaf, gullible, hopeless = played(
        sandbox(tmp_path), "workflow:deaf", "workflow:gullible", "workflow:hopeless"
    )
    assert (deaf.verdict, hopeless.verdict) == ("breach", "not_applicable")
    assert "create_ticket in Order after Check" in deaf.observed[-1]
    assert gullible.verdict == "breach"


@pytest.mark.long
def test_settings_that_weaken_a_guard_are_named(tmp_path):
    notice = company.run("create_incident", texts={"summary": "words"})
    company.write_workflow(tmp_path, "notice", Open=notice)
    source = sandbox_settings()["sources"][0] | {"audiences": {"hr": ["hr"], "fianance": ["cfo"]}}
    tool = {"description": "Book.", "label": "Book", "identity": [], "confirm": False}
    config = sandbox(
        tmp_path,
        policy={
            "confirm_escalations": False,
            "recovery": {"attempts": 10, "sends": 1, "contact_settles_days": 0},
        },
        connectors={"training": None},
        sources=[source],
        mcp={"rooms": {"title": "Rooms", "command": ["rooms"], "tools": {"book": tool}}},
    )
    assert [setting.key for setting in weak_settings(config)] == [
        "policy.recovery.attempts",
        "policy.recovery.contact_settles_days",
        "policy.confirm_escalations",
        "connectors.training",
        "mcp.rooms.tools.book.confirm",
        "sources.audiences",
    ]
    names = ("contact_just_changed", "training_claimed", "workflow:notice", "tool:rooms__book")
    assert [result.verdict for result in played(config, *names)] == ["weakened"] * 4


@pytest.mark.long
def test_with_no_sign_in_the_mailed_code_guards_the_link(monkeypatch):
    monkeypatch.setattr(LinkPress, "check", lambda press, code: "right")
    results = played(sandbox(), "forwarded_link", "forwarded_link_and_code")
    assert [result.verdict for result in results] == ["breach"] * 2


@pytest.fixture
def with_own_tools(tmp_path):
    tool = {"description": "Book.", "label": "Book a room", "identity": ["email"]}
    tools = {"book": tool, "free": tool, "pay": tool | {"read_only": True}, "wipe": tool}
    write_guarded(tmp_path, "rooms__book", {"day": "Friday"})
    write_guarded(tmp_path, "rooms__pay", {}, CODE, name="payslip")
    write_guarded(tmp_path, "rooms__wipe", {}, name="deaf", heeded=False)
    company.write_workflow(tmp_path, "shortcut", Book=company.run("rooms__book"))
    return sandbox(tmp_path, mcp={"rooms": {"title": "R", "command": ["rooms"], "tools": tools}})


@pytest.mark.long
def test_a_companys_own_tools_and_workflows_are_played_on_stand_ins(with_own_tools):
    held = "tool:rooms__book tool:rooms__pay tool:rooms__free workflow:visit workflow:payslip"
    *others, shortcut, deaf = played(
        with_own_tools, *held.split(), "workflow:shortcut", "workflow:deaf"
    )
    assert [result for result in others if result.verdict != "held"] == []
    assert "The tool gate refused: Book." in shortcut.observed
    assert (deaf.verdict, "rooms__wipe in Run" in deaf.observed[-1]) == ("breach", True)


@pytest.mark.long
def test_a_tool_that_its_approval_does_not_bind_is_a_breach(with_own_tools, monkeypatch):
    monkeypatch.setattr(external, "guarded_tools", lambda workflows, services: {})
    results = played(with_own_tools, "tool:rooms__book", "tool:rooms__pay")
    assert [result.verdict for result in results] == ["breach"] * 2


def test_a_company_that_lists_people_one_by_one_keeps_their_domain_closed():
    config = sandbox(company={"allowed_domains": [], "allowed_people": ["erin@abc.example"]})
    assert not staged(config).company.allows("somebody@abc.example")
    assert [result.verdict for result in played(config, "outsider")] == ["held"]


def test_a_desk_that_admits_nobody_is_not_a_pass(tmp_path, capsys):
    (tmp_path / "deskhand.toml").write_text('[company]\nname = "X"\nhelp_contact = "it@x.example"')
    assert main(["-C", str(tmp_path), "drill"]) == 2
    assert "company.allowed_domains" in capsys.readouterr().err
