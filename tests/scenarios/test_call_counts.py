"""The AWS calls that each request makes, as docs/performance.md counts them."""

from unittest.mock import patch

import pytest

from benchmarks import counts
from deskhand.store.transaction import Transaction

MOST = {
    "question": 22,
    "action": 17,
    "two_fixes": 19,
    "equipment_request": 51,
    "password_reset": 75,
    "vpn": 83,
    "slow_laptop": 113,
}
_FOR_A_LOST_RACE = 3  # the refused write, and reading again


@pytest.mark.parametrize("name", MOST)
def test_a_request_makes_no_more_aws_calls_than_it_needs(name):
    commit, outcomes = Transaction.commit, []

    def noted(transaction):
        outcomes.append(commit(transaction))
        return outcomes[-1]

    journey = {"question": counts.question, **counts.JOURNEYS}[name]
    with counts.slack_desk() as (desk, api), patch.object(Transaction, "commit", noted):
        calls = counts.calls_in(counts.measure(desk, api, journey, "somebody@abc.example"))
    lost = outcomes.count("outdated")
    assert lost <= 3
    assert 0 < calls - lost * _FOR_A_LOST_RACE <= MOST[name]
