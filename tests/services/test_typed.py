"""What people type at a form is taken in rightly, and is never lost."""

import re
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from deskhand.domain.forms import FormField
from deskhand.engines.local.form_words import FormWords
from deskhand.engines.local.periods import days_in, period_in
from deskhand.store.table import DAY
from tests.scenarios.test_access_catalog import SANDBOX

NOW = datetime(2031, 5, 6, 9, tzinfo=UTC)
TODAY = datetime.now(UTC).date()
MONDAY = TODAY + timedelta(28 - TODAY.weekday())
LEAVER = f"Offboard Carlos Vega, last day {MONDAY}"
LEAVE = f"I'd like to book annual leave from {MONDAY} to {MONDAY + timedelta(2)}"


def test_a_note_reaches_the_approver_and_the_tickets_and_no_history(desk):
    manager, hr = desk.person("manager"), desk.person("hr")
    manager.says(LEAVER)
    note = "his storeroom keys have to go back to Noor before tomorrow"
    shown = manager.says(note)
    assert "That changes: Note." in shown
    assert f"- Note: {note}" in shown
    assert "Leaver: Carlos Vega" in shown
    assert str(MONDAY) in shown
    manager.confirms()
    assert note in hr.last.text
    hr.presses("APPROVE")
    desk.tick(time.time() + 30 * DAY)
    assert [note in ticket.description for ticket in desk.tickets] == [True, True]
    assert "storeroom" not in str(desk.histories())


def test_a_note_can_be_removed(desk):
    manager = desk.person("manager")
    manager.says(LEAVER)
    assert "- Note: his parcels" in manager.says("his parcels go to reception after he leaves")
    manager.presses("Remove the note")
    manager.confirms()
    assert "parcels" not in desk.person("hr").last.text


def test_a_personal_note_reaches_nobody(desk):
    manager = desk.person("manager")
    shown = manager.says(f"{LEAVER}. Please also note his cancer diagnosis and chemotherapy.")
    assert "left out: it may be personal" in shown
    assert "did not go with your request" in manager.confirms()
    assert "cancer" not in desk.person("hr").last.text


def test_a_note_that_nobody_would_read_is_offered_to_the_help_desk(desk):
    employee = desk.person()
    employee.says(LEAVE)
    assert "nobody reads notes" in employee.says("also my parking space can go to Noor")
    assert "did not go with your request" in employee.confirms()
    draft = employee.presses("Ask the help desk for it")
    assert "Subject: also my parking space" in draft
    assert LEAVE in draft  # whoever reads the note needs to know what it was added to


def test_working_days_are_counted_and_can_be_put_right(desk):
    employee = desk.person()
    assert "Length: 3" in employee.says(LEAVE)
    assert "Length: 5" in employee.says(f"last day should be {MONDAY + timedelta(6)}")
    assert "Length: 5" in employee.says(f"yes until {MONDAY + timedelta(5)}, I land at 7")
    assert "How many working days" in employee.presses("Change length")
    assert "Length: 4.5" in employee.says("4.5")
    assert "Kind of leave: Volunteering" in employee.says("sorry, that should be volunteering")
    assert "(days: 4.5)" in employee.confirms()


def test_a_new_starter_is_named_once_and_a_named_field_is_set(desk):
    manager = desk.person("manager")
    assert "job title" in manager.says(f"Set up a new starter: Maria Lopez, starting {MONDAY}")
    manager.says("Analyst")
    manager.says("me")
    shown = manager.says(f"a laptop. The start date is now {MONDAY + timedelta(7)}")
    assert "Full name: Maria Lopez\n" in shown
    assert f"First day: Monday {MONDAY + timedelta(7)}" in shown
    assert "Needs: a laptop.\n" in shown
    assert "Role: Data Analyst\n" in manager.says("the job title should be Data Analyst")


def test_whom_they_want_added_is_whom_it_is_for(desk):
    manager = desk.person("manager")
    assert "For: Noor" in manager.says("I want noor put on the design list, for the weekly reviews")
    shown = manager.says("sorry, erin rather than noor")
    assert "For: Erin" in shown
    assert "rather" not in shown


def test_an_app_that_a_manager_gives_for_a_time_is_taken_away(desk):
    employee = desk.person()
    before = set(employee.account.person.groups)
    desk.person("manager").asks_for(
        "Please give Erin Okafor access to Lucidchart for 3 days, for the office floor plan"
    )
    assert set(employee.account.person.groups) > before
    desk.tick(time.time() + 2 * DAY)
    assert set(employee.account.person.groups) > before
    desk.tick(time.time() + 5 * DAY)
    assert set(employee.account.person.groups) == before


@pytest.mark.parametrize(
    ("typed", "person"),
    [
        ("tom", "tom"),
        ("sorry, I meant Tom", "Tom"),
        ("not ann, tom", "tom"),
        ("Ann isn't going anywhere. Tom is the one who is leaving", "Tom"),
        ("this is for tom, the budget was agreed", "tom"),
        ("Tom agreed the date with her", ""),
        ("her plants go to Tom", ""),
        ("ask Tom", ""),
        ("Tom said Monday", ""),
        ("no, it's tom nakamura", "tom nakamura"),
        ("also a spare badge for Tom", ""),
        ("not Eve, Tom signed it", ""),
    ],
)
def test_the_person_changes_only_when_they_say_so(typed, person):
    def name_in(text):
        return "".join(re.findall(r"(?i)\b(?:ann|tom|eve)\b", text)[:1])

    field = FormField(name="for", kind="colleague", about="Who is leaving?")
    form = FormWords([field], SANDBOX.texts, NOW, name_in)
    assert form.person(field, typed, "- Leaver: Ann Lee") == person


@pytest.mark.parametrize(
    ("typed", "around", "days"),
    [
        ("the 9th to the 11th of next month", None, [date(2031, 6, 9), date(2031, 6, 11)]),
        ("in August, the 4th", None, [date(2031, 8, 4)]),
        ("rather 8-10", date(2031, 7, 7), [date(2031, 7, 8), date(2031, 7, 10)]),
        ("2 to 3 days", date(2031, 7, 7), []),
        ("rooms 8-10", None, []),
    ],
)
def test_days_take_their_month_from_what_was_said(typed, around, days):
    assert days_in(typed, NOW, around) == days


@pytest.mark.parametrize(
    ("typed", "asked", "period"),
    [
        ("it can expire on 9 June", False, date(2031, 6, 9)),
        ("the placement lasts to the end of July", False, date(2031, 7, 31)),
        ("I guess 10 days is plenty", True, timedelta(10)),
        ("I want to end the manual exports", False, None),
    ],
)
def test_an_end_is_found_however_it_is_put(typed, asked, period):
    assert period_in(typed, NOW, asked=asked) == period


def test_a_further_wish_in_the_opening_reaches_the_approver(desk):
    manager = desk.person("manager")
    manager.says(f"{LEAVER}. And his plants go to reception")
    manager.confirms()
    assert "plants go to reception" in desk.person("hr").last.text


def test_a_condition_keeps_the_form_and_becomes_its_note(desk):
    manager = desk.person("manager")
    manager.says(LEAVER)
    assert "Note: don't wipe his external drive" in manager.says("don't wipe his external drive")


def test_they_can_say_that_a_note_is_not_personal(desk):
    manager = desk.person("manager")
    manager.says(f"{LEAVER}. Please also note that he has been upset lately.")
    assert "left out" not in manager.presses("The note isn't personal")


def test_a_second_leave_request_says_that_the_first_one_stands(desk):
    employee = desk.person()
    assert "second leave request" not in employee.says(LEAVE)
    employee.confirms()
    assert "doesn't change or cancel" in employee.says(LEAVE)
    assert "Please undo my leave request" in employee.presses("Take back the earlier one")


def test_two_orders_of_one_service_are_told_apart_when_one_is_withdrawn(desk):
    employee = desk.person()
    for name in ("finance", "marketing"):
        employee.says(f"add me to the {name} shared folder, for the year end reports")
        employee.confirms()
    employee.says("cancel my request")
    labels = employee.last.buttons
    assert sum("(Finance" in each or "(Marketing" in each for each in labels) == 2
