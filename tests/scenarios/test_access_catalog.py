"""The catalog's settings and checks, and the reading of a request's words."""

import re
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskhand.config.load import assemble, sandbox_settings
from deskhand.domain.decisions import Unrouted
from deskhand.domain.errors import InputError
from deskhand.engines.local.fields import FieldReader
from deskhand.engines.local.periods import period_in
from deskhand.features.access.checks import checks
from deskhand.features.access.durations import MAX_HOURS, hours_until, spoken
from deskhand.features.access.tools import AccessRequest
from deskhand.runtime.wiring import Wiring
from deskhand.sandbox.terminal import for_terminal
from tests.support.desk import merged

SANDBOX = assemble(sandbox_settings())
WIRED = Wiring(SANDBOX)
MONDAY = datetime(2031, 5, 19, tzinfo=UTC)
[FIELDS] = (intent.fields for intent in WIRED.intents if intent.target == "request_access")


def config(**changes):
    return assemble(merged(sandbox_settings(), changes))


def read(text):
    return [AccessRequest(**args) for args in FieldReader(SANDBOX.texts, MONDAY).read(FIELDS, text)]


def routed(text):
    return WIRED.local_router.classify(Unrouted(text=text))


@pytest.mark.parametrize(
    ("text", "apps", "reason"),
    [
        ("Can I get Claude please?", ["Claude"], False),
        ("I need Claude to sort Jira issues", ["Claude"], True),
        ("docker and Figma licences for the sales demo", ["Docker Desktop", "Figma"], True),
        ("Our Jira board has sketches, so I need Figma", ["Figma"], True),
        ("I need GitHub Copilot", ["GitHub Copilot"], False),
        ("I need access", [""], False),
    ],
)
def test_an_app_that_is_only_mentioned_is_not_requested(text, apps, reason):
    calls = [AccessRequest(**request.args) for request in routed(text).requests]
    assert [call.app for call in calls] == apps
    assert {call.reason for call in calls} == {text if reason else ""}


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("Hi, can I have Claude?", "request_access"),
        ("I need GitHub for a week to review the leave policy", "request_access"),
        ("Where is my Claude request?", "get_ticket"),
        ("Please note on IT-42 that the leave policy is wrong", "update_ticket"),
        ("Can I update to Windows-11 today?", ""),
        ("I need Claude, and I was phished", ""),
        ("How can I request Docker access?", ""),
        ("Can I use Claude for contracts?", ""),
        ("Can I access Jira from home?", ""),
        ("Can I set up Docker for my team?", ""),
        ("Do I need Docker?", ""),
        ("why do I need Docker?", ""),
        ("Will I need GitHub for onboarding?", ""),
        ("what happens if I need Figma for longer", ""),
        ("my lead says I need Figma to open the mockups", "request_access"),
        ("I don't need Figma", "remove_access"),
        ("I need Docker instructions", ""),
        ("I have Figma, where is the style guide?", ""),
        ("Can Claude read PDFs?", ""),
    ],
)
def test_the_local_router_knows_the_catalogs_names_and_ticket_keys(text, tool):
    decision = routed(text)
    assert ("" if decision.unsure else decision.requests[0].target) == tool, decision


def test_asking_how_to_comment_posts_nothing():
    requests = routed("How do I add a comment to IT-42, please?").requests
    assert not [r for r in requests if r.sure or (r.args or {}).get("comment")]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("Figma for two days", 48),
        ("Figma for 48h", 48),
        ("Figma, just for today", 24),
        ("Figma for half an hour", 0.5),
        ("Figma for a couple of weeks to draw icons", 336),
        ("3 days of Figma access", 72),
        ("Figma (2 weeks)", 336),
        ("Figma for the next 3 months", 2160),
        ("Figma until Friday", 120),
        ("Figma until 2031-05-20", 48),
        ("Figma until 2031-05-01", None),
        ("Figma until the sprint ends", None),
        ("Figma for twenty five days", None),
        ("Figma for a day and a half", None),
        ("Figma for the weekend", None),
        ("Figma for 2 years", None),
        ("Figma for 0 days", None),
        ("Figma for a while", None),
        ("Figma for tomorrow's review", 0),
        ("Figma for a two-day workshop", 0),
        ("Figma for 3d mockups", 0),
        ("Figma for the month end report", 0),
        ("Figma, it saves me two hours a week", 0),
    ],
)
def test_a_limit_is_read_or_asked_about(text, hours, time_machine):
    time_machine.move_to(MONDAY, tick=False)
    until = read(text)[0].until
    found = (
        {"no_end": 0, "unclear": None}[until] if isinstance(until, str) else hours_until(until, UTC)
    )
    assert found == (hours and pytest.approx(hours, abs=0.02))  # a day ends at 23:59


@settings(derandomize=True, deadline=None)
@given(st.integers(1, MAX_HOURS * 60))
def test_a_duration_that_we_write_reads_back(minutes):
    written = spoken(minutes / 60, SANDBOX.texts)
    assert period_in(written, MONDAY, asked=True) == timedelta(minutes=minutes)


WORDS = re.findall(
    r"\S+", "for until 2 a the days Figma Jira and , ( need more half 2031-02-30 ² İ"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=12).map(" ".join))
def test_any_words_give_valid_arguments(text):
    for until in (call.until for call in read(text) if isinstance(call.until, date | timedelta)):
        assert 0 <= (hours_until(until, UTC) or 0) <= MAX_HOURS


@pytest.mark.parametrize(
    ("access", "cause"),
    [
        ({"apps": [{"name": "A"}, {"name": "B", "aliases": ["a"]}]}, "exactly one flow"),
        ({"apps": [{"name": "A", "training": "Safety"}]}, "access.courses"),
        ({"apps": [{"name": "A", "flow": "both"}]}, "access.apps.0.flow"),
        ({"summary": "Access to {label}"}, "must hold {entity}"),
        ({"summary": "{entity} {label} {reason}"}, "no {reason}"),
        ({"summary": "{entity} {label:{x}}"}, "format"),
    ],
)
def test_a_wrong_catalog_is_refused_by_name(access, cause):
    with pytest.raises(InputError, match=cause):
        config(access=access)


def apps(*entries):
    return {"access": {"apps": list(entries)}}


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        (apps({"name": "Claude"}, {"name": "Claude Code"}), "“Claude” would also match"),
        (apps({"name": "A1", "label": "x-ray"}, {"name": "X Ray"}), "“x-ray” would also match"),
        (apps({"name": "Access"}, {"name": "Zoom"}), "“Access” would also match"),
        (apps({"name": "Technologies"}, {"name": "Zoom"}), "“Technologies” would also match"),
        (apps({"name": "A", "group": "g"}, {"name": "B", "group": "G"}), "share the group"),
        (apps({"name": "A", "group": "g", "guide": "gone.md"}), "gone.md"),
        ({"access": {"summary": "{label} {entity} for {name}"}}, "requester's name"),
        ({"access": {"summary": "{label} {entity}" + "!" * 150}}, "would be cut"),
        ({"company": {"allowed_domains": ["abc.example", "b.example"]}}, "b.example"),
        ({"connectors": {"training": None}}, "always self-attested"),
        ({"connectors": {"tickets": None}}, "Nothing can fulfil"),
        ({"switches": {"live": ["request_access"]}}, "dry run"),
    ],
)
def test_doctor_finds_what_would_go_wrong(changes, finding):
    assert [check for check in checks(config(**changes)) if finding in check.detail and check.fix]


def test_doctor_passes_labels_that_no_rule_could_confuse():
    distinct = apps({"name": "Claude", "label": "Claude Chat"}, {"name": "Claude Code"})
    assert [check.result for check in checks(config(**distinct))] == ["ok"]


def test_a_laptop_grants_no_timed_access_that_it_would_not_be_there_to_revoke(open_desk):
    real = SANDBOX.connectors.model_copy(update={"directory": "okta"})
    assert for_terminal(SANDBOX).access.timed
    assert not for_terminal(SANDBOX.model_copy(update={"connectors": real})).access.timed

    employee = open_desk(access={"timed": False}).person()
    assert "limited time" in employee.says("Can I get Lucidchart for two days?")
    assert "app-lucidchart" not in employee.account.person.groups
