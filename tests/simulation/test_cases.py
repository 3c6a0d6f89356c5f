"""Single conversations with chosen faults: each is a way in which a desk like this goes wrong."""

import pytest

from tests.simulation.faults import (
    DROP,
    FAIL,
    KILL_AFTER,
    KILL_BEFORE,
    LATE,
    LOSE_REPLY,
    OVERTAKE,
    RESEND,
    only,
)
from tests.simulation.runs import simulate

pytestmark = pytest.mark.long


def survive(journey, *rules):
    """The person, once every check has passed."""
    result = simulate([journey], only(*rules))
    assert not result.report, result.report
    struck = [(fault, str(point)) for point, fault, _ in result.world.faults.struck]
    for fault, call, *_ in rules:
        assert any(fault == kind and call in point for kind, point in struck), f"no {fault} {call}"
    return result.world.people[0]


def calls(person):
    return [write.call for write in person.writes]


def test_a_write_that_the_sdk_sends_twice_does_not_lose_to_itself():
    person = survive("letter", (RESEND, "PutItem"), (RESEND, "TransactWriteItems"))
    assert "I've sent an e-mail" in person.heard


def test_a_create_whose_reply_was_lost_is_found_and_not_repeated():
    person = survive("ticket", (LOSE_REPLY, "tickets.create"))
    assert "still confirming" in person.heard
    assert person.heard.splitlines()[-1].startswith("I've opened MOCK-JIRA-001")


def test_an_effect_is_concluded_and_told_after_its_turn_has_given_up():
    person = survive(
        "planned ticket",
        (KILL_AFTER, "tickets.create"),
        (KILL_BEFORE, "turn: channel.identify", 2, 3),
    )
    assert "Something went wrong" in person.heard
    assert person.heard.splitlines()[-1].startswith("I've opened MOCK-JIRA-001")


def test_a_hand_off_that_a_crash_cut_short_reaches_a_person_and_is_concluded():
    person = survive("ticket", (KILL_AFTER, "tickets.create"))
    assert "a person will follow up" in person.heard
    assert person.heard.splitlines()[-1].startswith("I've opened MOCK-JIRA-001")


def test_a_repeat_that_fails_does_not_deny_the_first_try():
    person = survive("unlock", (KILL_BEFORE, "directory.unlock", 1), (FAIL, "directory.unlock", 2))
    assert "still confirming" in person.heard
    assert "I've unlocked" in person.heard


def test_timed_access_ends_although_a_repeat_of_its_grant_failed():
    survive("timed access", (LOSE_REPLY, "add_to_group", 1), (FAIL, "add_to_group", 2))


def test_a_renewal_that_a_crash_cut_short_is_not_called_needless():
    person = survive("two fixes", (KILL_AFTER, "vpn.renew"))
    assert "attempt to renew" in person.heard


def test_a_failure_that_was_told_is_not_turned_into_a_change_by_a_retry():
    person = survive("vpn", (FAIL, "vpn.certificate", 1), (KILL_AFTER, "tools: SendMessage", 1))
    assert "vpn.renew" not in calls(person)


def test_a_step_that_is_overtaken_by_its_duplicate_tells_the_same_story():
    person = survive("vpn", (OVERTAKE, "vpn.certificate", 1))
    assert "needs no renewal" not in person.heard


def test_a_directory_outage_on_a_retry_does_not_say_that_nothing_was_done():
    person = survive(
        "planned ticket", (KILL_AFTER, "turn: Invoke tools", 1), (FAIL, "turn: directory.find", 2)
    )
    assert "MOCK-JIRA-001" in person.heard


def test_a_code_that_may_not_have_gone_is_not_called_sent():
    result = simulate(["password reset"], only((KILL_BEFORE, "sms.send", 1)))
    heard = result.world.people[0].heard
    assert not result.report
    assert heard.index("can't be sure") < heard.index("I've sent a 6-digit code")


def test_a_code_that_went_is_not_called_unsent_on_a_retry():
    person = survive(
        "password reset", (KILL_AFTER, "sms.send", 1), (FAIL, "approval: directory.recovery", 2)
    )
    assert "reset link" in person.heard


def test_a_late_repeat_of_a_question_does_not_close_the_next():
    person = survive("slow laptop", (LATE, "approval: event step"))
    assert "MOCK-SNOW-001" in person.heard


def test_an_expiry_is_told_even_if_its_event_never_comes():
    person = survive("unanswered", (DROP, "event detail"))
    assert all("Expired" in post.outcome for post in person.posts if post.reply.choices[1:])


def test_a_failed_workflow_is_told_even_if_its_event_never_comes():
    person = survive("vpn", (KILL_BEFORE, "tools: BatchGetItem case"), (DROP, "event detail"))
    assert "could not be finished" in person.heard


def test_an_end_is_told_even_if_every_delivery_of_its_event_dies():
    assert (
        "has expired"
        in survive("unanswered", (KILL_BEFORE, "approval: SendMessage", 3, 4, 5)).heard
    )


def test_a_recorded_answer_reaches_its_workflow_after_the_turn_has_given_up():
    person = survive("letter", (FAIL, "SendTaskSuccess", *range(1, 7)))
    assert calls(person) == ["mail.send"]


def test_a_reply_that_the_channel_never_takes_is_reported():
    person = survive("ticket", (FAIL, "channel.post"))
    assert any("could not" in write.arguments[2] for write in person.writes if "mail" in write.call)


def test_a_request_does_not_take_its_own_unstarted_case_for_an_earlier_one():
    survive("approved access", (OVERTAKE, "tools: Query", 1), (FAIL, "tools: StartExecution", 1))
