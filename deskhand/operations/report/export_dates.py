"""The days on which an export's tickets were filed. Day and month are never told apart by guess."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from dateutil import parser

from deskhand.domain.errors import InputError
from deskhand.operations.report.exports import Exported

type DateOrder = Literal["dmy", "mdy", "ignore"]

_YEAR_LAST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")  # a spreadsheet's date that has lost its format
_SERIAL_ZERO = date(1899, 12, 30)
_NO_DATE = ("", "-", "n/a", "na", "null", "none")
_YEARS = range(1990, 2100)


def days_of(tickets: Sequence[Exported], order: DateOrder | None) -> list[date | None]:
    if order == "ignore":
        return [None] * len(tickets)
    day_first = order == "dmy" if order else _is_day_first(tickets)
    return [_day(ticket, day_first) for ticket in tickets]


def _is_day_first(tickets: Sequence[Exported]) -> bool:
    """One value that can be read in only one way settles the whole column."""
    unsettled = None
    for ticket in tickets:
        if match := _YEAR_LAST.match(ticket.created):
            first, second = int(match[1]), int(match[3])
            if max(first, second) > 12 or match[2] == ".":
                return second <= 12
            unsettled = unsettled or (ticket if first != second else None)
    if unsettled:
        raise InputError(
            f"{unsettled.where}: the date {unsettled.created[:40]!r} may have the day or the "
            "month first, and no other date settles it. Add --dates dmy or --dates mdy."
        )
    return True


def _day(ticket: Exported, day_first: bool) -> date | None:
    text = ticket.created
    if text.casefold() in _NO_DATE:
        return None
    try:
        if _SERIAL.fullmatch(text):
            day = _SERIAL_ZERO + timedelta(int(text[:5]))
        else:
            match = _YEAR_LAST.match(text)
            blank = datetime(1, 1, 1, tzinfo=UTC)  # so that a missing year is noticed
            day = parser.parse(
                text[:60], dayfirst=bool(match) and day_first, ignoretz=True, default=blank
            ).date()
            # The parser swaps day and month where only that makes a date.
            if match and day.day != int(match[1 if day_first else 3]):
                raise ValueError
        if day.year not in _YEARS:
            raise ValueError
    except (ValueError, ArithmeticError) as error:
        raise InputError(
            f"{ticket.where}: {text[:40]!r} cannot be read as a date like the others. Correct it, "
            "or add --dates ignore to do without the chart over time."
        ) from error
    return day
