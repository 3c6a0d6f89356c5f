"""A page costs the same, however much the table holds. Each call and each item is counted."""

import time
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

import pytest

from deskhand.domain.inbound import Address
from deskhand.domain.matters import Matter
from deskhand.operations.relisting import relist
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.review import Evidence
from deskhand.runtime import aws
from deskhand.sandbox.demo.memory_table import MemoryTable
from deskhand.store.ledger import ENDINGS, Ledger
from deskhand.store.table import DAY, Key, Record, in_seconds, sort_at
from deskhand.store.threads import Turn
from tests.report.reading import every_form, report_of, shares
from tests.support.console import Staff

A_DAY = 8000
OUTCOMES = ("answered", "done", "handed_off", "unanswered", "dropped", "open")


@contextmanager
def counting():
    counts, hooks = Counter(), aws.client("dynamodb").meta.events

    def count(parsed, model, **_):
        counts[model.name] += 1
        counts["items"] += parsed.get("ScannedCount", 0) + ("Item" in parsed)

    hooks.register("after-call.dynamodb", count)
    yield counts
    hooks.unregister("after-call.dynamodb", count)


def add_days(desk, midnight, days_ago):
    """Each with the tally of 8,000 requests, and more rows in each list than a page shows."""
    table = MemoryTable(desk.stack.wired.table.name)
    for ago in days_ago:
        start = midnight - ago * DAY
        counts = {f"{hour:02} {ending}": A_DAY // 144 for hour in range(24) for ending in ENDINGS}
        table.add_to(Key("tally", str(day_of(start))), counts, in_seconds(DAY))
        for number in range(30):
            table.put(
                Key(f"requests#{ENDINGS[number % 6]}", f"{sort_at(start + number)}#x"), Record()
            )
    table.store()


@pytest.mark.long
def test_a_page_reads_as_much_of_a_year_as_of_a_week_and_little_of_a_busy_day(desk, monkeypatch):
    monkeypatch.setattr(desk.stack, "tick", lambda: None)  # the timers read the table too
    wired, admin = desk.stack.wired, Staff("admin")
    midnight = time.time() // DAY * DAY - DAY
    table, address = MemoryTable(wired.table.name), Address("web", "somebody")
    for number in range(A_DAY):
        matter = Matter.begin(str(number), midnight + number * 10)
        matter.route, matter.outcome, matter.query = "knowledge", OUTCOMES[number % 6], "Why?"
        turn = Turn(id=str(number), address=address, at=matter.opened, request_id=str(number))
        Ledger(table, wired.config).keep(matter, turn, "employee@abc.example", in_seconds(DAY))
    table.store()
    day = day_of(midnight)
    assert "8,000 requests" in admin.reads(day=day)
    first = admin.requests(day=day)
    older = admin.opens("/requests", day=day).select_one(".more")["href"].removeprefix("../console")
    second = [a["href"] for a in admin.opens(older).select(".listing a")]
    assert second[0].endswith(Matter.begin("7974", midnight).id)
    pages = [f"?day={day}", f"/requests?day={day}", older, first[0], "/knowledge", "/control"]
    pages += ["/requests?person=employee@abc.example"]

    def costs():
        found = []
        for page in pages:
            with counting() as counts:
                assert admin.browser.get(f"/console{page}").status == 200
            found.append(counts)
        return found

    add_days(desk, midnight, range(1, 7))
    week = costs()
    add_days(desk, midnight, range(7, 365))
    year = costs()
    assert year[0] - week[0] == {"items": 22}  # the chart's other days, one item each
    assert year[1:] == week[1:]
    assert all(cost["Query"] and cost["items"] < 200 and not cost["Scan"] for cost in year)


def test_the_report_reads_by_day_all_that_a_scan_would_find(desk):
    desk.person().says("What is the VPN policy?")
    desk.person().asks_for("I need a second monitor")
    desk.person("manager").presses("APPROVE")
    wired, today = desk.stack.wired, day_of(time.time())
    scanned = {record for record in wired.table.everything() if record[0].listed_by_day}
    assert {key.kind for key, _, _ in scanned} >= {"turn", "events", "case", "audit", "person"}
    with counting() as counts:
        read = list(Evidence.of(wired, ReportPeriod(today, today)).stored)
    assert set(read) <= scanned and not counts["Scan"]
    now = time.time()
    by_day, by_scan = (
        report_of(wired, Evidence(sorted(stored), {}), ReportPeriod(today, today), now)
        for stored in (read, scanned)
    )
    assert shares(by_day)["Handed off"] == 1
    assert every_form(by_day) == every_form(by_scan)
    long_ago = today - timedelta(60)
    assert list(Evidence.of(wired, ReportPeriod(long_ago, long_ago)).stored) == []

    for key, _, _ in list(wired.table.everything()):  # as 0.1 left it
        if key.kind == "days":
            wired.table.delete(key)
    assert relist(wired.table) == len(scanned)
    assert set(Evidence.of(wired, ReportPeriod(today, today)).stored) == scanned
