"""Short ways to make a report and look things up in it."""

import time

from deskhand.operations.report import render
from deskhand.operations.report.account import account
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.review import Evidence, review


def quietly(*progress):
    pass


def report_of(wired, evidence=None, period=None, now=None):
    now = now or time.time()
    period = period or ReportPeriod(day_of(now - 86_400), day_of(now))
    return account(
        review(wired, evidence or Evidence.of(wired, period), period, now, quietly), wired.config
    )


def ranking(document, name):
    return next(each for each in document.rankings if each.name == name)


def listed(document, name):
    return {entry.title: entry.count for entry in ranking(document, name).entries}


def shares(document):
    return {share.label: share.count for share in document.shares if share.count}


def rows(document, heading):
    grid = next(grid for grid in document.grids if grid.heading == heading)
    return {row[0]: row[1:] for row in grid.rows}


def every_form(document):
    return "\n".join([render.html(document), render.markdown(document), *render.mail(document, "")])
