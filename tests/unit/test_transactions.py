from contextvars import Context
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from deskhand.domain.inbound import Address
from deskhand.runtime import aws, events, inbox
from deskhand.store import transaction
from deskhand.store.table import Key, Record, afterwards, in_seconds

ONE, OTHER, TALLY = Key("one"), Key("other"), Key("tally", "2031-05-20")


class Count(Record):
    n: int = 0


@pytest.fixture
def table(desk):
    with events.scoped(events.Scope()):
        yield desk.stack.wired.table


def elsewhere(act, *arguments):
    """As another function would, which shares nothing with this one."""
    return Context().run(act, *arguments)


def refusing(monkeypatch, times, code):
    send, refusals = transaction._send, [code] * times

    def refuse(actions):
        if not refusals:
            return send(actions)
        reasons = [{"Code": "None"}, {"Code": refusals.pop()}]
        response = {"Error": {"Code": "TransactionCanceledException"}}
        raise ClientError(response | {"CancellationReasons": reasons}, "TransactWriteItems")

    monkeypatch.setattr(transaction, "_send", refuse)
    monkeypatch.setattr(transaction.random, "uniform", lambda *_: 0)


def test_work_that_fails_leaves_no_write_event_or_effect(table):
    done, record = [], Count()

    def work():
        table.put(ONE, record)
        events.emit("STORED")
        afterwards(lambda: done.append(1))
        raise KeyError

    with pytest.raises(KeyError):
        table.together(work)
    assert (table.get(Count, ONE), events.current().events, done) == (None, [], [])
    assert record.revision == 0


@pytest.mark.parametrize("stored_before", [False, True])
def test_work_is_done_again_if_a_record_that_it_only_read_has_changed(table, stored_before):
    if stored_before:
        table.put(ONE, Count(n=1))
    rivals, done = [Count(n=5)], []

    def work():
        seen = table.get(Count, ONE) or Count()
        if rivals:
            elsewhere(table.put, ONE, rivals.pop())
        table.put(OTHER, Count(n=seen.n))
        table.add_to(TALLY, {"copies": 1}, in_seconds(60))
        events.emit("COPIED", n=seen.n)
        afterwards(lambda: done.append(elsewhere(table.get, Count, OTHER).n))

    table.together(work)
    assert done == [event["n"] for event in events.current().events] == [5]
    assert table.totals("tally", TALLY.sort, TALLY.sort) == {TALLY.sort: {"copies": 1}}


def test_a_record_is_listed_under_its_day_although_its_first_try_lost(table, monkeypatch):
    refusing(monkeypatch, 1, "ConditionalCheckFailed")
    table.put(Key("audit#1"), Record())
    assert sorted(key.kind for key, *_ in table.everything()) == ["audit", "days"]


def test_a_record_that_was_expected_not_to_exist_is_found(table):
    elsewhere(table.put, ONE, Count(n=1))
    assert table.first(ONE, Count(n=2)).n == table.get(Count, ONE).n == 1


def test_a_read_ahead_answers_only_the_next_get(table):
    table.read_ahead(ONE, OTHER)
    elsewhere(table.put, ONE, Count(n=1))
    assert [table.get(Count, ONE), table.get(Count, ONE).n] == [None, 1]


def test_a_crowded_counter_spreads_out_and_still_adds_up(table, monkeypatch):
    table.add_to(TALLY, {"open": 3}, in_seconds(60))
    refusing(monkeypatch, 2, "TransactionConflict")
    table.add_to(TALLY, {"open": -1, "done": 1}, in_seconds(60))
    assert aws.client("dynamodb").scan(TableName=table.name)["Count"] == 2
    assert table.totals("tally", TALLY.sort, TALLY.sort) == {TALLY.sort: {"open": 2, "done": 1}}


@pytest.mark.parametrize(("times", "code"), [(99, "TransactionConflict"), (1, "ValidationError")])
def test_a_refusal_that_lasts_is_an_error(table, monkeypatch, times, code):
    refusing(monkeypatch, times, code)
    with pytest.raises(ClientError):
        table.put(ONE, Count())


def test_a_batch_that_the_queue_takes_only_in_part_is_an_error(desk):
    def in_part(**_):
        return SimpleNamespace(status_code=200), {"Failed": [{"Id": "1", "Code": "InternalError"}]}

    aws.client("sqs").meta.events.register("before-call.sqs.SendMessageBatch", in_part)
    with pytest.raises(ClientError, match="InternalError"):
        inbox.enqueue_all((Address("web", "somebody"), name, {}) for name in "ab")
