"""What `doctor` finds out about the systems that services use, on their doubles."""

import jwt
import pytest

from deskhand.config.load import assemble, sandbox_settings
from deskhand.operations import health
from deskhand.runtime.wiring import Wiring
from tests.doubles import graph_directory
from tests.doubles.bamboohr import BambooHr
from tests.doubles.graph_directory import Entra
from tests.doubles.okta import Okta
from tests.support.desk import merged

DIRECTORY = "API BambooHR: GET /employees/directory"


@pytest.fixture
def doctor(monkeypatch):
    """The tools function's checks by name, as on a laptop with no stack."""

    def run(double, **changes):
        for name, value in {
            "DESKHAND_STACK": "",
            "DESKHAND_TABLE": "",
            **double.environment,
        }.items():
            monkeypatch.setenv(name, value)
        wired = Wiring(assemble(merged(sandbox_settings(), changes)))
        return {check.name: check for check in health.of_part(wired, "tools")}

    return run


@pytest.fixture
def bamboo():
    with BambooHr() as double:
        yield double


def test_an_api_is_asked_only_for_a_look_up_that_names_nobody(doctor, bamboo):
    found = doctor(bamboo, apis={"bamboohr": bamboo.settings})

    assert found[DIRECTORY].result == "ok"
    assert len(bamboo.calls("")) == len(bamboo.calls("GET .*/employees/directory")) == 1


@pytest.mark.parametrize(
    ("key", "name", "detail"),
    [("", "API BambooHR", "bamboohr-key has no value"), ("old", DIRECTORY, "our credentials")],
)
def test_an_apis_missing_or_wrong_key_fails(doctor, bamboo, key, name, detail):
    bamboo.environment = {"BAMBOOHR_KEY": key}

    check = doctor(bamboo, apis={"bamboohr": bamboo.settings})[name]

    assert (check.result, detail in check.detail) == ("failed", True)
    assert "[apis.bamboohr]" in check.fix


def test_an_answer_without_the_look_ups_list_fails(doctor, bamboo):
    bamboo.fail(status=200, body={"people": []})

    assert "no list" in doctor(bamboo, apis={"bamboohr": bamboo.settings})[DIRECTORY].detail


def test_an_api_with_nothing_to_try_is_said_to_be_untried(doctor, bamboo, tmp_path, monkeypatch):
    (tmp_path / "services").mkdir()
    (tmp_path / "services/desk_move.toml").write_text(
        'title = "desk move"\nwhen = "A move."\nexamples = ["move my desk"]\n'
        '[action]\napi = "desks"\ncall = "POST /moves"\n'
    )
    monkeypatch.setenv("DESKHAND_STACK", "")
    monkeypatch.setenv("DESKHAND_TABLE", "")
    settings = merged(sandbox_settings(), {"apis": {"desks": {"url": bamboo.url}}})

    found = health.of_part(Wiring(assemble(settings, tmp_path)), "tools")

    assert any(each.name == "API desks" and "not called" in each.detail for each in found)
    assert bamboo.calls("") == []


@pytest.mark.parametrize("vendor", [Okta, Entra])
def test_the_groups_of_services_are_tried(doctor, vendor):
    lists = {"groups": [{"name": "Design", "group": "design", "owner": "hr@abc.example"}]}
    with vendor() as company:
        company.add_person("pat@abc.example")

        def found():
            checks = doctor(company, connectors=company.settings, lists=lists)
            return checks["Groups that approve"], checks["Groups to join"]

        approve, join = found()
        assert (approve.result, join.result) == ("warning", "warning")
        assert ("“hr”" in approve.detail, "“design”" in join.detail) == (True, True)

        company.add_person("hana@abc.example", groups=["hr", "design"])
        assert [check.result for check in found()] == ["ok", "ok"]

        company.admin_groups = {"design"}
        assert "administrator's role" in found()[1].detail


@pytest.mark.parametrize(
    ("permission", "name"),
    [
        ("UserAuthenticationMethod.ReadWrite.All", "Entra ID second factors"),
        ("User.EnableDisableAccount.All", "Entra ID leavers"),
        ("BitlockerKey.Read.All", "Intune BitLocker keys"),
    ],
)
def test_a_permission_that_only_a_service_needs_is_missed(doctor, monkeypatch, permission, name):
    with Entra() as tenant:
        tenant.add_person("pat@abc.example")
        connectors = tenant.settings | {"devices": "intune"}
        assert doctor(tenant, connectors=connectors)[name].result == "ok"

        roles = [each for each in graph_directory.PERMISSIONS if each != permission]
        monkeypatch.setattr(graph_directory, "TOKEN", jwt.encode({"roles": roles}, "k" * 32))
        check = doctor(tenant, connectors=connectors)[name]

    assert (check.result, permission in check.fix) == ("warning", True)
