"""The shipped services on the doubles of Okta, Entra, Intune and BambooHR."""

import os
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from deskhand.connectors import build
from deskhand.domain.people import DiskKey
from deskhand.store.table import DAY
from tests.doubles.bamboohr import BambooHr
from tests.services.conftest import MAILBOX
from tests.services.test_own_service import ASKED
from tests.services.test_shipped import JOIN, LEAVING, LOST_PHONE
from tests.support.systems import desk_on


@pytest.fixture(params=["jsm+okta", "servicenow+entra"])
def systems(request):
    with desk_on(request.param) as (desk, tickets, directory):
        directory.throttle_seconds = 0
        yield desk, tickets, directory


def verify(desk, person):
    return person.says(desk.sent("sms")[-1].text[:6])


def test_a_second_factor(systems):
    desk, _, directory = systems
    employee = desk.person()
    employee.asks_for(LOST_PHONE)
    verify(desk, employee)
    assert directory.person(employee.email).factors
    desk.person("manager").presses("APPROVE")
    assert "removed your second factors" in employee.last.text
    assert not directory.person(employee.email).factors


def test_entra_finishes_a_reset_that_was_throttled_half_way():
    with desk_on("servicenow+entra") as (desk, _, entra):
        entra.throttle_seconds, employee = 0, desk.person()
        employee.asks_for(LOST_PHONE)
        verify(desk, employee)
        entra.fail("DELETE .*/authentication/", retry_after=30, skip=1)
        desk.person("manager").presses("APPROVE")
        assert "removed your second factors" not in employee.heard
        desk.tick(time.time() + 600)
        assert "removed your second factors" in employee.last.text
        assert not entra.person(employee.email).factors


def test_groups(systems):
    desk, tickets, directory = systems
    employee, owner = desk.person(), desk.person("director")
    directory.add_group("list-design")
    directory.admin_groups = {"list-design"}
    assert "opens more than its name says" in employee.says(JOIN)
    directory.admin_groups = set()
    employee.asks_for(JOIN)
    owner.presses("APPROVE")
    assert directory.members("list-design") == {employee.email}
    employee.asks_for("take me off the design list")
    assert directory.members("list-design") == set()

    employee.asks_for("give me access to the finance folder, for the tax audit")  # it has none
    owner.presses("APPROVE")
    assert "can't change the members" in employee.last.text
    [filed] = tickets.tickets.values()
    assert all(words in filed.text for words in ("Finance shared folder", "tax audit", "Dana"))


def test_a_group_inside_an_apps_group_cannot_be_joined():
    with desk_on("servicenow+entra") as (desk, _, entra):
        entra.add_group("list-design")
        entra.nested["list-design"] = "app-figma"
        assert "opens more than its name says" in desk.person().says(JOIN)


def test_a_group_that_cannot_be_read_is_not_passed_over_as_empty(folder, api):
    by_group = folder(shared_mailbox=MAILBOX.replace('by = "manager"', 'by = "hr"'))
    options = {"folder": by_group, "apis": {"mail": {"url": api.url}}}
    with desk_on("servicenow+entra", **options) as (desk, tickets, entra):
        entra.throttle_seconds = 0
        entra.fail("GET .*/transitiveMembers", status=403, times=100)
        desk.person().asks_for(ASKED)
        assert desk.person("director").seen == []  # the fallback approver
        assert (len(tickets.tickets), len(desk.events("DIRECTORY_FAILED"))) == (1, 1)


def test_a_group_that_does_not_exist_is_empty(folder, api):
    by_group = folder(shared_mailbox=MAILBOX.replace('by = "manager"', 'by = "group:nobody"'))
    options = {"folder": by_group, "apis": {"mail": {"url": api.url}}}
    with desk_on("servicenow+entra", **options) as (desk, _, entra):
        entra.throttle_seconds = 0
        desk.person().asks_for(ASKED)
        assert "APPROVE" in desk.person("director").last.buttons


def test_a_leaver(systems):
    desk, tickets, directory = systems
    manager, email = desk.person("manager"), "employee@abc.example"
    assert "Hana Sato or Priya Nair" in manager.asks_for(LEAVING)
    desk.person("hr").presses("APPROVE")
    assert directory.person(email).status == "active"
    desk.tick(time.time() + 3 * DAY)
    assert directory.person(email).status in ("SUSPENDED", "inactive")
    assert (directory.signed_out, len(tickets.tickets)) == ([email], 2)


def test_an_apps_own_account_ends_in_a_ticket_and_says_so(systems):
    desk, tickets, _ = systems
    desk.person().asks_for("my SAP account is locked")
    assert "can't unlock ERP accounts myself" in verify(desk, desk.person())
    [filed] = tickets.tickets.values()
    assert "unlock their ERP account" in filed.text


def test_intune_gives_only_the_keys_of_their_own_computers():
    with desk_on("servicenow+entra", connectors={"devices": "intune"}) as (desk, _, entra):
        entra.throttle_seconds, employee = 0, desk.person()
        entra.add_device(employee.email, "ERIN-PC", "Windows", azureADDeviceId="d1")
        entra.add_device("hr@abc.example", "HANA-PC", "Windows", azureADDeviceId="d2")
        entra.disk_keys = {"d1": "111111-222222", "d2": "333333-444444"}
        employee.asks_for("my laptop is asking for its BitLocker key")
        assert not entra.calls("recoveryKeys/")
        verify(desk, employee)
        mail = desk.sent("email", "employee@home.example")[-1].text
        assert ("111111-222222" in mail, "333333" in mail) == (True, False)
        assert "111111-222222" not in employee.heard + desk.everything_kept()


def test_any_connector_that_has_the_methods_gives_keys_and_unlocks_apps(monkeypatch):
    unlocked, built_in = [], build.real_connectors
    own = SimpleNamespace(
        name="Acme",
        disk_keys=lambda person: [DiskKey(id="k1", device="ERIN-PC")],
        reveal=lambda key: SecretStr("111111-222222"),
        unlock_app=lambda person, app: unlocked.append((person.email, app)),
    )
    monkeypatch.setattr(
        build,
        "real_connectors",
        lambda chosen: replace(built_in(chosen), devices=own, app_access=own),
    )
    with desk_on("jsm+okta", connectors={"devices": "ssm"}) as (desk, _, _):
        employee = desk.person()
        employee.asks_for("my laptop is asking for its BitLocker key")
        verify(desk, employee)
        assert "111111-222222" in desk.sent("email", "employee@home.example")[-1].text
        employee.asks_for("my SAP account is locked")
        verify(desk, employee)
        assert unlocked == [(employee.email, "ERP")]


def test_leave_on_bamboohr(open_desk):
    with BambooHr() as bamboo:
        os.environ.update(bamboo.environment)
        bamboo.add_person("hr@abc.example")
        bamboo.add_person("Employee@abc.example")
        desk = open_desk(apis={"bamboohr": bamboo.settings}, switches={"live": ["leave_request"]})
        employee = desk.person()
        assert "- Vacation: 20.50 days" in employee.says("what's my holiday balance?")
        assert "exactly one record" in desk.person("manager").says("what's my holiday balance?")
        for answer in ("I want to book vacation for tomorrow", "tomorrow", "1"):
            employee.says(answer)
        assert "isn't approved yet" in employee.confirms()
        [(whose, request)] = bamboo.leave_requests
        assert (whose, request["status"]) == ("Employee@abc.example", "requested")
        assert len(bamboo.calls("directory")) == 2  # the second for the manager, whom it lacked


def test_a_suspension_that_is_refused_on_its_second_try_goes_to_a_person():
    with desk_on("jsm+okta") as (desk, tickets, okta):
        desk.person("manager").asks_for(LEAVING)
        desk.person("hr").presses("APPROVE")
        okta.fail("POST .*/suspend", status=500)
        okta.fail("POST .*/suspend", status=403)
        for _ in range(2):
            desk.tick(time.time() + 3 * DAY)
        assert "so it still works" in desk.person("manager").heard
        assert any("Could not be finished" in each.summary for each in tickets.tickets.values())
