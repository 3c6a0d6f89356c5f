from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa

from deskhand.config.connectors import MicrosoftSettings
from deskhand.connectors import http
from deskhand.connectors.directories import e164
from deskhand.domain.errors import InputError, RefusedError
from deskhand.testing.cast import problems
from tests.doubles.graph_directory import Entra
from tests.doubles.okta import Okta
from tests.doubles.vendors import connect, days_ago, now

EMAIL, OMAR = "erin@abc.example", "omar@abc.example"
WINDOWS = {"type": "APP_GROUP", "objectClass": ["okta:windows_security_principal"]}
SYNCED = {"onPremisesSyncEnabled": True}


@pytest.fixture
def okta(start):
    org, connectors = start(Okta)
    return org, connectors.directory


@pytest.fixture
def entra(start):
    tenant, connectors = start(Entra)
    tenant.add_person(EMAIL, groups={"staff"})
    return tenant, connectors.directory


def recovery(directory):
    return directory.recovery(directory.find(EMAIL))


def days_since_change(directory):
    return round((now() - recovery(directory).changed_at) / timedelta(1))


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("+44 (0)20 7946-0000", "+442079460000"),
        ("+1 (202) 555.0123", "+12025550123"),
        ("202-555-0123", None),
        ("+1 202 555 0123 x12", None),
    ],
)
def test_a_phone_number_is_never_guessed(written, number):
    assert e164(written) == number


@pytest.mark.parametrize(
    ("written", "manager"),
    [("E1", "boss@abc.example"), ("Far@ABC.example", "far@abc.example"), ("The Boss", None)],
)
def test_okta_reads_each_way_of_naming_a_manager(okta, written, manager):
    org, directory = okta
    org.add_person("boss@abc.example")
    org.add_person(EMAIL, manager=written)
    assert directory.find(EMAIL).manager_email == manager


def test_okta_does_not_take_a_lock_out_or_a_new_title_for_a_new_phone(okta):
    org, directory = okta
    org.add_person(EMAIL, status="locked")
    org.other_edits[EMAIL] = days_ago(1)
    assert days_since_change(directory) == 30


def test_okta_without_its_log_counts_any_change(okta):
    org, directory = okta
    org.add_person(EMAIL)
    org.other_edits[EMAIL], org.forbidden = days_ago(1), {"/logs"}
    assert days_since_change(directory) == 1


@pytest.mark.parametrize("status", ["active", "locked"])
def test_okta_counts_a_change_that_its_log_does_not_show_yet(okta, status):
    org, directory = okta
    org.add_person(EMAIL, contacts_changed=now(), status=status)
    org.log_lags = True
    assert days_since_change(directory) == 0


def test_okta_signs_in_as_a_service_app(start, monkeypatch):
    org, connectors = start(Okta, lambda org: {"okta": {"org": org.url, "client_id": "0oa1"}})
    with pytest.raises(InputError, match="not an RSA private key"):
        connectors.directory.find(EMAIL)
    key = rsa.generate_private_key(65537, 2048)
    text = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    monkeypatch.setenv("OKTA_TOKEN", text.decode())
    org.public_key = key.public_key()
    org.add_person(EMAIL)
    assert connectors.directory.find(EMAIL).employed
    assert len(org.calls("/token")) == 1


def test_entra_counts_a_role_that_is_only_eligible(entra):
    tenant, directory = entra
    tenant.eligible = {EMAIL}
    assert recovery(directory).privileged is True
    tenant.eligible, tenant.has_p2 = set(), False
    assert recovery(directory).privileged is False


@pytest.mark.parametrize("days", [7, 30])
def test_entra_claims_no_more_than_its_log_covers(entra, days):
    tenant, directory = entra
    tenant.log_days = days
    assert days_since_change(directory) == days
    tenant.forbidden = {"/auditLogs"}
    assert recovery(directory).changed_at is None


def test_entra_leaves_a_federated_domain_alone(entra):
    tenant, directory = entra
    tenant.federated_domains = {"abc.example"}
    assert not recovery(directory).resettable


TEAM = {"groupTypes": ["Unified"], "mailEnabled": True}
NAMED_BY_ANYBODY = [
    (Entra, TEAM | {"securityEnabled": False}),
    (Entra, TEAM),
    (Entra, {"owners": ["somebody"]}),
    (Entra, {"mailEnabled": True}),
    (Okta, {"type": "APP_GROUP"}),
    (Okta, WINDOWS | {"profile": {"groupType": "Distribution"}}),
]


def with_groups(vendor, monkeypatch, **groups):
    section = "okta" if isinstance(vendor, Okta) else "microsoft"
    settings = {section: vendor.settings[section] | {"groups": groups}}
    return connect(monkeypatch, vendor, **settings).directory


@pytest.mark.parametrize(("kind", "traits"), NAMED_BY_ANYBODY)
def test_naming_a_group_gives_no_audience_and_no_app(start, kind, traits):
    vendor, connectors = start(kind)
    vendor.add_person(EMAIL, groups={"payroll"})
    vendor.add_person(OMAR)
    for name in ("payroll", "board", EMAIL):
        vendor.add_group(name, [OMAR], **traits)
    directory = connectors.directory
    assert directory.find(OMAR).principals == {OMAR}
    assert directory.find(EMAIL).groups == {"payroll"}
    with pytest.raises(RefusedError, match="board"):
        directory.add_to_group(directory.find(EMAIL), "board")
    # Nor does a namesake stand in the way of taking access away.
    directory.remove_from_group(directory.find(EMAIL), "payroll")
    assert vendor.members("payroll") == set()


@pytest.mark.parametrize(("kind", "traits"), NAMED_BY_ANYBODY)
def test_a_group_counts_by_its_id_whatever_it_is_called(start, monkeypatch, kind, traits):
    vendor, _ = start(kind)
    vendor.add_person(EMAIL)
    vendor.add_person(OMAR, groups={"Payroll"})
    chosen = vendor.add_group("Pay & benefits", [EMAIL], **traits)
    directory = with_groups(vendor, monkeypatch, payroll=chosen)
    assert (directory.find(EMAIL).groups, directory.find(OMAR).groups) == ({"payroll"}, set())


@pytest.mark.parametrize(("kind", "traits"), [(Okta, WINDOWS), (Entra, SYNCED)])
def test_a_windows_security_group_counts_by_name(start, kind, traits):
    vendor, connectors = start(kind)
    vendor.add_person(EMAIL)
    vendor.add_group("payroll", [EMAIL], **traits)
    assert connectors.directory.find(EMAIL).groups == {"payroll"}


def test_entra_reads_the_owners_of_many_groups(entra):
    tenant, directory = entra
    names = {f"project {number}" for number in range(40)}
    tenant.add_person(OMAR, groups=names)
    tenant.add_group("theirs", [OMAR], owners=[OMAR])
    assert directory.find(OMAR).groups == names


def test_entra_grants_a_group_with_owners_once_it_is_given_by_id(entra, monkeypatch):
    tenant, directory = entra
    chosen, person = tenant.add_group("Design tools", owners=["lead"]), directory.find(EMAIL)
    with pytest.raises(RefusedError, match=r"connectors\.microsoft\.groups"):
        directory.check_group("Design tools")
    with_groups(tenant, monkeypatch, figma=chosen).add_to_group(person, "Figma")
    assert tenant.members("Design tools") == {EMAIL}
    # Timed access may have been given before the group had an owner.
    directory.remove_from_group(person, "Design tools")
    assert tenant.members("Design tools") == set()


@pytest.mark.parametrize(
    ("kind", "traits"),
    [
        (Entra, SYNCED),
        (Entra, {"mailEnabled": True}),
        (Entra, {"groupTypes": ["DynamicMembership"]}),
        (Entra, {"isAssignableToRole": True}),
        (Okta, WINDOWS),
    ],
)
def test_a_group_that_cannot_be_changed_is_known_beforehand(start, monkeypatch, kind, traits):
    vendor, _ = start(kind)
    vendor.add_group("miro")
    directory = with_groups(vendor, monkeypatch, figma=vendor.add_group("figma", **traits))
    directory.check_group("miro")
    with pytest.raises(RefusedError, match="figma"):
        directory.check_group("figma")


@pytest.mark.parametrize(
    ("activity", "days"),
    [
        ("User reviewed security info", 30),
        ("User started security info registration", 30),
        ("User updated security info", 0),
        ("Something that Microsoft adds later", 0),
    ],
)
def test_entra_tells_a_look_at_the_contacts_from_a_change(entra, activity, days):
    tenant, directory = entra
    tenant.activities = [(EMAIL, activity)]
    assert days_since_change(directory) == days


def test_entra_waits_out_its_throttle(entra, monkeypatch):
    tenant, directory = entra
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        tenant.throttle_seconds = max(0, 10 - sum(waits))

    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=sleep))
    assert [recovery(directory).privileged for _ in range(6)] == [False] * 6
    assert waits


def test_entra_counts_a_privileged_group_that_is_only_eligible(entra):
    tenant, directory = entra
    tenant.eligible_for_a_group = {EMAIL}
    assert recovery(directory).privileged is True


def test_entra_says_when_a_reset_left_them_signed_in(entra):
    tenant, directory = entra
    tenant.forbidden = {"/revokeSignInSessions"}
    secret = directory.issue_reset(directory.find(EMAIL))
    assert tenant.resets == [(EMAIL, secret.value.get_secret_value())]
    assert not secret.signed_out


def test_entra_takes_settings_that_still_name_the_life_of_a_pass():
    assert MicrosoftSettings.model_validate(
        {"tenant_id": "t", "client_id": "c", "pass_minutes": 60}
    )


def test_okta_lifts_a_block_on_new_devices_or_says_that_it_may_not(okta):
    org, directory = okta
    org.add_person(EMAIL)
    org.blocked_on_new_devices, org.forbidden = {EMAIL}, {"/unlock"}
    with pytest.raises(RefusedError):
        directory.unlock(directory.find(EMAIL))
    org.forbidden = set()
    directory.unlock(directory.find(EMAIL))
    assert not org.blocked_on_new_devices


def test_entra_does_not_read_unreadable_groups_as_none(entra):
    tenant, directory = entra
    tenant.forbidden = {"/groups"}
    with pytest.raises(RefusedError, match="groups"):
        directory.find(EMAIL)


def test_entra_does_not_pretend_to_unlock(entra):
    _, directory = entra
    with pytest.raises(RefusedError):
        directory.unlock(directory.find(EMAIL))


def test_entra_doctor_finds_a_missing_role_and_groups_that_do_not_count(entra):
    tenant, directory = entra
    tenant.is_user_administrator = False
    tenant.add_group("payroll", owners=["somebody"])
    found = problems(directory)
    assert "User Administrator" in found["Entra ID password resets"].detail
    assert "payroll" in found["Entra ID groups"].detail


@pytest.mark.parametrize(
    ("kind", "profile", "expected"),
    [
        (Okta, {}, ("", "", None)),
        (
            Okta,
            {"countryCode": "US", "timezone": "America/Denver", "startDate": "2024-03-04"},
            ("United States", "America/Denver", date(2024, 3, 4)),
        ),
        (Okta, {"countryCode": "US", "startDate": "03/04/2024"}, ("United States", "", None)),
        (Okta, {"countryCode": "de", "timezone": "Berlin"}, ("Germany", "Europe/Berlin", None)),
        (
            Entra,
            {"usageLocation": "GB", "employeeHireDate": "2024-06-02T23:00:00Z"},
            ("United Kingdom", "Europe/London", date(2024, 6, 3)),
        ),
        (
            Entra,
            {"country": "india", "usageLocation": "US", "employeeHireDate": "2024-06-03T08:00:00Z"},
            ("India", "Asia/Kolkata", date(2024, 6, 3)),
        ),
        (Entra, {"country": "Sverige"}, ("Sverige", "", None)),
    ],
)
def test_where_and_since_when_somebody_works(start, kind, profile, expected):
    double, connectors = start(kind)
    double.add_person(EMAIL, profile=profile)
    person = connectors.directory.find(EMAIL)
    assert (person.country, person.time_zone, person.start_date) == expected
