"""The days that a report covers. Days begin at midnight UTC."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from deskhand.domain.errors import InputError
from deskhand.store.table import DAY

WEEK = 7 * DAY  # a problem raised again within this was not solved
_EARLIEST = date(2000, 1, 1)


@dataclass(frozen=True)
class ReportPeriod:
    first: date
    last: date

    @classmethod
    def month_before(cls, today: date) -> "ReportPeriod":
        last = today.replace(day=1) - timedelta(1)
        return cls(last.replace(day=1), last)

    @classmethod
    def chosen(cls, first: date | None, last: date | None, today: date) -> "ReportPeriod":
        if not first and not last:
            return cls.month_before(today)
        last = min(last or today, today)
        first = first or last.replace(day=1)
        if first > today:
            raise InputError(f"--from {first} is in the future.")
        if first > last:
            raise InputError(f"--from {first} is after --to {last}.")
        if first < _EARLIEST:
            raise InputError(f"The period begins on {first}, and the limit is {_EARLIEST}.")
        return cls(first, last)

    @property
    def start(self) -> float:
        return datetime.combine(self.first, time(), UTC).timestamp()

    @property
    def end(self) -> float:
        return datetime.combine(self.last, time(), UTC).timestamp() + DAY

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def name(self) -> str:
        if self == ReportPeriod.month_before(self.last + timedelta(1)):
            return f"{self.first:%B %Y}"
        return " to ".join(map(spelled, dict.fromkeys((self.first, self.last))))


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


def spelled(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
