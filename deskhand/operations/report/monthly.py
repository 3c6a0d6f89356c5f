"""Mails last month's report. This is the only thing that a report ever sends or changes."""

import time

from deskhand.domain.errors import DeskhandError, OutcomeUnknownError
from deskhand.operations.report import render
from deskhand.operations.report.account import account
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.review import Evidence, review
from deskhand.runtime import events
from deskhand.runtime.wiring import Wiring
from deskhand.store.table import DAY, Key, Record, in_seconds

_TIME_TO_STOP = 180  # seconds, for the searches under way and the mail


class _OutOfTimeError(Exception):
    pass


def mail_last_month(wired: Wiring) -> int:
    """Returns how many were mailed. A second run mails only those whom the first could not."""
    config, mail, now = wired.config, wired.connectors.mail, time.time()
    period, chosen = ReportPeriod.month_before(day_of(now)), config.report.recipients
    recipients = config.company.admins if chosen is None else chosen
    claims = {to: Key(f"report#{period.first}", to) for to in recipients}
    due = [to for to, claim in claims.items() if not wired.table.get(Record, claim)]
    if not mail or not due:
        events.emit("REPORT_SKIPPED", reason="nobody to mail" if mail else "no mail connector")
        return 0
    letter, mailed, failures = _letter(wired, period, now), 0, []
    for to in due:
        if wired.table.save(claims[to], Record(owner=to, expires=in_seconds(40 * DAY))):
            try:
                mail.send(to, *letter)
                mailed += 1
            except DeskhandError as error:
                failures.append(error)
                if not isinstance(error, OutcomeUnknownError):
                    wired.table.delete(claims[to])
    events.emit("REPORT_MAILED", mailed=mailed, failed=len(failures))
    if failures:
        raise failures[0]
    return mailed


def _letter(wired: Wiring, period: ReportPeriod, now: float) -> tuple[str, str, str]:
    """The subject, the text and the HTML."""
    command = f"deskhand report --from {period.first} --to {period.last}"
    try:
        reviewed = review(wired, Evidence.of(wired, period), period, now, _watch_the_clock)
    except _OutOfTimeError:
        events.emit("REPORT_TOO_LARGE")
        text = f"There are more records than a function can read in time. To get it, run: {command}"
        return f"The help desk report for {period.name} could not be made", text, ""
    document = account(reviewed, wired.config)
    closing = f"For the charts, the cases and the method, run: {command}"
    return document.title, *render.mail(document, closing)


def _watch_the_clock(stage: str, done: int, total: int) -> None:
    if events.seconds_left() < _TIME_TO_STOP:
        raise _OutOfTimeError
