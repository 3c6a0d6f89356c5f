import random
from dataclasses import replace
from datetime import date

import pytest

from deskhand.cli.main import main
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.operations.report.period import ReportPeriod
from deskhand.operations.report.review import Evidence
from deskhand.operations.report.sample import SampleMonth
from deskhand.store.table import DAY
from tests.report.reading import every_form, listed, ranking, report_of, rows, shares

MARCH = ReportPeriod(date(2026, 3, 1), date(2026, 3, 31))
LATER = MARCH.end + 10 * DAY


@pytest.fixture(scope="module")
def evidence():
    generated = SampleMonth(MARCH, LATER).evidence
    return replace(generated, stored=list(generated.stored))


@pytest.fixture(scope="module")
def month(wired, evidence):
    return report_of(wired, evidence, MARCH, LATER)


def test_planted_cases_come_out_in_the_right_lists(month):
    assert list(listed(month, "FIX"))[:3] == ["VPN guide", "Docker guide", "Reimbursement policy"]
    assert ranking(month, "FIX").entries[0].detail.endswith("Set up the VPN on macOS")
    assert list(listed(month, "REACH"))[:3] == [
        "Reset my password",
        "My VPN isn't working",
        "Leave policy",
    ]
    assert "Request equipment" not in listed(month, "REACH")
    planted = {"stock": 112, "parking": 81, "mailbox": 56, "meeting room": 38, "referral": 24}
    for (word, count), entry in zip(planted.items(), ranking(month, "ADD").entries, strict=False):
        assert count - 2 <= entry.count <= count  # one person's ticket after asking is no new case
        assert word in entry.title.lower()
    assert len(listed(month, "ADD")) == len(planted)  # and no topic that a page answers
    assert list(listed(month, "RETIRE")) == ["Onboarding"]


def test_every_request_has_one_outcome_and_one_day(month):
    assert month.total == 3000
    assert sum(sum(column.counts.values()) for column in month.timeline.columns) == 3000
    assert len(month.timeline.columns) == 31
    assert not month.cautions


def test_hr_matters_and_people_appear_only_as_counts(month):
    text = every_form(month).lower()
    for secret in ("harassment", "health matter", "my age", "compensation", "@abc.example"):
        assert secret not in text
    assert rows(month, "Tickets by e-mail or portal")["Restricted"] == ("12",)
    assert month.method[0].startswith("24 requests")


def test_the_order_of_the_scan_changes_nothing(wired, evidence, month):
    shuffled = random.Random(1).sample(evidence.stored, len(evidence.stored))
    assert report_of(wired, replace(evidence, stored=shuffled), MARCH, LATER) == month


def test_a_ticket_system_that_is_down_is_not_read_as_no_tickets(wired, evidence, month):
    def down(start, end):
        raise UnavailableError("Jira is not answering.")

    blind = report_of(wired, Evidence(evidence.stored, {"Jira": down}), MARCH, LATER)
    assert "Jira could not be read (Jira is not answering)" in blind.cautions[0]
    assert ranking(blind, "REACH").footnote.startswith("Not known")
    assert rows(blind, "Tickets by e-mail or portal") == {}
    assert shares(blind)["Assumed solved"] > shares(month)["Assumed solved"]


def test_the_last_week_is_provisional(wired, evidence):
    [caution] = report_of(wired, evidence, MARCH, MARCH.end + 3600).cautions
    assert caution.startswith("Provisional") and "from 25 Mar 2026 on" in caution


def test_a_period_past_the_retention_is_not_read_as_a_quiet_one(wired):
    old = report_of(wired, Evidence([], {"Jira": lambda *_: []}), MARCH, MARCH.end + 200 * DAY)
    assert "which is all of this period" in old.cautions[0]
    assert listed(old, "RETIRE") == {}
    assert "no record of a request" in every_form(old)


@pytest.mark.parametrize(
    ("first", "last", "name"),
    [
        (None, None, "December 2025"),
        (date(2026, 1, 2), None, "2 Jan 2026 to 15 Jan 2026"),
        (None, date(2024, 2, 29), "February 2024"),
        (date(2026, 1, 15), date(2030, 1, 1), "15 Jan 2026"),
    ],
)
def test_periods(first, last, name):
    assert ReportPeriod.chosen(first, last, date(2026, 1, 15)).name == name


def test_a_backward_period_is_refused():
    with pytest.raises(InputError, match="is after --to"):
        ReportPeriod.chosen(date(2026, 1, 9), date(2026, 1, 2), date(2026, 1, 15))


def test_with_no_stack_the_command_points_to_the_sample(tmp_path, capsys):
    assert main(["-C", str(tmp_path), "report", "--out", str(tmp_path)]) == 2
    assert "--sample" in capsys.readouterr().err
    assert main(["-C", str(tmp_path), "report", "--sample", "--out", str(tmp_path)]) == 0
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".html", ".md"]
    assert all("are generated" in file.read_text() for file in tmp_path.iterdir())
